/* The options and results that all commands share. */
#include "bind.h"

#include "core/wait.h"

enum { MAX_DEPENDENCIES = 100000 };

/* The events stay on the stack, in case a finalizer empties their table. */
static void read_dependencies(lua_State *L, cle_command *command, int after)
{
    const bool is_list = lua_istable(L, after);
    const size_t count = is_list ? lua_rawlen(L, after) : 1;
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

int bind_return_marker(lua_State *L, cle_context *context, cle_queue *queue)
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
