#include "module.h"

size_t module_check_size(lua_State *L, int index, size_t most)
{
    const lua_Integer size = luaL_checkinteger(L, index);
    luaL_argcheck(L, size >= 0 && (lua_Unsigned)size <= most, index, "out of range");
    return (size_t)size;
}

int luaopen_clengine_codecs(lua_State *L)
{
    static const luaL_Reg functions[] = {{"scan", module_scan},
                                         {"format", module_format},
                                         {"entries", module_entries},
                                         {"unpack_triangle", module_unpack_triangle},
                                         {"crc32", module_crc32},
                                         {"measure_picture", module_measure_picture},
                                         {"decode_picture", module_decode_picture},
                                         {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
