/* Events. */
#include "bind.h"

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
