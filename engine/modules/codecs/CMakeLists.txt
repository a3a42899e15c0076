# It needs nothing that the engine does not, so it has no option.
clengine_native_module(clengine_codecs clengine.codecs decimal.c format.c matrix.c module.c picture.c scan.c)
target_include_directories(clengine_codecs SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(clengine_codecs PRIVATE PkgConfig::deflate m)
# A damaged JPEG overflows stb's signed arithmetic.
set_source_files_properties(picture.c PROPERTIES COMPILE_OPTIONS -fwrapv)
