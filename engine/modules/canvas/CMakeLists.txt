pkg_check_modules(pangocairo QUIET IMPORTED_TARGET pangocairo>=1.44 cairo>=1.16 cairo-pdf cairo-svg fontconfig)
clengine_option(CLENGINE_CANVAS "${pangocairo_FOUND}" "libcairo2-dev libpango1.0-dev")
if(wanted)
  clengine_native_module(clengine_canvas clengine.canvas canvas.c draw.c text.c values.c)
  target_link_libraries(clengine_canvas PRIVATE PkgConfig::pangocairo Threads::Threads ${CMAKE_DL_LIBS} m)
  # GLib's types cannot be registered twice, and Pango's threads may outlive lua_close.
  target_link_options(clengine_canvas PRIVATE LINKER:-z,nodelete)
endif()
