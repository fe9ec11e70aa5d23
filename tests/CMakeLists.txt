find_package(GTest REQUIRED)

# One test program for every .cc file under `folder`, built without optimisation to keep compile times short.
function(pirlift_test name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE pirlift_testing GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0)
  pirlift_precompile(${name} <gmock/gmock.h> <gtest/gtest.h>)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

foreach(folder ir translator kernels ops tools)
  pirlift_test(${folder}_test ${folder})
endforeach()
add_dependencies(tools_test pirlift)
target_compile_definitions(tools_test PRIVATE PIRLIFT_BINARY="$<TARGET_FILE:pirlift>")

if(PIRLIFT_PYTHON)
  # Also runs the programs in examples/, and the examples in the docs.
  add_test(NAME python_test COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python_test PROPERTIES ENVIRONMENT_MODIFICATION
                       "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR}")
endif()

# The vector kernels again, as narrower processors run them.
foreach(simd baseline avx2)
  add_test(NAME kernels_test_${simd} COMMAND kernels_test --gtest_brief=1 --gtest_filter=Gemm*:Conv*:Epilogue*:Staircase*:RowFunctions*:*Quantized*)
  set_tests_properties(kernels_test_${simd} PROPERTIES ENVIRONMENT PIRLIFT_SIMD=${simd})
endforeach()

# Kernels are cached in the build folder. PoCL would otherwise compile each one a second time, for its first launch.
pirlift_test(xpu_test xpu)
target_sources(xpu_test PRIVATE kernels/random_graph.cc kernels/random_graph_check.cc ops/op_case.cc)
set_tests_properties(xpu_test PROPERTIES ENVIRONMENT "PIRLIFT_CACHE=${CMAKE_CURRENT_BINARY_DIR};POCL_WORK_GROUP_SPECIALIZATION=0")

pirlift_test(findings_test fuzz/replay)
target_sources(findings_test PRIVATE fuzz/exercise.cc fuzz/made_up.cc)

# `./dev fuzz` builds the fuzzer. In an ordinary build it is only declared, so that it is linted.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/exercise.cc fuzz/made_up.cc fuzz/fuzzer/main.cc fuzz/fuzzer/mutations.cc)
target_link_libraries(fuzzer PRIVATE pirlift_core)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
# What the harness does is no coverage.
target_compile_options(fuzzer PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link>)

add_executable(soak EXCLUDE_FROM_ALL soak/soak.cc)
target_link_libraries(soak PRIVATE pirlift_core)
