# Parsing the standard headers is a third of an ordinary file's compile time. Further arguments are more headers.
function(pirlift_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <cmath> <complex> <filesystem> <functional> <list> <map>
                            <memory> <numeric> <optional> <span> <string> <unordered_map> <variant> <vector> ${ARGN})
endfunction()

# An object library of every .cc file under FOLDERS. Object files, unlike archives, keep the tables of rules, kernels
# and converters that nothing refers to by name. COLD code runs once a model, so it is built for compile time.
function(pirlift_library name)
  cmake_parse_arguments(arg "COLD" "" "FOLDERS;LINK" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND "/*.cc")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC ${arg_LINK})
  target_sources(${name} INTERFACE $<TARGET_OBJECTS:${name}>)
  pirlift_precompile(${name})
  if(arg_COLD)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1 -fno-inline-functions-called-once>)
  endif()
endfunction()

# These run where the C++ runtime is older than the compiler's, or is loaded already, so each has a private copy.
function(pirlift_shipped)
  if(PIRLIFT_SANITIZE)
    return() # a sanitizer's allocator must stay visible to the shared libraries
  endif()
  foreach(target ${ARGN})
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL,--as-needed)
  endforeach()
endfunction()

# Adds to `target` a function `pirlift::<function>()` that returns the bytes of each file, named by its stem.
function(pirlift_embed target function)
  set(assembly "")
  set(entries "")
  foreach(file ${ARGN})
    cmake_path(GET file STEM stem)
    set(label "pirlift_${function}_${stem}")
    string(APPEND assembly "asm(\".pushsection .rodata\\n${label}: .incbin \\\"${file}\\\"\\n"
           "${label}_end:\\n.popsection\");\n"
           "extern \"C\" __attribute__((visibility(\"hidden\"))) const char ${label}[], ${label}_end[];\n")
    string(APPEND entries "{\"${stem}\", {${label}, ${label}_end}},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
       "#include \"ir/core/embedded.h\"\n@assembly@namespace pirlift {\nstd::vector<EmbeddedFile> @function@() { return {\n@entries@}; }\n}\n")
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}")
  target_sources(${target} PRIVATE ${source})
endfunction()

# Compiles each .textproto file under `folder` to a binary `message` of proto/tables.proto, and embeds them.
function(pirlift_tables target function message folder)
  file(GLOB_RECURSE tables CONFIGURE_DEPENDS ${folder}/*.textproto)
  set(schema ${PROJECT_SOURCE_DIR}/proto/tables.proto)
  set(compiled "")
  foreach(table ${tables})
    cmake_path(GET table STEM stem)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}.${function})
    add_custom_command(
      OUTPUT ${output} DEPENDS ${table} ${schema} COMMENT "Compiling table ${table}"
      COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --encode=pirlift.tables.${message} ${schema} < ${table} > ${output})
    list(APPEND compiled ${output})
  endforeach()
  pirlift_embed(${target} ${function} ${compiled})
endfunction()
