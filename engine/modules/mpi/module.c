/* The module "clengine.mpi.native": lua-mpi's two libraries, and what clengine.mpi builds on. */
#include "module.h"

#include <stdatomic.h>

/* MPI belongs to the process, and so does this module's state. One Lua state at a time may have both. */
static _Atomic(const void *) owner;

static int give_up_ownership(lua_State *L)
{
    (void)L;
    owner = NULL;
    return 0;
}

static void take_ownership(lua_State *L)
{
    const void *own = lua_topointer(L, LUA_REGISTRYINDEX);
    const void *previous = NULL;
    if (!atomic_compare_exchange_strong(&owner, &previous, own)) {
        if (previous != own)
            luaL_error(L, "another Lua state of this process has loaded MPI; close that one first");
        return;
    }
    lua_newuserdatauv(L, 0, 0);
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, give_up_ownership);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, (const void *)&owner);
}

void module_add_functions(lua_State *L, const char *prefix, const luaL_Reg *functions)
{
    for (; functions->name; functions++) {
        lua_pushfstring(L, "%s%s", prefix, functions->name);
        lua_pushcclosure(L, functions->func, 1);
        lua_setfield(L, -2, functions->name);
    }
}

CLENGINE_API int luaopen_clengine_mpi_native(lua_State *L)
{
    static const luaL_Reg *const parts[] = {module_session_functions,
                                            module_handle_functions,
                                            module_communicator_functions,
                                            module_message_functions,
                                            module_request_functions,
                                            module_collective_functions,
                                            NULL};
    take_ownership(L);
    module_define_handles(L);
    lua_newtable(L);
    module_add_functions(L, "comm:", module_friendly_functions);
    module_push_buffer_library(L);
    lua_setfield(L, -2, "buffer");
    lua_newtable(L);
    for (const luaL_Reg *const *part = parts; *part; part++)
        module_add_functions(L, "MPI.", *part);
    module_add_constants(L);
    lua_setfield(L, -2, "MPI");
    return 1;
}
