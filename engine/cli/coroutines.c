/* A hook belongs to one Lua thread, so Ctrl-C must know which is running. These stand in for coroutine.resume
 * and coroutine.wrap, and say so. They call the originals directly, which takes no level of the C stack. */
#include "signals.h"

static lua_CFunction plain_create, plain_resume, plain_close;

static int resume(lua_State *L)
{
    luaL_argexpected(L, lua_isthread(L, 1), 1, "coroutine");
    cli_note_running(lua_tothread(L, 1));
    const int results = plain_resume(L);
    cli_note_running(L);
    return results;
}

int cli_raise_again(lua_State *L)
{
    if (lua_type(L, -1) == LUA_TSTRING) {
        luaL_where(L, 1);
        lua_insert(L, -2);
        lua_concat(L, 2);
    }
    return lua_error(L);
}

static int call_wrapped(lua_State *L)
{
    lua_State *coroutine = lua_tothread(L, lua_upvalueindex(1));
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    const int results = resume(L);
    if (lua_toboolean(L, -results))
        return results - 1;
    /* Its pending variables are closed, and an error in one takes the place of the first. */
    if (lua_status(coroutine) != LUA_OK && lua_status(coroutine) != LUA_YIELD)
        plain_close(L);
    return cli_raise_again(L);
}

static int wrap(lua_State *L)
{
    plain_create(L);
    lua_pushcclosure(L, call_wrapped, 1);
    return 1;
}

static lua_CFunction original(lua_State *L, const char *name)
{
    lua_getfield(L, -1, name);
    const lua_CFunction function = lua_tocfunction(L, -1);
    lua_pop(L, 1);
    return function;
}

void cli_follow_coroutines(lua_State *L)
{
    lua_getglobal(L, LUA_COLIBNAME);
    plain_create = original(L, "create");
    plain_resume = original(L, "resume");
    plain_close = original(L, "close");
    luaL_setfuncs(L, (const luaL_Reg[]){{"resume", resume}, {"wrap", wrap}, {NULL, NULL}}, 0);
    lua_pop(L, 1);
}
