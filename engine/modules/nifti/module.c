#include "module.h"

int luaopen_clengine_nifti(lua_State *L)
{
    static const luaL_Reg functions[] = {{"header", module_header},   {"open", module_open},
                                         {"inflate", module_inflate}, {"swap", module_swap},
                                         {"narrow", module_narrow},   {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
