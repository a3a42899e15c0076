/* Events, and the options and results that all commands share. */
#include "bind.h"

#include "core/wait.h"

enum { MAX_DEPENDENCIES = 100000 };

/* The events stay on the stack, in case a finalizer empties their table. */
static void read_dependencies(lua_State *L, cle_command *command, int after)
{
    const bool is_list = lua_istable(L, after);
    const size_t count = is_list ? lua_rawlen(L, after) : 1;
    if (count > MAX_DEPENDENCIES)
        bind_fail(L, "after: %zu events are more than the limit of %d; the last of each queue is enough",
                  count, MAX_DEPENDENCIES);
    luaL_checkstack(L, (int)count + LUA_MINSTACK, NULL);
    command->after = lua_newuserdatauv(L, count * (sizeof(cle_event *) + sizeof(cl_event)), 0);
    command->wait_room = (cl_event *)(command->after + count);
    command->after_count = count;
    for (size_t i = 0; i < count; i++) {
        if (is_list)
            lua_rawgeti(L, after, (lua_Integer)i + 1);
        command->after[i] = bind_check(L, is_list ? -1 : after, &bind_event_class, "after");
    }
}

void bind_prepare(lua_State *L, bind_command *command, int relative, int options, bool waits)
{
    *command = (bind_command){.waits = bind_option_flag(L, options, "wait", waits)};
    const int queue = bind_option(L, options, "queue");
    if (queue)
        command->core.queue = bind_check(L, queue, &bind_queue_class, "queue");
    const int after = bind_option(L, options, "after");
    if (after)
        read_dependencies(L, &command->core, after);
    command->core.event = bind_new_beside(L, &bind_event_class, relative);
    command->event_index = lua_gettop(L);
}

int bind_return_event(lua_State *L, bind_command *command)
{
    cle_error error;
    if (command->waits && !cle_event_wait(command->core.event, CLE_FOREVER, &error))
        bind_raise(L, &error);
    lua_pushvalue(L, command->event_index);
    return 1;
}

int bind_return_array(lua_State *L, bind_command *command, int index)
{
    lua_pushvalue(L, index);
    bind_return_event(L, command);
    if (!command->waits)
        return 2;
    cle_close(&command->core.event->object);
    lua_pop(L, 1);
    return 1;
}

int bind_return_waited(lua_State *L, bool done, const cle_error *error)
{
    if (!done && error->kind != CLE_TIMED_OUT)
        bind_raise(L, error);
    lua_pushboolean(L, done);
    return 1;
}

/* event:wait([timeout]) -> whether the command has ended */
static int wait_for_event(lua_State *L)
{
    cle_event *event = bind_self(L, &bind_event_class);
    cle_error error;
    return bind_return_waited(L, cle_event_wait(event, bind_check_timeout(L, 2), &error), &error);
}

static const char *status_name(lua_State *L)
{
    static const char *const names[] = {[CL_COMPLETE] = "complete",
                                        [CL_RUNNING] = "running",
                                        [CL_SUBMITTED] = "submitted",
                                        [CL_QUEUED] = "queued"};
    cl_int status = CL_COMPLETE;
    cle_error error;
    if (!cle_event_status(bind_self(L, &bind_event_class), &status, &error))
        bind_raise(L, &error);
    return status < CL_COMPLETE || status > CL_QUEUED ? "failed" : names[status];
}

static int status(lua_State *L)
{
    lua_pushstring(L, status_name(L));
    return 1;
}

static void read_times(lua_State *L, cl_ulong nanoseconds[4])
{
    cle_error error;
    if (!cle_event_times(bind_self(L, &bind_event_class), nanoseconds, &error))
        bind_raise(L, &error);
}

/* event:times() -> { queued, submitted, started, ended } in the device's nanoseconds */
static int times(lua_State *L)
{
    static const char *const names[] = {"queued", "submitted", "started", "ended"};
    cl_ulong nanoseconds[4];
    read_times(L, nanoseconds);
    lua_createtable(L, 0, 4);
    for (int i = 0; i < 4; i++) {
        lua_pushinteger(L, (lua_Integer)nanoseconds[i]);
        lua_setfield(L, -2, names[i]);
    }
    return 1;
}

/* event:seconds() -> how long the command ran */
static int seconds(lua_State *L)
{
    cl_ulong nanoseconds[4];
    read_times(L, nanoseconds);
    lua_pushnumber(L, (double)(cl_long)(nanoseconds[3] - nanoseconds[2]) * 1e-9);
    return 1;
}

static int describe(lua_State *L)
{
    lua_pushfstring(L, "event (%s)", status_name(L));
    return 1;
}

const bind_class bind_event_class = {
    .name = "event",
    .size = sizeof(cle_event),
    .describe = describe,
    .methods = (const luaL_Reg[]){{"wait", wait_for_event},
                                  {"status", status},
                                  {"times", times},
                                  {"seconds", seconds},
                                  {NULL, NULL}},
    .properties = (const luaL_Reg[]){{"context", bind_get_context}, {NULL, NULL}},
};
