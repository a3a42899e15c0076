/* Kernels: their arguments, their launches, and what the driver says about them. */
#include "bind.h"
#include "list.h"

#include "core/launch.h"
#include "core/pointee.h"

#include <stdio.h>
#include <string.h>

/* A kernel keeps a table: its arguments by position, and its program's structs. */
enum { KEPT_STRUCTS = 0 };

/* Closing a kernel frees its parameters, so this is called again after anything that allocates. */
static cle_kernel *self(lua_State *L)
{
    cle_kernel *kernel = bind_self(L, &bind_kernel_class);
    cle_error error;
    if (!cle_usable(&kernel->object, "kernel", &error))
        bind_raise(L, &error);
    return kernel;
}

/* The stack holds a program and the name of one of its kernels. */
int bind_new_kernel(lua_State *L)
{
    cle_kernel *kernel = bind_new_beside(L, &bind_kernel_class, 1);
    cle_error error;
    if (!cle_kernel_open(kernel, lua_touserdata(L, 1), lua_tostring(L, 2), &error))
        bind_raise(L, &error);
    /* The table of arguments has its full size from the start, so that keeping one cannot fail. */
    lua_createtable(L, (int)kernel->parameter_count, 1);
    lua_getiuservalue(L, 1, BIND_KEPT);
    lua_rawseti(L, -2, KEPT_STRUCTS);
    lua_setiuservalue(L, -2, BIND_KEPT);
    return 1;
}

/* The program's own comes first, since two libraries may each have a struct of one name. */
static const cle_type *find_struct(lua_State *L, const char *name)
{
    const int top = lua_gettop(L);
    const cle_type *type = NULL;
    if (lua_getiuservalue(L, 1, BIND_KEPT) == LUA_TTABLE && lua_rawgeti(L, -1, KEPT_STRUCTS) == LUA_TTABLE) {
        lua_pushstring(L, name);
        lua_rawget(L, -2);
        type = bind_test(L, -1, &bind_struct_class);
    }
    lua_settop(L, top);
    return type ? type : bind_find_struct(L, name);
}

/* The type that a plain number or table becomes, or NULL if only the script can say. */
static const cle_type *plain_type(lua_State *L, const cle_parameter *parameter, int index)
{
    static const char tag[] = "struct ";
    if (parameter->kind != CLE_VALUE)
        return NULL;
    if (parameter->type || !lua_istable(L, index))
        return parameter->type;
    bind_words name;
    snprintf(name.text, sizeof name.text, "%s",
             parameter->type_name + (strncmp(parameter->type_name, tag, strlen(tag)) ? 0 : strlen(tag)));
    return find_struct(L, name.text);
}

static bool set_plain(lua_State *L, cle_kernel *kernel, cl_uint position, int index, cle_error *error)
{
    const int top = lua_gettop(L);
    const cle_type *type = plain_type(L, &kernel->parameters[position], index);
    if (!type) {
        const bool is_array = bind_test(L, index, &bind_array_class);
        return cle_kernel_refuse(self(L), position,
                                 is_array ? "a host array; upload it with context:buffer(array)"
                                          : bind_describe(L, index).text,
                                 error);
    }
    bind_scratch scratch;
    void *value = bind_room_for(L, type, &scratch);
    const bool stored = bind_store(L, index, type, value, error);
    if (!cle_is_open(&kernel->object))
        return cle_fail(error, "the kernel is closed");
    const bool set = stored ? cle_kernel_set_value(kernel, position, type, value, error)
                            : cle_kernel_blame(kernel, position, error);
    lua_settop(L, top);
    return set;
}

static bool set_by_class(lua_State *L, cle_kernel *kernel, cl_uint position, int index, cle_error *error)
{
    const bind_class *class = bind_class_of(L, index);
    void *object = lua_touserdata(L, index);
    const bind_typed *typed = object;
    if (class == &bind_buffer_class)
        return cle_kernel_set_buffer(kernel, position, object, error);
    if (class == &bind_image_class)
        return cle_kernel_set_image(kernel, position, object, error);
    if (class == &bind_sampler_class)
        return cle_kernel_set_sampler(kernel, position, object, error);
    if (class == &bind_local_class)
        return cle_kernel_set_local(kernel, position, typed->type, typed->bytes, error);
    if (class == &bind_value_class)
        return cle_kernel_set_value(kernel, position, typed->type, typed + 1, error);
    if (class == &bind_null_class)
        return cle_kernel_set_null(kernel, position, error);
    return set_plain(L, kernel, position, index, error);
}

