# The installed tree and its packages. No installed file holds the prefix, so the tree can be moved.
install(TARGETS clengine_cli RUNTIME DESTINATION bin)
install(TARGETS clengine_module LIBRARY DESTINATION ${CLENGINE_MODULE_DESTINATION})
# The products hold their own scripts, modules and kernels. These copies are for editors and for reading, and keep
# the checkout's shape so that the docs' links work.
install(DIRECTORY scripts DESTINATION share/clengine FILES_MATCHING PATTERN *.lua PATTERN *.txt)
install(DIRECTORY docs examples kernels lua DESTINATION share/clengine)
install(FILES README.md DESTINATION share/clengine)
if(CLENGINE_ROCK)
  set_target_properties(clengine clengine-engine PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

include(CMakePackageConfigHelpers)
install(TARGETS clengine clengine-engine EXPORT clengine LIBRARY DESTINATION lib)
install(FILES engine/include/clengine.h DESTINATION include)
install(EXPORT clengine NAMESPACE clengine:: FILE clengine-targets.cmake DESTINATION lib/cmake/clengine)
configure_file(cmake/clengine-config.cmake.in clengine-config.cmake @ONLY)
write_basic_package_version_file(clengine-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/clengine-config.cmake ${PROJECT_BINARY_DIR}/clengine-config-version.cmake
        DESTINATION lib/cmake/clengine)
install(FILES ${PROJECT_BINARY_DIR}/clengine.pc ${PROJECT_BINARY_DIR}/clengine-engine.pc DESTINATION lib/pkgconfig)

# The libraries that the binaries link are found from them. These are what no binary names.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The clengine project")
set(CPACK_PACKAGE_DESCRIPTION "A volume ray caster and other workloads as Lua scripts on a small C core, with the
Lua module and the C library.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd, lua-argparse, lua-dkjson, lua-lpeg")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ffmpeg, openmpi-bin, liblua5.4-dev, lua5.4, pkg-config, lua-busted, oclgrind")
include(CPack)
