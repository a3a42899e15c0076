/* Watchers: functions that run once, before the next command that may change a buffer. Work that was put off
 * can so take what it needs of the old contents. */
#include "bind.h"

#include "core/wait.h"

/* Pushes the table that the root of the open buffer at `index` keeps. */
static void push_kept_of_root(lua_State *L, int index)
{
    lua_getiuservalue(L, index, BIND_KEPT);
    if (lua_rawgeti(L, -1, BIND_BUFFER_ROOT) != LUA_TNIL) {
        lua_getiuservalue(L, -1, BIND_KEPT);
        lua_replace(L, -3);
    }
    lua_pop(L, 1);
}

/* buffer:watch(owner, function) */
int bind_watch(lua_State *L)
{
    bind_self(L, &bind_buffer_class);
    if (!lua_istable(L, 2))
        bind_fail_type(L, 2, "owner", "a table");
    if (!lua_isfunction(L, 3))
        bind_fail_type(L, 3, "watcher", "a function");
    lua_settop(L, 3);
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    cle_buffer *buffer = lua_touserdata(L, 1);
    cle_error error;
    if (!cle_buffer_is_free(buffer, &error))
        bind_raise(L, &error);
    push_kept_of_root(L, 1);
    if (!buffer->root->is_watched) {
        lua_pushvalue(L, 4);
        lua_rawseti(L, -2, BIND_BUFFER_WATCHERS);
        buffer->root->is_watched = true;
    }
    lua_rawgeti(L, -1, BIND_BUFFER_WATCHERS);
    lua_pushvalue(L, 2);
    lua_pushvalue(L, 3);
    lua_rawset(L, -3);
    return 0;
}

void bind_order_after_default(lua_State *L, const bind_command *command, cle_context *context)
{
    cle_error error;
    if (command && command->queue_index && !cle_queue_finish(&context->queue, CLE_FOREVER, &error))
        bind_raise(L, &error);
}

void bind_call_watchers(lua_State *L, int index, const bind_command *command)
{
    cle_buffer *buffer = bind_test(L, index, &bind_buffer_class);
    if (!bind_is_watched(buffer))
        return;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    push_kept_of_root(L, index);
    lua_rawgeti(L, -1, BIND_BUFFER_WATCHERS);
    lua_pushnil(L);
    lua_rawseti(L, -3, BIND_BUFFER_WATCHERS);
    buffer->root->is_watched = false;
    for (lua_pushnil(L); lua_next(L, -2);) {
        lua_pushvalue(L, -2);
        lua_call(L, 1, 0);
    }
    lua_pop(L, 2);
    if (cle_is_open(&buffer->object))
        bind_order_after_default(L, command, buffer->context);
}