/* It allocates nothing, so no finalizer can close the kernel. */
static void check_pointee(lua_State *L, cle_kernel *kernel, cl_uint position)
{
    cle_error warning;
    cle_error error;
    if (!cle_check_pointee(kernel, position, &warning, &error))
        bind_raise(L, &error);
    if (!warning.message[0])
        return;
    lua_Debug caller;
    if (lua_getstack(L, 1, &caller) && lua_getinfo(L, "Sl", &caller) && caller.currentline > 0)
        cle_fail_within(&warning, "%s:%d", caller.short_src, caller.currentline);
    if (kernel->object.engine->warn)
        kernel->object.engine->warn(warning.message);
    else
        lua_warning(L, warning.message, false);
}

/* Replaces a table that has the metamethod __argument with what that gives. Its second result, a function to
 * call after the launch, stays on the stack. `command` is NULL if no launch follows. */
static void convert(lua_State *L, cl_uint position, int index, const bind_command *command)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (luaL_getmetafield(L, index, "__argument") == LUA_TNIL)
        return;
    const cle_parameter *parameter = &self(L)->parameters[position];
    const char *use = parameter->access == CLE_READ ? "read" : "write";
    lua_pushvalue(L, index);
    lua_pushstring(L, parameter->kind == CLE_VALUE ? "value" : use);
    lua_call(L, 2, 2);
    lua_copy(L, -2, index);
    lua_remove(L, -2);
    const cle_kernel *kernel = self(L);
    bind_order_after_default(L, command, kernel->context);
    if (!lua_isfunction(L, -1))
        lua_pop(L, 1);
    else if (!command)
        bind_fail(
            L,
            "kernel '%s': argument %u is a copy that lasts for one launch, so pass it to the launch itself",
            kernel->name, position + 1);
}

static void set_and_keep(lua_State *L, cle_kernel *kernel, cl_uint position, int index,
                         const bind_command *command)
{
    if (lua_istable(L, index))
        convert(L, position, index, command);
    cle_error error;
    if (!set_by_class(L, kernel, position, index, &error))
        bind_raise(L, &error);
    lua_getiuservalue(L, 1, BIND_KEPT);
    lua_pushvalue(L, index);
    lua_rawseti(L, -2, (lua_Integer)position + 1);
    lua_pop(L, 1);
    if (kernel->parameters[position].buffer)
        check_pointee(L, kernel, position);
}

/* Whether the value is a number that the scalar type can hold. */
static bool read_scalar(lua_State *L, int index, const cle_type *type, uint64_t *bits)
{
    if (lua_isinteger(L, index))
        return cle_store_integer(type, bits, lua_tointeger(L, index));
    return lua_type(L, index) == LUA_TNUMBER && cle_store_real(type, bits, lua_tonumber(L, index));
}

/* The kernel is open on entry and on return. A loop mostly passes numbers and the same buffers again, and
 * neither needs to be looked up or kept. */
static inline void set_argument(lua_State *L, cle_kernel *kernel, cl_uint position, int index,
                                const bind_command *command)
{
    const cle_parameter *parameter = &kernel->parameters[position];
    const cle_buffer *buffer = parameter->buffer;
    if (buffer && buffer == lua_touserdata(L, index) && cle_is_open(&buffer->object))
        return;
    const cle_type *type = parameter->kind == CLE_VALUE ? parameter->type : NULL;
    uint64_t bits = 0;
    cle_error error;
    if (!type || type->lanes > 1 || !read_scalar(L, index, type, &bits))
        set_and_keep(L, kernel, position, index, command);
    else if (!cle_kernel_set_scalar(kernel, position, bits, &error))
        bind_raise(L, &error);
}

static cl_uint find_parameter(lua_State *L, const cle_kernel *kernel, int key)
{
    if (lua_type(L, key) != LUA_TSTRING) {
        const lua_Integer position = lua_type(L, key) == LUA_TNUMBER ? lua_tointeger(L, key) : 0;
        if (position < 1 || position > kernel->parameter_count)
            bind_fail(L, "kernel '%s': expected a parameter's name or a position from 1 to %u, got %s",
                      kernel->name, kernel->parameter_count, bind_describe(L, key).text);
        return (cl_uint)position - 1;
    }
    const char *name = bind_check_text(L, key, "parameter");
    for (cl_uint i = 0; i < kernel->parameter_count; i++) {
        if (!kernel->parameters[i].name)
            bind_fail(L, "kernel '%s': the driver does not give parameter names; set '%s' by position",
                      kernel->name, name);
        if (strcmp(kernel->parameters[i].name, name) == 0)
            return i;
    }
    /* The driver's own spelling also serves. */
    const size_t prefix = strlen(CLE_RENAMING_PREFIX);
    bind_guess guess = {.wrong = name};
    for (cl_uint i = 0; i < kernel->parameter_count; i++) {
        if (strncmp(name, CLE_RENAMING_PREFIX, prefix) == 0 &&
            strcmp(kernel->parameters[i].name, name + prefix) == 0)
            return i;
        bind_offer(&guess, kernel->parameters[i].name);
    }
    cle_error error;
    bind_fail_unknown(&guess, "parameter", &error);
    bind_fail(L, "kernel '%s': %s", kernel->name, error.message);
}

