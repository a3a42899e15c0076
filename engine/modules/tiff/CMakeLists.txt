# 4.5 is the first to take message handlers for one file, which leave those of a host program alone.
pkg_check_modules(tiff QUIET IMPORTED_TARGET libtiff-4>=4.5)
clengine_option(CLENGINE_TIFF "${tiff_FOUND}" libtiff-dev)
if(wanted)
  clengine_native_module(clengine_tiff clengine.tiff checksum.c pages.c planes.c source.c)
  target_link_libraries(clengine_tiff PRIVATE PkgConfig::tiff PkgConfig::deflate Threads::Threads)
endif()
