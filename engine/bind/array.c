/* Host arrays. */
#include "bind.h"
#include "list.h"

#include "core/buffer.h"
#include "core/memory.h"
#include "core/show.h"

#include <limits.h>
#include <string.h>

enum { MAX_ALIGNMENT = 1 << 21 };

static void acquire(lua_State *L, cle_array *array, cle_access access)
{
    cle_error error;
    if (!cle_array_acquire(array, access, &error))
        bind_raise(L, &error);
}

static cle_array *self(lua_State *L)
{
    cle_array *array = bind_self(L, &bind_array_class);
    cle_error error;
    if (!cle_array_is_usable(array, CLE_READ, &error))
        bind_raise(L, &error);
    return array;
}

cle_array *bind_push_array(lua_State *L, const cle_type *type, size_t count, size_t alignment)
{
    cle_error error;
    size_t bytes = 0;
    if (!cle_size_of(type, count, &bytes, &error))
        bind_raise(L, &error);
    bind_make_room(L, bytes);
    cle_array *array = bind_new(L, &bind_array_class, 0);
    if (!BIND_WITH_RETRY(L, &error, cle_array_open(array, bind_engine(L), type, count, alignment, &error)))
        bind_raise(L, &error);
    return array;
}

static bool starts_with_number(lua_State *L, int list)
{
    const bool is_number = lua_geti(L, list, 1) == LUA_TNUMBER;
    lua_pop(L, 1);
    return is_number;
}

/* A table for a vector type holds vectors, or else all their numbers in a row. */
static cle_array *push_from_table(lua_State *L, int index, const cle_type *type, size_t alignment)
{
    const size_t length = bind_list_length(L, index);
    if (length == 0 && !bind_is_empty(L, index))
        bind_fail(L, "expected a list of elements from position 1, got a table with other keys");
    const size_t parts = length > 0 && starts_with_number(L, index) ? (size_t)type->lanes : 1;
    if (length % parts != 0) {
        const char *meant = bind_numpy_meaning(type->name);
        bind_fail(L, "%zu numbers are not a whole number of %s, a vector of %d%s%s", length, type->name,
                  type->lanes, meant ? "; NumPy's type of that name is " : "", meant ? meant : "");
    }

    cle_array *array = bind_push_array(L, type, length / parts, alignment);
    const cle_type *part = parts > 1 ? type->scalar : type;
    cle_error error;
    const bool is_scalar = type->family != CLE_STRUCT && type->lanes == 1;
    for (size_t i = 0; i < length; i++) {
        lua_geti(L, index, (lua_Integer)i + 1);
        const size_t offset = parts == 1 ? i * type->size : i / parts * type->size + i % parts * part->size;
        /* Long lists are mostly of integers, which need none of the general checks. */
        const bool is_stored = is_scalar && lua_isinteger(L, -1) &&
                               cle_store_integer(type, array->data + offset, lua_tointeger(L, -1));
        if (!is_stored && !bind_store(L, -1, part, array->data + offset, &error)) {
            cle_fail_within(&error, "element %zu", i + 1);
            bind_raise(L, &error);
        }
        lua_pop(L, 1);
    }
    return array;
}

static cle_array *push_from_bytes(lua_State *L, int index, const cle_type *type, size_t alignment)
{
    size_t size = 0;
    size_t count = 0;
    const char *bytes = lua_tolstring(L, index, &size);
    cle_error error;
    if (!cle_reinterpret(cle_type_find("uchar"), size, type, &count, &error))
        bind_raise(L, &error);
    cle_array *array = bind_push_array(L, type, count, alignment);
    memcpy(array->data, bytes, size);
    return array;
}

static cle_array *push_from(lua_State *L, int index, const cle_type *type, size_t alignment)
{
    if (lua_istable(L, index))
        return push_from_table(L, index, type, alignment);
    if (lua_type(L, index) != LUA_TSTRING)
        bind_fail_type(L, index, "data", "a table, an array or a string of bytes");
    return push_from_bytes(L, index, type, alignment);
}