/* kernel:set(name | position, value) or kernel:set { name = value } -> kernel */
static int set(lua_State *L)
{
    cle_kernel *kernel = self(L);
    if (lua_gettop(L) > 3 || (lua_gettop(L) == 3 && lua_istable(L, 2)))
        bind_fail(L, "kernel '%s': expected a name and a value, or one table of them; got %d arguments",
                  kernel->name, lua_gettop(L) - 1);
    lua_settop(L, 3);
    if (!lua_istable(L, 2))
        set_argument(L, kernel, find_parameter(L, kernel, 2), 3, NULL);
    else
        for (; lua_next(L, 2); lua_pop(L, 1))
            set_argument(L, kernel, find_parameter(L, kernel, 3), 4, NULL);
    lua_settop(L, 1);
    return 1;
}

static void check_dimensions(lua_State *L, const char *name, cl_uint given, const cle_range *range)
{
    if (given && given != range->dimensions)
        bind_fail(L, "'%s' has %u dimensions and 'global' has %u (CL_INVALID_WORK_DIMENSION)", name, given,
                  range->dimensions);
}

/* Returns the index of the range's options, or 0 if it is only sizes. */
static int read_range(lua_State *L, int index, cle_range *range)
{
    *range = (cle_range){.global = {1, 1, 1}, .group = {1, 1, 1}};
    const int type = lua_type(L, index);
    if (type == LUA_TNUMBER) {
        range->dimensions = 1;
        range->global[0] = bind_check_size(L, index, "range");
        return 0;
    }
    if (type != LUA_TTABLE)
        bind_fail_type(L, index, "range", "a number or { global = { ... } }");
    if (bind_list_length(L, index) > 0) {
        range->dimensions = bind_check_extent(L, index, "range", range->global);
        if (lua_rawlen(L, index) == 0) /* a proxy, whose keys are not options */
            return 0;
        for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
            if (!lua_isinteger(L, -2))
                bind_fail(L, "range: beside other options, the sizes go in global = { ... }");
        return 0;
    }
    bind_check_options(L, index,
                       (const char *const[]){"global", "group", "offset", BIND_COMMAND_OPTIONS, NULL});
    range->dimensions = bind_option_extent(L, index, "global", range->global);
    if (!range->dimensions)
        bind_fail(L, "range: 'global' is missing; write { global = { ... } }");
    check_dimensions(L, "offset", bind_option_extent(L, index, "offset", range->offset), range);
    const cl_uint group_dimensions = bind_option_extent(L, index, "group", range->group);
    if (group_dimensions == 1 && range->group[0] == 0) {
        range->grouping = CLE_GROUP_DRIVER;
    } else if (group_dimensions) {
        check_dimensions(L, "group", group_dimensions, range);
        range->grouping = CLE_GROUP_GIVEN;
    }
    return index;
}

static void call_watchers(lua_State *L, const cle_kernel *kernel, const bind_command *command)
{
    for (cl_uint i = 0; cle_is_open(&kernel->object) && i < kernel->parameter_count; i++) {
        if (kernel->parameters[i].access == CLE_READ || !bind_is_watched(kernel->parameters[i].buffer))
            continue;
        lua_getiuservalue(L, 1, BIND_KEPT);
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        bind_call_watchers(L, lua_gettop(L), command);
        lua_pop(L, 2);
    }
}

