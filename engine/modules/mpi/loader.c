/* The modules "MPI" and "buffer". Their code needs the engine's symbols, which a stock interpreter has only
 * once the engine is loaded, so these two openers stand apart from it. */
#include "clengine.h"

static int open_part(lua_State *L, const char *part)
{
    static const char *const modules[] = {"clengine", "clengine.mpi.native"};
    for (size_t i = 0; i < sizeof modules / sizeof *modules; i++) {
        lua_getglobal(L, "require");
        lua_pushstring(L, modules[i]);
        lua_call(L, 1, 1);
    }
    lua_getfield(L, -1, part);
    return 1;
}

CLENGINE_API int luaopen_MPI(lua_State *L)
{
    return open_part(L, "MPI");
}

CLENGINE_API int luaopen_buffer(lua_State *L)
{
    return open_part(L, "buffer");
}
