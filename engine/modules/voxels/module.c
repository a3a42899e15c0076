#include "module.h"

#include <string.h>

int module_fail(lua_State *L, const char *reason)
{
    lua_pushnil(L);
    lua_pushstring(L, reason);
    return 2;
}

void *module_push_object(lua_State *L, size_t size, const char *class_name, const luaL_Reg *methods)
{
    void *self = memset(lua_newuserdatauv(L, size, 0), 0, size);
    if (luaL_newmetatable(L, class_name)) {
        luaL_setfuncs(L, methods, 0);
        lua_pushvalue(L, -1);
        lua_setfield(L, -2, "__index");
    }
    lua_setmetatable(L, -2);
    return self;
}

int luaopen_clengine_voxels(lua_State *L)
{
    static const luaL_Reg functions[] = {{"open", module_open},
                                         {"inflate", module_inflate},
                                         {"move", module_move},
                                         {"list", module_list},
                                         {"start", module_start},
                                         {"keep_bits", module_keep_bits},
                                         {"unpack_bits", module_unpack_bits},
                                         {"look_up", module_look_up},
                                         {"paint", module_paint},
                                         {"swap", module_swap},
                                         {"pick", module_pick},
                                         {"narrow", module_narrow},
                                         {"shrink", module_shrink},
                                         {"mix", module_mix},
                                         {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