static int submit(lua_State *L, bool gives_event)
{
    enum { RANGE = 2 };
    cle_kernel *kernel = self(L);
    const int given = lua_gettop(L) - RANGE;
    if (given > 0 && (cl_uint)given != kernel->parameter_count)
        bind_fail(L, "kernel '%s': expected %u arguments after the range, or none; got %d", kernel->name,
                  kernel->parameter_count, given);
    cle_range range;
    bind_command command;
    (gives_event ? bind_prepare : bind_read_command)(L, &command, 1, read_range(L, RANGE, &range), false);
    if (!cle_is_open(&kernel->object))
        bind_fail(L, "the kernel is closed");
    const int top = lua_gettop(L);
    for (int i = 0; i < given; i++)
        set_argument(L, kernel, (cl_uint)i, RANGE + 1 + i, &command);
    int followers = lua_gettop(L) - top;
    call_watchers(L, kernel, &command);
    cle_error error;
    if (!BIND_WITH_RETRY(L, &error, cle_launch(kernel, &range, &command.core, &error)))
        bind_raise(L, &error);
    command.waits |= followers && command.queue_index;
    bind_end_command(L, &command, kernel->name);
    for (; followers > 0; followers--)
        lua_call(L, 0, 0);
    if (gives_event)
        lua_pushvalue(L, command.event_index);
    return gives_event;
}

/* kernel:enqueue(range, ...) -> event */
static int enqueue(lua_State *L)
{
    return submit(L, true);
}

/* kernel:launch(range, ...) */
static int launch(lua_State *L)
{
    return submit(L, false);
}

static int get_name(lua_State *L)
{
    lua_pushstring(L, self(L)->name);
    return 1;
}

static const char *const kind_names[] = {
    [CLE_UNDESCRIBED] = "unknown", [CLE_VALUE] = "value", [CLE_GLOBAL] = "global",
    [CLE_CONSTANT] = "constant",   [CLE_LOCAL] = "local", [CLE_IMAGE] = "image",
    [CLE_SAMPLER] = "sampler"};

static int get_parameters(lua_State *L)
{
    lua_newtable(L);
    for (cl_uint i = 0; i < self(L)->parameter_count; i++) {
        lua_newtable(L);
        lua_pushstring(L, self(L)->parameters[i].name);
        lua_setfield(L, -2, "name");
        lua_pushstring(L, self(L)->parameters[i].type_name);
        lua_setfield(L, -2, "type");
        lua_pushstring(L, kind_names[self(L)->parameters[i].kind]);
        lua_setfield(L, -2, "kind");
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

#define NUMBER_PROPERTY(member) \
    static int get_##member(lua_State *L) \
    { \
        lua_pushinteger(L, (lua_Integer)self(L)->member); \
        return 1; \
    }
NUMBER_PROPERTY(max_group)
NUMBER_PROPERTY(group_multiple)
NUMBER_PROPERTY(local_memory)
NUMBER_PROPERTY(private_memory)

static int get_required_group(lua_State *L)
{
    const cle_kernel *kernel = self(L);
    if (!kernel->required_group[0])
        return 0;
    bind_push_extent(L, kernel->required_group, 3);
    return 1;
}

static int describe(lua_State *L)
{
    lua_pushliteral(L, "kernel ");
    get_name(L);
    lua_pushliteral(L, "(");
    for (cl_uint i = 0; i < self(L)->parameter_count; i++) {
        const cle_parameter *parameter = &self(L)->parameters[i];
        bind_words words;
        snprintf(words.text, sizeof words.text, "%s%s %s", i ? ", " : "",
                 parameter->name ? parameter->type_name : "?", parameter->name ? parameter->name : "?");
        lua_pushstring(L, words.text);
        lua_concat(L, 2);
    }
    lua_pushliteral(L, ")");
    lua_concat(L, 4);
    return 1;
}

static int describe_null(lua_State *L)
{
    lua_pushliteral(L, "null pointer");
    return 1;
}

const bind_class bind_null_class = {.name = "null", .is_plain = true, .describe = describe_null};

static int refuse_call(lua_State *L)
{
    bind_fail(L, "a kernel is not a function; launch it with kernel:enqueue(range, ...)");
}

const bind_class bind_kernel_class = {
    .name = "kernel",
    .size = sizeof(cle_kernel),
    .describe = describe,
    .metamethods = (const luaL_Reg[]){{"__call", refuse_call}, {NULL, NULL}},
    .methods = (const luaL_Reg[]){{"set", set}, {"enqueue", enqueue}, {"launch", launch}, {NULL, NULL}},
    .properties = (const luaL_Reg[]){{"name", get_name},
                                     {"parameters", get_parameters},
                                     {"max_group", get_max_group},
                                     {"group_multiple", get_group_multiple},
                                     {"required_group", get_required_group},
                                     {"local_memory", get_local_memory},
                                     {"private_memory", get_private_memory},
                                     {"context", bind_get_context},
                                     {NULL, NULL}},
};
