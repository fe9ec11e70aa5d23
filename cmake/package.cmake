# CPack reads this once for each kind of package. The .deb depends on the libraries that the archive brings along.
if(CPACK_GENERATOR STREQUAL "TGZ")
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} pirlift bundled /)
endif()
