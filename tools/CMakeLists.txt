# Every layer below the ways in.
add_library(pirlift_core INTERFACE)
target_link_libraries(pirlift_core INTERFACE pirlift_ir pirlift_ops pirlift_translator pirlift_converters pirlift_executor
                      pirlift_reference pirlift_dense pirlift_cpu pirlift_xpu)

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
file(GLOB commands CONFIGURE_DEPENDS cli/*.cc)
add_executable(pirlift ${commands})
target_link_libraries(pirlift PRIVATE pirlift_core CLI11::CLI11 absl::str_format nlohmann_json::nlohmann_json)
target_compile_options(pirlift PRIVATE $<$<CONFIG:Release>:-O1>)
pirlift_precompile(pirlift)
target_compile_definitions(pirlift PRIVATE PIRLIFT_VERSION="${PROJECT_VERSION}")

if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  pirlift_library(pirlift_testing COLD FOLDERS testing LINK pirlift_core GTest::gmock)
endif()

find_package(benchmark QUIET)
if(benchmark_FOUND)
  foreach(bench dense_bench inference_bench)
    add_executable(${bench} EXCLUDE_FROM_ALL bench/${bench}.cc)
    target_link_libraries(${bench} PRIVATE pirlift_core benchmark::benchmark)
    # GCC 12 crashes on these files at -O2, and nothing in them is timed.
    target_compile_options(${bench} PRIVATE -O1)
  endforeach()
endif()
