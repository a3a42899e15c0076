/* The bulk loops of tensors' files: text to numbers and back, Matrix Market's symmetries, and stb_image.
 * lua/toolkit/clengine/tensor/formats/ decides what to read and words the messages. lua/meta/codecs.lua has
 * the calls. */
#ifndef CLENGINE_CODECS_MODULE_H
#define CLENGINE_CODECS_MODULE_H

#include <clengine.h>

int module_scan(lua_State *L);
int module_format(lua_State *L);
int module_entries(lua_State *L);
int module_unpack_triangle(lua_State *L);
int module_crc32(lua_State *L);
int module_measure_picture(lua_State *L);
int module_decode_picture(lua_State *L);

/* An integer argument from 0 to `most`. */
size_t module_check_size(lua_State *L, int index, size_t most);

CLENGINE_API int luaopen_clengine_codecs(lua_State *L);

#endif
