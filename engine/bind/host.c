/* The functions of clengine.h that exchange data with a host program or a native module. */
#include "bind.h"

enum { INSTRUCTIONS_PER_CHECK = 10000 };

static clengine_array expose(const cle_array *array)
{
    const cle_type *type = array->type;
    return (clengine_array){array->data, array->count, type->size, type->name, type->scalar->name};
}

static const cle_type *find_type(lua_State *L, const char *name)
{
    lua_pushstring(L, name);
    const cle_type *type = bind_check_type(L, -1);
    lua_pop(L, 1);
    return type;
}

clengine_array clengine_new_array(lua_State *L, const char *type, size_t count)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    return expose(bind_push_array(L, find_type(L, type), count, 0));
}

clengine_array clengine_check_array(lua_State *L, int index, clengine_access access)
{
    cle_array *array = bind_test(L, index, &bind_array_class);
    if (!array)
        bind_fail(L, "expected an array, got %s", bind_describe(L, index).text);
    cle_error error;
    if (!cle_array_acquire(array, (cle_access)access, &error))
        bind_raise(L, &error);
    return expose(array);
}

clengine_buffer clengine_check_buffer(lua_State *L, int index, clengine_access access)
{
    cle_buffer *buffer = bind_test(L, index, &bind_buffer_class);
    if (!buffer)
        bind_fail(L, "expected a buffer, got %s", bind_describe(L, index).text);
    if (access != CLENGINE_READ)
        bind_call_watchers(L, lua_absindex(L, index), NULL);
    cle_error error;
    if (!cle_buffer_share(buffer, (cle_access)access, &error))
        bind_raise(L, &error);
    return (clengine_buffer){.memory = buffer->root->handle,
                             .offset = buffer->offset,
                             .count = buffer->count,
                             .element_size = buffer->type->size,
                             .type = buffer->type->name,
                             .scalar = buffer->type->scalar->name,
                             .context = buffer->context->handle,
                             .queue = buffer->context->queue.handle};
}

/* A host calls from outside any pcall, so each of its requests runs in one. */
typedef struct {
    const char *type, *name;
    clengine_access access;
    void *subject; /* the host's memory or handle */
    size_t count;
} request;

/* The function finds the value from `index` at 1, if there is one, and the request at 2. A coroutine that has
 * yielded or failed may call nothing, so then the main thread does. */
static bool protect(lua_State *L, lua_CFunction function, int index, request *details, int results)
{
    lua_State *caller = L;
    if (lua_status(L) != LUA_OK) {
        lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
        caller = lua_tothread(L, -1);
        lua_pop(L, 1);
    }
    if (!lua_checkstack(L, 3) || !lua_checkstack(caller, 3)) {
        lua_pushliteral(L, "not enough memory");
        return false;
    }
    index = index ? lua_absindex(L, index) : 0;
    lua_pushcfunction(L, function);
    if (index && index <= lua_gettop(L) - 1)
        lua_pushvalue(L, index);
    else
        lua_pushnil(L);
    lua_pushlightuserdata(L, details);
    lua_xmove(L, caller, 3);
    const bool succeeded = lua_pcall(caller, 2, results, 0) == LUA_OK;
    lua_xmove(caller, L, succeeded ? results : 1);
    return succeeded;
}

static int refuse_array(lua_State *L)
{
    const request *details = lua_touserdata(L, 2);
    if (details->subject)
        bind_raise(L, details->subject);
    bind_fail(L, "expected an array, got %s", bind_describe(L, 1).text);
}

/* Only a failure pays for a pcall, so a module can use this for every message. */
bool clengine_to_array(lua_State *L, int index, clengine_access access, clengine_array *array)
{
    cle_array *found = bind_test(L, index, &bind_array_class);
    cle_error error;
    if (found && cle_array_acquire(found, (cle_access)access, &error)) {
        *array = expose(found);
        return true;
    }
    *array = (clengine_array){0};
    return protect(L, refuse_array, index, &(request){.subject = found ? &error : NULL}, 0);
}

static int read_buffer(lua_State *L)
{
    const request *details = lua_touserdata(L, 2);
    *(clengine_buffer *)details->subject = clengine_check_buffer(L, 1, details->access);
    return 0;
}

bool clengine_to_buffer(lua_State *L, int index, clengine_access access, clengine_buffer *buffer)
{
    *buffer = (clengine_buffer){0};
    return protect(L, read_buffer, index, &(request){.access = access, .subject = buffer}, 0);
}

