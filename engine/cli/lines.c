/* Ctrl-C makes a blocked iterator of io.lines or file:lines raise an error of its own, before any hook can
 * run. The interruption would follow later, outside the script's pcall and inside its clean-up. These stand
 * in for both functions, and raise the interruption in that error's place. */
#include "signals.h"

static int next_line(lua_State *L)
{
    lua_settop(L, 0);
    lua_pushvalue(L, lua_upvalueindex(1));
    if (lua_pcall(L, 0, LUA_MULTRET, 0) == LUA_OK)
        return lua_gettop(L);
    bind_deliver_interrupt(L, NULL);
    return cli_raise_again(L);
}

/* The original is called directly, so that its errors name it and the script's position. */
static int lines(lua_State *L)
{
    const int results = lua_tocfunction(L, lua_upvalueindex(1))(L);
    const int iterator = lua_absindex(L, -results);
    lua_pushvalue(L, iterator);
    lua_pushcclosure(L, next_line, 1);
    lua_replace(L, iterator);
    return results;
}

static void replace_lines(lua_State *L)
{
    lua_getfield(L, -1, "lines");
    lua_pushcclosure(L, lines, 1);
    lua_setfield(L, -2, "lines");
}

void cli_interrupt_lines(lua_State *L)
{
    lua_getglobal(L, LUA_IOLIBNAME);
    replace_lines(L);
    luaL_getmetatable(L, LUA_FILEHANDLE);
    lua_getfield(L, -1, "__index");
    replace_lines(L);
    lua_pop(L, 3);
}
