/* A context's further queues. */
#include "bind.h"

static cle_queue *self(lua_State *L)
{
    return bind_open_self(L, &bind_queue_class);
}

/* context:queue() -> queue */
int bind_new_queue(lua_State *L)
{
    cle_context *context = bind_open_self(L, &bind_context_class);
    if (!lua_isnoneornil(L, 2))
        bind_fail(L, "expected no argument, got %s; every queue is in order and records times",
                  bind_describe(L, 2).text);
    cle_queue *queue = bind_new_beside(L, &bind_queue_class, 1);
    cle_error error;
    if (!BIND_WITH_RETRY(L, &error, cle_queue_open(queue, context, &error)))
        bind_raise(L, &error);
    return 1;
}

/* queue:finish([timeout]) -> whether it is done */
static int finish(lua_State *L)
{
    cle_queue *queue = self(L);
    cle_error error;
    return bind_return_waited(L, cle_queue_finish(queue, bind_check_timeout(L, 2), &error), &error);
}

static int flush(lua_State *L)
{
    cle_error error;
    if (!cle_context_flush(self(L)->context, &error))
        bind_raise(L, &error);
    return 0;
}

/* queue:marker([{ after }]) -> event */
static int marker(lua_State *L)
{
    cle_queue *queue = self(L);
    return bind_return_marker(L, queue->context, queue);
}

static int describe(lua_State *L)
{
    bind_get_context(L);
    lua_pushfstring(L, "queue of the %s", luaL_tolstring(L, -1, NULL));
    return 1;
}

const bind_class bind_queue_class = {
    .name = "queue",
    .size = sizeof(cle_queue),
    .describe = describe,
    .methods =
        (const luaL_Reg[]){
            {"marker", marker}, {"barrier", marker}, {"flush", flush}, {"finish", finish}, {NULL, NULL}},
    .properties = (const luaL_Reg[]){{"context", bind_get_context}, {NULL, NULL}},
};
