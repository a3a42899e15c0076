/* Device buffers. */
#include "bind.h"

#include "core/memory.h"
#include "core/transfer.h"

static cle_buffer *self(lua_State *L)
{
    return bind_open_self(L, &bind_buffer_class);
}

cle_buffer *bind_push_buffer(lua_State *L)
{
    cle_buffer *buffer = bind_new_beside(L, &bind_buffer_class, 1);
    lua_createtable(L, BIND_BUFFER_MAPPING, 0);
    lua_setiuservalue(L, -2, BIND_KEPT);
    return buffer;
}

/* context:buffer(type, count | table | string | array[, { access }]) -> buffer. Before an array, the type may
 * be left out. */
int bind_new_buffer(lua_State *L)
{
    cle_context *context = bind_open_self(L, &bind_context_class);
    const double start = bind_start_call(context);
    if (bind_test(L, 2, &bind_array_class)) {
        bind_push_type(L, bind_check_data(L, 2, NULL)->type);
        lua_insert(L, 2);
    }
    bind_check_options(L, 4, (const char *const[]){"access", NULL});
    const cle_type *type = bind_check_type(L, 2);
    const cle_access access = bind_option_access(L, 4);
    cle_array *contents =
        lua_type(L, 3) == LUA_TNUMBER || lua_isnil(L, 3) ? NULL : bind_check_data(L, 3, type);
    size_t count = contents ? 0 : bind_check_size(L, 3, "count");
    size_t bytes = 0;
    cle_error error;
    if (contents && !(cle_check_same_scalar(contents->type, type, &error) &&
                      cle_reinterpret(contents->type, contents->count, type, &count, &error)))
        bind_raise(L, &error);
    if (!cle_size_of(type, count, &bytes, &error))
        bind_raise(L, &error);
    bind_make_room(L, bytes);
    cle_buffer *buffer = bind_push_buffer(L);
    if (!BIND_WITH_RETRY(L, &error, cle_buffer_open(buffer, context, type, count, access, contents, &error)))
        bind_raise(L, &error);
    bind_discard_data(L, 3, contents);
    bind_report_call(L, "create buffer", start, &bytes);
    return 1;
}

typedef struct {
    size_t first, count;
} part;

/* With no count, the part runs to the end. */
static part check_part(lua_State *L, int options, const char *first_name, const cle_buffer *buffer)
{
    part chosen = {.first = bind_option_position(L, options, first_name)};
    chosen.count = bind_option_size(L, options, "count",
                                    chosen.first < buffer->count ? buffer->count - chosen.first : 0);
    cle_error error;
    if (!cle_check_part(chosen.first, chosen.count, buffer->count, "buffer", &error))
        bind_raise(L, &error);
    return chosen;
}

/* buffer:read([{ first, count | into, wait, queue, after }]) -> array[, event] */
static int read_buffer(lua_State *L)
{
    cle_buffer *buffer = self(L);
    bind_check_options(L, 2, (const char *const[]){"first", "count", "into", BIND_COMMAND_OPTIONS, NULL});
    const part chosen = check_part(L, 2, "first", buffer);
    int result = bind_option(L, 2, "into");
    if (result && bind_option(L, 2, "count"))
        bind_fail(L, "give 'count' or 'into', not both: the array is filled, and into:slice(1, count) is a "
                     "part of it");
    cle_array *target = result ? bind_check(L, result, &bind_array_class, "into")
                               : bind_push_array(L, buffer->type, chosen.count, 0);
    result = result ? result : lua_gettop(L);
    bind_command command;
    bind_prepare(L, &command, 1, 2, true);
    cle_error error;
    if (!cle_buffer_read(buffer, chosen.first, target, &command.core, &error))
        bind_raise(L, &error);
    return bind_return_array(L, &command, result);
}

/* buffer:write(data[, { first, wait, queue, after }]) -> event */
static int write_buffer(lua_State *L)
{
    cle_buffer *buffer = self(L);
    bind_check_options(L, 3, (const char *const[]){"first", BIND_COMMAND_OPTIONS, NULL});
    const size_t first = bind_option_position(L, 3, "first");
    cle_array *source = bind_check_data(L, 2, buffer->type);
    bind_command command;
    bind_prepare(L, &command, 1, 3, true);
    bind_call_watchers(L, 1, &command);
    cle_error error;
    if (!cle_buffer_write(buffer, first, source, &command.core, &error))
        bind_raise(L, &error);
    bind_return_event(L, &command);
    bind_discard_data(L, 2, command.waits ? source : NULL);
    return 1;
}

/* buffer:fill(value[, { first, count, wait, queue, after }]) -> event */
static int fill(lua_State *L)
{
    cle_buffer *buffer = self(L);
    bind_check_options(L, 3, (const char *const[]){"first", "count", BIND_COMMAND_OPTIONS, NULL});
    const part chosen = check_part(L, 3, "first", buffer);
    bind_scratch scratch;
    const void *element = bind_check_fill(L, 2, buffer->type, &scratch);
    bind_command command;
    bind_prepare(L, &command, 1, 3, false);
    bind_call_watchers(L, 1, &command);
    cle_error error;
    if (!cle_buffer_fill(buffer, chosen.first, chosen.count, element, &command.core, &error))
        bind_raise(L, &error);
    return bind_return_event(L, &command);
}

