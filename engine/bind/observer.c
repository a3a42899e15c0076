/* Tells a state's observer, if it has one, of each command and of each slow call on the host. */
#include "bind.h"

#include "core/wait.h"

static const char observer_key;

/* native.observe(function | nil) */
int bind_observe(lua_State *L)
{
    lua_settop(L, 1);
    const bool is_observed = !lua_isnil(L, 1);
    if (is_observed && !lua_isfunction(L, 1))
        bind_fail_type(L, 1, "observer", "a function");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &observer_key);
    bind_engine(L)->is_observed = is_observed;
    return 0;
}

static void set_size(lua_State *L, const char *name, size_t size)
{
    lua_pushinteger(L, (lua_Integer)size);
    lua_setfield(L, -2, name);
}

/* Pushes the observer, and the table that it will be called with. */
static void push_report(lua_State *L, const char *category, const char *name, double issued)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_pushstring(L, name); /* first, since a finalizer could free a kernel's */
    lua_rawgetp(L, LUA_REGISTRYINDEX, &observer_key);
    lua_createtable(L, 0, 16);
    lua_rotate(L, -3, -1);
    lua_setfield(L, -2, "name");
    lua_pushstring(L, category);
    lua_setfield(L, -2, "category");
    lua_pushnumber(L, issued);
    lua_setfield(L, -2, "issued");
}

double bind_start_call(const cle_context *context)
{
    return context->object.engine->is_observed ? cle_clock() : 0;
}

void bind_report_call(lua_State *L, const char *name, double start, const size_t *bytes)
{
    if (start == 0)
        return;
    push_report(L, "host", name, start);
    if (bytes)
        set_size(L, "bytes", *bytes);
    lua_call(L, 1, 0);
}

void bind_report_command(lua_State *L, const bind_command *command, const char *kernel_name)
{
    const cle_command *core = &command->core;
    if (kernel_name) {
        push_report(L, "kernel", kernel_name, core->issued);
    } else {
        push_report(L, "transfer", bind_call_name(L), core->issued);
        set_size(L, "bytes", core->bytes);
    }
    if (core->unpadded_size)
        set_size(L, "unpadded_size", core->unpadded_size);
    lua_pushvalue(L, command->observed_event);
    lua_setfield(L, -2, "event");
    if (lua_getiuservalue(L, command->relative, BIND_CONTEXT) == LUA_TNIL)
        lua_copy(L, command->relative, -1);
    lua_setfield(L, -2, "context");
    if (command->queue_index) {
        lua_pushvalue(L, command->queue_index);
        lua_setfield(L, -2, "queue");
    }
    lua_call(L, 1, 0);
}