cle_array *bind_check_data(lua_State *L, int index, const cle_type *type)
{
    cle_array *array = bind_test(L, index, &bind_array_class);
    cle_error error;
    if (array && !cle_array_is_usable(array, CLE_READ, &error))
        bind_raise(L, &error);
    return array ? array : push_from(L, index, type, 0);
}

void bind_discard_data(lua_State *L, int index, cle_array *data)
{
    if (data && data != lua_touserdata(L, index))
        cle_close(&data->object);
}

static void copy(lua_State *L, cle_array *target, size_t first, cle_array *source)
{
    cle_error error;
    if (!cle_array_copy(target, first, source, &error))
        bind_raise(L, &error);
}

static cle_array *push_copy(lua_State *L, cle_array *source, const cle_type *type, size_t alignment)
{
    cle_array *made = bind_push_array(L, type, source->count, alignment);
    copy(L, made, 0, source);
    return made;
}

/* cl.array(type, count | table | string | array[, { alignment }]) -> array */
int bind_new_array(lua_State *L)
{
    bind_check_options(L, 3, (const char *const[]){"alignment", NULL});
    const cle_type *type = bind_check_type(L, 1);
    const size_t alignment = bind_option_size(L, 3, "alignment", 1);
    if (alignment < 1 || alignment > MAX_ALIGNMENT || (alignment & (alignment - 1)) != 0)
        bind_fail(L, "alignment: expected a power of two up to %d, got %zu", MAX_ALIGNMENT, alignment);
    if (lua_type(L, 2) == LUA_TNUMBER || lua_isnil(L, 2)) {
        bind_push_array(L, type, bind_check_size(L, 2, "count"), alignment);
    } else if (bind_test(L, 2, &bind_array_class)) {
        push_copy(L, bind_check_data(L, 2, type), type, alignment);
    } else {
        push_from(L, 2, type, alignment);
    }
    return 1;
}

static void push_element(lua_State *L, cle_array *array, size_t position)
{
    const cle_type *type = array->type;
    bind_scratch scratch;
    const bool is_number = type->family != CLE_STRUCT && type->lanes == 1;
    void *room = is_number ? NULL : bind_room_for(L, type, &scratch);
    acquire(L, array, CLE_READ);
    const void *element = array->data + position * type->size;
    bind_push_element(L, type, room ? memcpy(room, element, type->size) : element);
    if (room && room != scratch.small)
        lua_remove(L, -2);
}

static size_t check_index(lua_State *L, const cle_array *array, size_t limit)
{
    int is_whole = 0;
    const size_t position = (size_t)lua_tointegerx(L, 2, &is_whole) - 1;
    if (lua_type(L, 2) != LUA_TNUMBER || !is_whole)
        bind_fail_type(L, 2, "index", "a whole number");
    if (position >= limit)
        bind_fail(L, "index %s is out of range: the array has %zu elements, counted from 1",
                  bind_describe(L, 2).text, array->count);
    return position;
}

/* The position after the last gives nil, which is how ipairs finds the end. */
static int index_array(lua_State *L)
{
    if (lua_type(L, 2) != LUA_TNUMBER)
        return bind_index(L);
    cle_array *array = self(L);
    const size_t position = check_index(L, array, array->count + 1);
    if (position == array->count)
        return 0;
    push_element(L, array, position);
    return 1;
}

static int assign_element(lua_State *L)
{
    cle_array *array = self(L);
    const size_t position = check_index(L, array, array->count);
    bind_scratch scratch;
    void *element = bind_room_for(L, array->type, &scratch);
    cle_error error;
    if (!bind_store(L, 3, array->type, element, &error)) {
        cle_fail_within(&error, "element %zu", position + 1);
        bind_raise(L, &error);
    }
    acquire(L, array, CLE_WRITE);
    memcpy(array->data + position * array->type->size, element, array->type->size);
    return 0;
}

