find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(pirlift_python NB_SUPPRESS_WARNINGS arrays.cc module.cc)
target_link_libraries(pirlift_python PRIVATE pirlift_api)
pirlift_shipped(pirlift_python)

# With links to the Python files beside it, build/python can stand on PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/pirlift)
set_target_properties(pirlift_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS pirlift/*.py pirlift/*.pyi pirlift/py.typed)
foreach(file ${files})
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
