/* The options and results that all commands share. */
#include "bind.h"
#include "list.h"

#include "core/wait.h"

enum { MAX_DEPENDENCIES = 100000 };

/* The events stay on the stack, in case a finalizer empties their table. */
static void read_dependencies(lua_State *L, cle_command *command, int after)
{
    const bool is_list = lua_istable(L, after);
    const size_t count = is_list ? bind_list_length(L, after) : 1;
    if (count == 0 && !bind_is_empty(L, after))
        bind_fail(L, "after: expected an event or a list of them, got a table with other keys");
    if (count > MAX_DEPENDENCIES)
        bind_fail(L, "after: %zu events are more than the limit of %d; the last of each queue is enough",
                  count, MAX_DEPENDENCIES);
    luaL_checkstack(L, (int)count + LUA_MINSTACK, NULL);
    command->after = lua_newuserdatauv(L, count * (sizeof(cle_event *) + sizeof(cl_event)), 0);
    command->wait_room = (cl_event *)(command->after + count);
    command->after_count = count;
    for (size_t i = 0; i < count; i++) {
        if (is_list)
            lua_geti(L, after, (lua_Integer)i + 1);
        command->after[i] = bind_check(L, is_list ? -1 : after, &bind_event_class, "after");
    }
}

static void read_options(lua_State *L, bind_command *command, int options)
{
    command->waits = bind_option_flag(L, options, "wait", command->waits);
    command->queue_index = bind_option(L, options, "queue");
    if (command->queue_index)
        command->core.queue = bind_check(L, command->queue_index, &bind_queue_class, "queue");
    const int after = bind_option(L, options, "after");
    if (after)
        read_dependencies(L, &command->core, after);
}

void bind_read_command(lua_State *L, bind_command *command, int relative, int options, bool waits)
{
    *command = (bind_command){.waits = waits, .relative = relative};
    if (options)
        read_options(L, command, options);
    const cle_engine *engine = ((const cle_object *)lua_touserdata(L, relative))->engine;
    if (engine && engine->is_observed) {
        command->core.observed_event = bind_new(L, &bind_event_class, 0);
        command->observed_event = lua_gettop(L);
    }
}

void bind_prepare(lua_State *L, bind_command *command, int relative, int options, bool waits)
{
    bind_read_command(L, command, relative, options, waits);
    command->core.event = bind_new_beside(L, &bind_event_class, relative);
    command->event_index = lua_gettop(L);
}

void bind_end_command(lua_State *L, bind_command *command, const char *kernel_name)
{
    const cle_command *core = &command->core;
    if (core->observed_event)
        bind_report_command(L, command, kernel_name);
    cle_error error;
    if (command->waits && !(core->event ? cle_event_wait(core->event, CLE_FOREVER, &error)
                                        : cle_queue_finish(core->queue, CLE_FOREVER, &error)))
        bind_raise(L, &error);
}

int bind_return_event(lua_State *L, bind_command *command)
{
    bind_end_command(L, command, NULL);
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

int bind_return_marker(lua_State *L, cle_context *context, cle_queue *queue)
{
    static const char *const names[] = {"queue", "after", NULL};
    bind_check_options(L, 2, queue ? names + 1 : names);
    bind_command command;
    bind_prepare(L, &command, 1, 2, false);
    command.core.observed_event = NULL; /* a marker does no work */
    if (queue)
        command.core.queue = queue;
    cle_error error;
    if (!cle_command_marker(&command.core, context, &error))
        bind_raise(L, &error);
    return bind_return_event(L, &command);
}
