# `cmake --install`, and CPack's .deb and archive. The wheel takes only the component "python".
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(PIRLIFT_PYTHON AND SKBUILD)
  install(TARGETS pirlift_python LIBRARY DESTINATION pirlift COMPONENT python)
  install(TARGETS pirlift RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  return()
endif()

# The archive brings the libraries that it needs in a folder of its own. RPATH, unlike RUNPATH, also finds theirs.
set(bundled ${CMAKE_INSTALL_LIBDIR}/pirlift)
file(RELATIVE_PATH from_bin /${CMAKE_INSTALL_BINDIR} /${bundled})
set_target_properties(pirlift PROPERTIES INSTALL_RPATH $ORIGIN/${from_bin})
set_target_properties(pirlift_shared PROPERTIES INSTALL_RPATH $ORIGIN/pirlift)
foreach(target pirlift pirlift_shared)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME pirlift)
install(TARGETS pirlift RUNTIME_DEPENDENCY_SET needed)
install(TARGETS pirlift_shared pirlift_matchers EXPORT pirlift RUNTIME_DEPENDENCY_SET needed
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY tools/api/include/pirlift TYPE INCLUDE)
install(FILES LICENSE README.md README.zh-CN.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/pirlift)
install(EXPORT pirlift NAMESPACE pirlift:: FILE pirlift-targets.cmake DESTINATION ${package})
write_basic_package_version_file(pirlift-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/pirlift-config.cmake ${PROJECT_BINARY_DIR}/pirlift-config-version.cmake DESTINATION ${package})

add_custom_target(pirlift_installed ALL DEPENDS pirlift pirlift_shared)
if(CMAKE_CROSSCOMPILING)
  return()
endif()

set(completions ${PROJECT_BINARY_DIR}/completions)
file(MAKE_DIRECTORY ${completions})
add_custom_command(TARGET pirlift_installed POST_BUILD
                   COMMAND pirlift completion bash > ${completions}/pirlift
                   COMMAND pirlift completion zsh > ${completions}/_pirlift)
install(FILES ${completions}/pirlift DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${completions}/_pirlift DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)

install(RUNTIME_DEPENDENCY_SET needed PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so"
        LIBRARY DESTINATION ${bundled} COMPONENT bundled EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/package.cmake)
set(CPACK_PACKAGE_FILE_NAME pirlift-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The pirlift project")
set(CPACK_PACKAGE_DESCRIPTION "The pirlift command, and the library with its C and C++ headers. Paddle is not needed.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libabsl-dev, libgmock-dev")
file(GENERATE OUTPUT triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/triggers)
include(CPack)
