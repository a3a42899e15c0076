find_package(ZLIB QUIET)
clengine_option(CLENGINE_VOXELS ${ZLIB_FOUND} zlib1g-dev)
if(wanted)
  clengine_native_module(clengine_voxels clengine.voxels
                         convert.c folder.c module.c pixels.c process.c resample.c stream.c)
  target_link_libraries(clengine_voxels PRIVATE ZLIB::ZLIB PkgConfig::deflate ${CMAKE_DL_LIBS} m)
endif()