static int totable(lua_State *L)
{
    cle_array *array = self(L);
    if (array->count > INT_MAX)
        bind_fail(L, "%zu elements are too many for a table", array->count);
    lua_createtable(L, (int)array->count, 0);
    for (size_t i = 0; i < array->count; i++) {
        push_element(L, array, i);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int to_bytes(lua_State *L)
{
    cle_array *array = self(L);
    acquire(L, array, CLE_READ);
    lua_pushlstring(L, (const char *)array->data, cle_array_bytes(array));
    return 1;
}

static int return_slice(lua_State *L, cle_array *source, size_t first, size_t count, const cle_type *type)
{
    cle_array *slice = bind_new(L, &bind_array_class, 0);
    cle_error error;
    if (!cle_array_slice(slice, source, first, count, type, &error))
        bind_raise(L, &error);
    /* A slice keeps the root itself, so that the slice it was cut from may go. */
    if (source->root == source)
        lua_pushvalue(L, 1);
    else
        lua_getiuservalue(L, 1, BIND_KEPT);
    lua_setiuservalue(L, -2, BIND_KEPT);
    return 1;
}

/* array:slice(first[, count]) -> an array over the same memory */
static int slice(lua_State *L)
{
    cle_array *array = self(L);
    const size_t first = bind_check_position(L, 2, "first");
    const size_t rest = first < array->count ? array->count - first : 0;
    return return_slice(L, array, first, lua_isnoneornil(L, 3) ? rest : bind_check_size(L, 3, "count"),
                        array->type);
}

/* array:view(type) -> the same bytes as another type */
static int view(lua_State *L)
{
    cle_array *array = self(L);
    return return_slice(L, array, 0, array->count, bind_check_type(L, 2));
}

/* array:fill(value) -> array */
static int fill(lua_State *L)
{
    lua_settop(L, 2);
    cle_array *array = self(L);
    bind_scratch scratch;
    cle_error error;
    if (!cle_array_fill(array, bind_check_fill(L, 2, array->type, &scratch), &error))
        bind_raise(L, &error);
    lua_settop(L, 1);
    return 1;
}

/* array:copy() -> a new array; array:copy(data[, { first }]) -> array, with the data copied in */
static int copy_array(lua_State *L)
{
    cle_array *array = self(L);
    if (lua_gettop(L) == 1) {
        push_copy(L, array, array->type, 0);
        return 1;
    }
    bind_check_options(L, 3, (const char *const[]){"first", NULL});
    const size_t first = bind_option_position(L, 3, "first");
    cle_array *source = bind_check_data(L, 2, array->type);
    /* Converting apart leaves the array as it was if a number does not fit. */
    if (source->type != array->type)
        source = push_copy(L, source, array->type, 0);
    copy(L, array, first, source);
    bind_discard_data(L, 2, source);
    lua_settop(L, 1);
    return 1;
}

static int next_element(lua_State *L)
{
    cle_array *array = self(L);
    const size_t position = bind_check_size(L, 2, "position");
    if (position >= array->count)
        return 0;
    lua_pushinteger(L, (lua_Integer)position + 1);
    push_element(L, array, position);
    return 2;
}

static int iterate(lua_State *L)
{
    lua_pushcfunction(L, next_element);
    lua_pushvalue(L, 1);
    lua_pushinteger(L, 0);
    return 3;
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
    lua_pushinteger(L, (lua_Integer)cle_array_bytes(self(L)));
    return 1;
}

static int describe(lua_State *L)
{
    cle_array *array = self(L);
    acquire(L, array, CLE_READ);
    lua_pushfstring(L, "%s[%I] %s", array->type->name, (lua_Integer)array->count,
                    cle_show_list(array->type, array->data, array->count).text);
    return 1;
}

const bind_class bind_array_class = {
    .name = "array",
    .size = sizeof(cle_mapping), /* any array may be one */
    .describe = describe,
    .methods = (const luaL_Reg[]){{"totable", totable},
                                  {"tostring", to_bytes},
                                  {"slice", slice},
                                  {"view", view},
                                  {"fill", fill},
                                  {"copy", copy_array},
                                  {NULL, NULL}},
    .properties = (const luaL_Reg[]){{"type", get_type}, {"bytes", get_bytes}, {NULL, NULL}},
    .metamethods = (const luaL_Reg[]){{"__index", index_array},
                                      {"__newindex", assign_element},
                                      {"__len", get_length},
                                      {"__pairs", iterate},
                                      {NULL, NULL}},
};
