/* Contexts and their further queues. */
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

static int flush_context(lua_State *L, cle_context *context)
{
    cle_error error;
    if (!cle_context_flush(context, &error))
        bind_raise(L, &error);
    return 0;
}

static int flush(lua_State *L)
{
    return flush_context(L, self(L));
}

static int return_marker(lua_State *L, cle_context *context, cle_queue *queue)
{
    static const char *const names[] = {"queue", "after", NULL};
    bind_check_options(L, 2, queue ? names + 1 : names);
    bind_command command;
    bind_prepare(L, &command, 1, 2, false);
    if (queue)
        command.core.queue = queue;
    cle_error error;
    if (!cle_command_marker(&command.core, context, &error))
        bind_raise(L, &error);
    return bind_return_event(L, &command);
}

/* context:marker([{ queue, after }]) -> event */
static int marker(lua_State *L)
{
    return return_marker(L, self(L), NULL);
}

/* context:queue() -> queue */
static int new_queue(lua_State *L)
{
    cle_context *context = self(L);
    cle_queue *queue = bind_new_beside(L, &bind_queue_class, 1);
    cle_error error;
    if (!BIND_WITH_RETRY(L, &error, cle_queue_open(queue, context, &error)))
        bind_raise(L, &error);
    return 1;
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
                                  {"queue", new_queue},
                                  {"marker", marker},
                                  {"barrier", marker},
                                  {"flush", flush},
                                  {"finish", finish},
                                  {NULL, NULL}},
    .properties = (const luaL_Reg[]){{"device", get_device}, {NULL, NULL}},
};

static cle_queue *queue_self(lua_State *L)
{
    return bind_open_self(L, &bind_queue_class);
}

static int finish_queue(lua_State *L)
{
    cle_queue *queue = queue_self(L);
    cle_error error;
    return bind_return_waited(L, cle_queue_finish(queue, bind_check_timeout(L, 2), &error), &error);
}

static int flush_queue(lua_State *L)
{
    return flush_context(L, queue_self(L)->context);
}

static int queue_marker(lua_State *L)
{
    cle_queue *queue = queue_self(L);
    return return_marker(L, queue->context, queue);
}

static int describe_queue(lua_State *L)
{
    bind_get_context(L);
    lua_pushfstring(L, "queue of the %s", luaL_tolstring(L, -1, NULL));
    return 1;
}

const bind_class bind_queue_class = {
    .name = "queue",
    .size = sizeof(cle_queue),
    .describe = describe_queue,
    .methods = (const luaL_Reg[]){{"marker", queue_marker},
                                  {"barrier", queue_marker},
                                  {"flush", flush_queue},
                                  {"finish", finish_queue},
                                  {NULL, NULL}},
    .properties = (const luaL_Reg[]){{"context", bind_get_context}, {NULL, NULL}},
};
