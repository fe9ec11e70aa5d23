# Every layer below the ways in.
add_library(pirlift_core INTERFACE)
target_link_libraries(pirlift_core INTERFACE pirlift_ir pirlift_ops pirlift_translator pirlift_converters pirlift_executor
                      pirlift_reference pirlift_dense pirlift_cpu pirlift_xpu)

find_package(nlohmann_json REQUIRED)
pirlift_library(pirlift_tasks COLD FOLDERS tasks LINK pirlift_core absl::str_format nlohmann_json::nlohmann_json)
target_include_directories(pirlift_tasks PUBLIC api/include)

find_package(CLI11 REQUIRED)
file(GLOB commands CONFIGURE_DEPENDS cli/*.cc)
add_executable(pirlift ${commands})
target_link_libraries(pirlift PRIVATE pirlift_tasks CLI11::CLI11)
target_compile_options(pirlift PRIVATE $<$<CONFIG:Release>:-O1>)
pirlift_precompile(pirlift)

pirlift_library(pirlift_api COLD FOLDERS api LINK pirlift_tasks absl::statusor)
target_sources(pirlift_api PRIVATE testing/checks.cc testing/legacy_builder.cc testing/legacy_model.cc)
set_source_files_properties(api/model.cc cli/main.cc PROPERTIES COMPILE_DEFINITIONS PIRLIFT_VERSION="${PROJECT_VERSION}")

# What users link: libpirlift.so, which exports the public headers' functions and nothing else.
add_library(pirlift_shared SHARED)
add_library(pirlift::pirlift ALIAS pirlift_shared)
target_link_libraries(pirlift_shared PRIVATE pirlift_api PUBLIC absl::statusor)
target_include_directories(pirlift_shared INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/api/include>)
target_compile_features(pirlift_shared INTERFACE cxx_std_23)
target_link_options(pirlift_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
set_target_properties(pirlift_shared PROPERTIES OUTPUT_NAME pirlift EXPORT_NAME pirlift VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

pirlift_shipped(pirlift pirlift_shared)

add_library(pirlift_matchers INTERFACE)
add_library(pirlift::testing ALIAS pirlift_matchers)
target_link_libraries(pirlift_matchers INTERFACE pirlift_shared GTest::gmock)
set_target_properties(pirlift_matchers PROPERTIES EXPORT_NAME testing)

if(BUILD_TESTING)
  # For the project's own tests, which also reach inside.
  find_package(GTest REQUIRED)
  add_library(pirlift_testing OBJECT testing/tensors.cc)
  target_link_libraries(pirlift_testing PUBLIC pirlift_api GTest::gmock)
  target_compile_options(pirlift_testing PRIVATE -O1)
endif()

option(PIRLIFT_PYTHON "Build the Python module, for the interpreter that Python_EXECUTABLE names" OFF)
if(PIRLIFT_PYTHON)
  add_subdirectory(python)
endif()

find_package(benchmark QUIET)
if(benchmark_FOUND)
  foreach(bench call_bench dense_bench inference_bench)
    add_executable(${bench} EXCLUDE_FROM_ALL bench/${bench}.cc)
    target_link_libraries(${bench} PRIVATE $<IF:$<STREQUAL:${bench},call_bench>,pirlift_shared,pirlift_core>
                          benchmark::benchmark)
  endforeach()
endif()
