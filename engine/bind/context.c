/* Contexts. */
#include "bind.h"

#include "core/driver.h"

static cle_context *self(lua_State *L)
{
    return bind_open_self(L, &bind_context_class);
}

/* native.context(position in the list of devices) -> context */
int bind_new_context(lua_State *L)
{
    const size_t position = bind_check_position(L, 1, "device");
    cle_context *context = bind_new(L, &bind_context_class, 0);
    const cl_device_id *devices = NULL;
    size_t count = 0;
    cle_error error;
    if (!cle_driver_devices(&devices, &count, &error))
        bind_raise(L, &error);
    if (position >= count)
        bind_fail(L, "there is no device %zu", position + 1);
    if (!BIND_WITH_RETRY(L, &error, cle_context_open(context, bind_engine(L), devices[position], &error)))
        bind_raise(L, &error);
    return 1;
}

/* context:finish([timeout]) -> whether all its queues are done */
static int finish(lua_State *L)
{
    cle_context *context = self(L);
    cle_error error;
    return bind_return_waited(L, cle_context_finish(context, bind_check_timeout(L, 2), &error), &error);
}

static int flush(lua_State *L)
{
    cle_error error;
    if (!cle_context_flush(self(L), &error))
        bind_raise(L, &error);
    return 0;
}

/* context:marker([{ queue, after }]) -> event */
static int marker(lua_State *L)
{
    return bind_return_marker(L, self(L), NULL);
}

static int get_device(lua_State *L)
{
    const cle_context *context = self(L);
    if (lua_getiuservalue(L, 1, BIND_KEPT) == LUA_TNIL) {
        bind_push_device(L, context->device.id);
        bind_keep(L, 1, -1);
    }
    return 1;
}

static int describe(lua_State *L)
{
    get_device(L);
    lua_getfield(L, -1, "name");
    lua_pushfstring(L, "context on %s", lua_tostring(L, -1));
    return 1;
}

const bind_class bind_context_class = {
    .name = "context",
    .size = sizeof(cle_context),
    .describe = describe,
    .methods = (const luaL_Reg[]){{"buffer", bind_new_buffer},
                                  {"image", bind_new_image},
                                  {"sampler", bind_new_sampler},
                                  {"queue", bind_new_queue},
                                  {"marker", marker},
                                  {"barrier", marker},
                                  {"flush", flush},
                                  {"finish", finish},
                                  {NULL, NULL}},
    .properties = (const luaL_Reg[]){{"device", get_device}, {NULL, NULL}},
};
