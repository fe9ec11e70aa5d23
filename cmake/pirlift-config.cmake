# Defines pirlift::pirlift, and with COMPONENTS testing makes pirlift::testing usable.
include(CMakeFindDependencyMacro)
find_dependency(absl)
if("testing" IN_LIST pirlift_FIND_COMPONENTS)
  find_dependency(GTest)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/pirlift-targets.cmake)
