cmake_minimum_required(VERSION 3.22)
project(pirlift VERSION 0.1.0 LANGUAGES C CXX)

include(CTest)
include(cmake/options.cmake)
include(cmake/helpers.cmake)

find_package(absl REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Protobuf REQUIRED)
find_package(Threads REQUIRED)

foreach(layer proto ir translator kernels tools)
  add_subdirectory(${layer})
endforeach()
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