/* buffer:copy(source[, { first, from, count, wait, queue, after }]) -> event */
static int copy(lua_State *L)
{
    cle_buffer *target = self(L);
    bind_check_options(L, 3, (const char *const[]){"first", "from", "count", BIND_COMMAND_OPTIONS, NULL});
    cle_buffer *source = bind_check(L, 2, &bind_buffer_class, "source");
    const part chosen = check_part(L, 3, "from", source);
    const size_t first = bind_option_position(L, 3, "first");
    bind_command command;
    bind_prepare(L, &command, 1, 3, false);
    bind_call_watchers(L, 1, &command);
    cle_error error;
    if (!cle_buffer_copy(target, first, source, chosen.first, chosen.count, &command.core, &error))
        bind_raise(L, &error);
    return bind_return_event(L, &command);
}

/* buffer:map([access][, { first, count, wait, queue, after }]) -> array[, event] */
static int map(lua_State *L)
{
    static const char *const names[] = {"read", "write", "discard", NULL};
    static const cle_access modes[] = {CLE_READ, CLE_READ_WRITE, CLE_WRITE};
    cle_buffer *buffer = self(L);
    if (lua_istable(L, 2)) {
        lua_pushnil(L);
        lua_insert(L, 2);
    }
    bind_check_options(L, 3, (const char *const[]){"first", "count", BIND_COMMAND_OPTIONS, NULL});
    const cle_access access = modes[lua_isnil(L, 2) ? 0 : bind_check_choice(L, 2, "access", names)];
    const part chosen = check_part(L, 3, "first", buffer);
    cle_mapping *mapping = bind_new(L, &bind_array_class, 0);
    const int result = lua_gettop(L);
    bind_keep(L, result, 1);
    bind_command command;
    bind_prepare(L, &command, 1, 3, true);
    bind_call_watchers(L, 1, &command);

    cle_error error;
    if (!cle_buffer_map(buffer, chosen.first, chosen.count, access, mapping, &command.core, &error))
        bind_raise(L, &error);
    /* A caller that is interrupted never gets the mapping, so it must not stay. */
    if (command.waits && !cle_array_acquire(&mapping->array, CLE_READ, &error)) {
        cle_close(&mapping->array.object);
        bind_raise(L, &error);
    }
    lua_getiuservalue(L, 1, BIND_KEPT);
    lua_pushvalue(L, result);
    lua_rawseti(L, -2, BIND_BUFFER_MAPPING);
    return bind_return_array(L, &command, result);
}

static int unmap(lua_State *L)
{
    cle_error error;
    if (!cle_buffer_unmap(self(L), &error))
        bind_raise(L, &error);
    return 0;
}

static int return_slice(lua_State *L, cle_buffer *source, part chosen, const cle_type *type)
{
    cle_buffer *slice = bind_push_buffer(L);
    cle_error error;
    if (!cle_buffer_slice(slice, source, chosen.first, chosen.count, type, &error))
        bind_raise(L, &error);
    const int result = lua_gettop(L);
    lua_getiuservalue(L, result, BIND_KEPT);
    lua_getiuservalue(L, 1, BIND_KEPT);
    if (lua_rawgeti(L, -1, BIND_BUFFER_ROOT) == LUA_TNIL)
        lua_copy(L, 1, -1);
    lua_rawseti(L, -3, BIND_BUFFER_ROOT);
    lua_settop(L, result);
    return 1;
}

/* buffer:slice(first[, count]) -> a sub-buffer */
static int slice(lua_State *L)
{
    cle_buffer *buffer = self(L);
    const size_t first = bind_check_position(L, 2, "first");
    const size_t rest = first < buffer->count ? buffer->count - first : 0;
    return return_slice(L, buffer,
                        (part){first, lua_isnoneornil(L, 3) ? rest : bind_check_size(L, 3, "count")},
                        buffer->type);
}

/* buffer:view(type) -> the same bytes as another type */
static int view(lua_State *L)
{
    cle_buffer *buffer = self(L);
    return return_slice(L, buffer, (part){0, buffer->count}, bind_check_type(L, 2));
}

static int get_length(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)self(L)->count);
    return 1;
}

static int get_type(lua_State *L)
{
    bind_push_type(L, self(L)->type);
    return 1;
}

static int get_bytes(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)cle_buffer_bytes(self(L)));
    return 1;
}

static int get_access(lua_State *L)
{
    lua_pushstring(L, bind_access_name(self(L)->kernel_access));
    return 1;
}

static int refuse_assignment(lua_State *L)
{
    bind_fail(L,
              "device memory cannot be assigned to; use write(), or the array that map(\"write\") returns");
}

static int describe(lua_State *L)
{
    static const char *const notes[] = {
        [CLE_READ] = ", read-only", [CLE_WRITE] = ", write-only", [CLE_READ_WRITE] = ""};
    const cle_buffer *buffer = self(L);
    cle_error error;
    lua_pushfstring(L, "buffer of %I %s%s%s", (lua_Integer)buffer->count, buffer->type->name,
                    notes[buffer->kernel_access], cle_buffer_is_free(buffer, &error) ? "" : ", mapped");
    return 1;
}

const bind_class bind_buffer_class = {
    .name = "buffer",
    .size = sizeof(cle_buffer),
    .describe = describe,
    .methods = (const luaL_Reg[]){{"read", read_buffer},
                                  {"write", write_buffer},
                                  {"fill", fill},
                                  {"copy", copy},
                                  {"map", map},
                                  {"unmap", unmap},
                                  {"slice", slice},
                                  {"view", view},
                                  {"watch", bind_watch},
                                  {NULL, NULL}},
    .properties = (const luaL_Reg[]){{"type", get_type},
                                     {"bytes", get_bytes},
                                     {"access", get_access},
                                     {"context", bind_get_context},
                                     {NULL, NULL}},
    .metamethods = (const luaL_Reg[]){{"__len", get_length}, {"__newindex", refuse_assignment}, {NULL, NULL}},
};
