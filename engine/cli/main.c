/* The clengine executable. Its command line is handled in lua/clengine/main.lua. */
#include "signals.h"

#include <stdio.h>
#include <stdlib.h>

/* os.exit([status[, close]]), safe while the device is busy. */
static int exit_from_lua(lua_State *L)
{
    const int status = lua_isboolean(L, 1) ? !lua_toboolean(L, 1) : (int)luaL_optinteger(L, 1, EXIT_SUCCESS);
    cli_exit(lua_toboolean(L, 2) ? L : NULL, status);
}

static int run(lua_State *L)
{
    char **words = lua_touserdata(L, 1);
    cli_catch_interrupts(L);
    cli_report_closed_output();
    luaL_openlibs(L);
    cli_follow_coroutines(L);
    cli_interrupt_lines(L);
    clengine_preload(L);
    lua_getglobal(L, LUA_OSLIBNAME);
    lua_pushcfunction(L, exit_from_lua);
    lua_setfield(L, -2, "exit");

    lua_getglobal(L, "require");
    lua_pushliteral(L, "clengine.main");
    lua_call(L, 1, 1);
    lua_newtable(L);
    for (int i = 0; words[i]; i++) {
        lua_pushstring(L, words[i]);
        lua_rawseti(L, -2, i);
    }
    lua_call(L, 1, 1);
    return 1;
}

int main(int count, char **words)
{
    (void)count;
    lua_State *L = luaL_newstate();
    if (!L) {
        fputs("clengine: not enough memory\n", stderr);
        return EXIT_FAILURE;
    }
    lua_pushcfunction(L, run);
    lua_pushlightuserdata(L, words);
    if (lua_pcall(L, 1, 1, 0) == LUA_OK)
        cli_exit(L, (int)lua_tointeger(L, -1));
    fprintf(stderr, "clengine: %s\n", lua_tostring(L, -1));
    cli_exit(L, bind_engine(L)->hurried ? CLI_INTERRUPTED : EXIT_FAILURE);
}
