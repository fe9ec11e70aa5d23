# A project that uses an installed pirlift. pirlift's own build includes it too.
cmake_minimum_required(VERSION 4.4)
project(pirlift_examples LANGUAGES C CXX)

find_package(GTest REQUIRED)
if(NOT TARGET pirlift::pirlift)
  find_package(pirlift 0.1 REQUIRED COMPONENTS testing)
endif()

add_executable(example_cpp convert_and_run.cc)
add_executable(example_c convert_and_run.c)
add_executable(example_custom_op custom_op.cc)
foreach(example example_cpp example_c example_custom_op)
  target_link_libraries(${example} PRIVATE pirlift::pirlift)
endforeach()

add_executable(example_test model_test.cc)
target_link_libraries(example_test PRIVATE pirlift::testing GTest::gtest_main)
