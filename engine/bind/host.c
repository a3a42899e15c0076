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

/* A host calls from outside any pcall, so each of its requests runs in one. */
typedef struct {
    const char *type;
    clengine_access access;
    void *subject; /* the host's memory or handle */
    size_t count;
    clengine_array array;
} request;

/* The function finds the value from `index` at 1, if there is one, and the request at 2. */
static bool protect(lua_State *L, lua_CFunction function, int index, request *details, int results)
{
    index = index ? lua_absindex(L, index) : 0;
    lua_pushcfunction(L, function);
    if (index && index <= lua_gettop(L) - 1)
        lua_pushvalue(L, index);
    else
        lua_pushnil(L);
    lua_pushlightuserdata(L, details);
    return lua_pcall(L, 2, results, 0) == LUA_OK;
}

static int read_array(lua_State *L)
{
    request *details = lua_touserdata(L, 2);
    details->array = clengine_check_array(L, 1, details->access);
    return 0;
}

bool clengine_to_array(lua_State *L, int index, clengine_access access, clengine_array *array)
{
    request details = {.access = access};
    const bool found = protect(L, read_array, index, &details, 0);
    *array = details.array;
    return found;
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
    lua_sethook(L, bind_deliver_interrupt, LUA_MASKCOUNT, INSTRUCTIONS_PER_CHECK);
    return 0;
}

clengine_watcher *clengine_watch(lua_State *L)
{
    request details = {0};
    return protect(L, watch, 0, &details, 0) ? details.subject : NULL;
}

void clengine_interrupt(clengine_watcher *watcher)
{
    ((cle_engine *)watcher)->interrupt_requested = true;
}