static int adopt_event(lua_State *L)
{
    const request *details = lua_touserdata(L, 2);
    const cle_buffer *buffer = bind_check(L, 1, &bind_buffer_class, "buffer");
    bind_command command;
    bind_prepare(L, &command, 1, 0, false);
    cle_error error;
    if (!cle_usable(&buffer->object, "buffer", &error) ||
        !(details->subject ? cle_command_adopt(&command.core, buffer->context, details->subject, &error)
                           : cle_command_marker(&command.core, buffer->context, &error)))
        bind_raise(L, &error);
    bind_end_command(L, &command, details->name);
    lua_pushvalue(L, command.event_index);
    return 1;
}

bool clengine_adopt_event(lua_State *L, int buffer_index, const char *name, struct _cl_event *event)
{
    return protect(L, adopt_event, buffer_index, &(request){.name = name ? name : "native", .subject = event},
                   1);
}

/* The registry keeps a loan until it is taken back, so the host's pointer to it stays good. */
static int lend(lua_State *L)
{
    const request *details = lua_touserdata(L, 2);
    const cle_type *type = find_type(L, details->type);
    cle_array *array = bind_new(L, &bind_array_class, 0);
    cle_error error;
    if (!cle_array_borrow(array, bind_engine(L), type, details->subject, details->count, &error))
        bind_raise(L, &error);
    array->read_only = details->access == CLENGINE_READ;
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, array);
    return 1;
}

clengine_loan *clengine_lend(lua_State *L, const char *type, void *data, size_t count, clengine_access access)
{
    request details = {.type = type, .access = access, .subject = data, .count = count};
    return protect(L, lend, 0, &details, 1) ? lua_touserdata(L, -1) : NULL;
}

void clengine_take_back(lua_State *L, clengine_loan *loan)
{
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, loan) == LUA_TUSERDATA) {
        cle_close(lua_touserdata(L, -1));
        lua_pushnil(L);
        lua_rawsetp(L, LUA_REGISTRYINDEX, loan);
    }
    lua_pop(L, 1);
}

clengine_pin *clengine_pin_array(lua_State *L, int index)
{
    cle_array *array = bind_test(L, index, &bind_array_class);
    return array ? (clengine_pin *)cle_array_pin(array) : NULL;
}

void clengine_unpin(clengine_pin *pin)
{
    cle_unpin((cle_pin *)pin);
}

/* A context's method `program` comes from the Lua half. */
static void require_engine(lua_State *L)
{
    luaL_requiref(L, "clengine", luaopen_clengine, false);
    lua_pop(L, 1);
}

static int adopt_queue(lua_State *L)
{
    const request *details = lua_touserdata(L, 2);
    require_engine(L);
    cle_context *context = bind_new(L, &bind_context_class, 0);
    cle_error error;
    if (!cle_context_adopt(context, bind_engine(L), details->subject, &error))
        bind_raise(L, &error);
    return 1;
}

bool clengine_adopt_queue(lua_State *L, struct _cl_command_queue *queue)
{
    return protect(L, adopt_queue, 0, &(request){.subject = queue}, 1);
}

static int adopt_buffer(lua_State *L)
{
    const request *details = lua_touserdata(L, 2);
    cle_context *context = bind_check(L, 1, &bind_context_class, "context");
    const cle_type *type = find_type(L, details->type);
    cle_error error;
    if (!cle_buffer_adopt(bind_push_buffer(L), context, type, details->subject, &error))
        bind_raise(L, &error);
    return 1;
}

bool clengine_adopt_buffer(lua_State *L, int context_index, const char *type, struct _cl_mem *buffer)
{
    return protect(L, adopt_buffer, context_index, &(request){.type = type, .subject = buffer}, 1);
}

static int watch(lua_State *L)
{
    ((request *)lua_touserdata(L, 2))->subject = bind_engine(L);
    return 0;
}

clengine_watcher *clengine_watch(lua_State *L)
{
    request details = {0};
    if (!protect(L, watch, 0, &details, 0))
        return NULL;
    lua_sethook(L, bind_deliver_interrupt, LUA_MASKCOUNT, INSTRUCTIONS_PER_CHECK);
    return details.subject;
}

void clengine_interrupt(clengine_watcher *watcher)
{
    ((cle_engine *)watcher)->interrupt_requested = true;
}
