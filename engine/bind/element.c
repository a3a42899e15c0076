/* Converts between Lua values and elements in memory. Vectors and structs are plain tables in Lua.
 * Recursion follows a struct's nesting, which is limited. */
#include "bind.h"
#include "list.h"

#include <string.h>

enum { STACK_PER_LEVEL = 8 };

void *bind_room_for(lua_State *L, const cle_type *type, bind_scratch *scratch)
{
    void *room = type->size <= sizeof scratch->small ? scratch->small : lua_newuserdatauv(L, type->size, 0);
    return memset(room, 0, type->size);
}

static bool store_scalar(lua_State *L, int index, const cle_type *type, void *to, cle_error *error)
{
    if (lua_isinteger(L, index)
            ? cle_store_integer(type, to, lua_tointeger(L, index))
            : lua_type(L, index) == LUA_TNUMBER && cle_store_real(type, to, lua_tonumber(L, index)))
        return true;
    bind_words range;
    cle_type_describe_range(type, range.text, sizeof range.text);
    return cle_fail(error, "expected %s (%s), got %s", type->name, range.text, bind_describe(L, index).text);
}

/* NOLINTBEGIN(misc-no-recursion) */
static bool store_list(lua_State *L, int index, const cle_type *type, size_t count, unsigned char *to,
                       cle_error *error)
{
    /* A table that holds just these components is taken whatever it means by #. */
    if (!lua_istable(L, index) || (lua_rawlen(L, index) != count && bind_list_length(L, index) != count))
        return cle_fail(error, "expected a table of %zu %s values, got %s", count, type->name,
                        bind_describe(L, index).text);
    for (size_t i = 0; i < count; i++) {
        lua_geti(L, index, (lua_Integer)i + 1);
        const bool stored = bind_store(L, lua_gettop(L), type, to + i * type->size, error);
        lua_pop(L, 1);
        if (!stored)
            return cle_fail_within(error, "component %zu", i + 1);
    }
    return true;
}

/* Stores the key and value on top of the stack. */
static bool store_field(lua_State *L, const cle_type *type, unsigned char *to, cle_error *error)
{
    if (lua_type(L, -2) != LUA_TSTRING)
        return cle_fail(error, "expected the fields of %s by name, got a list", type->name);
    const char *name = lua_tostring(L, -2);
    for (const cle_field *field = type->fields; field < type->fields + type->field_count; field++)
        if (strcmp(field->name, name) == 0) {
            const int value = lua_gettop(L);
            return (field->length
                        ? store_list(L, value, field->type, field->length, to + field->offset, error)
                        : bind_store(L, value, field->type, to + field->offset, error)) ||
                   cle_fail_within(error, "field '%s'", name);
        }
    bind_guess guess = {.wrong = name};
    for (size_t i = 0; i < type->field_count; i++)
        bind_offer(&guess, type->fields[i].name);
    return bind_fail_unknown(&guess, "field", error);
}

/* Fields that are left out stay zero, as in C. */
static bool store_struct(lua_State *L, int index, const cle_type *type, void *to, cle_error *error)
{
    if (!lua_istable(L, index))
        return cle_fail(error, "expected a table with the fields of %s, got %s", type->name,
                        bind_describe(L, index).text);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
        if (!store_field(L, type, to, error)) {
            lua_pop(L, 2);
            return false;
        }
    return true;
}

bool bind_store(lua_State *L, int index, const cle_type *type, void *to, cle_error *error)
{
    const bool is_scalar = type->family != CLE_STRUCT && type->lanes == 1;
    if (is_scalar && lua_type(L, index) != LUA_TUSERDATA)
        return store_scalar(L, index, type, to, error);
    index = lua_absindex(L, index);
    luaL_checkstack(L, STACK_PER_LEVEL, NULL);
    const bind_typed *value = bind_test(L, index, &bind_value_class);
    if (value && value->type != type)
        return cle_fail(error, "expected %s, got %s", type->name, value->type->name);
    if (value)
        return memcpy(to, value + 1, type->size);
    if (type->family == CLE_STRUCT)
        return store_struct(L, index, type, to, error);
    return is_scalar ? store_scalar(L, index, type, to, error)
                     : store_list(L, index, type->scalar, (size_t)type->lanes, to, error);
}

static void push_list(lua_State *L, const cle_type *type, size_t count, const unsigned char *from)
{
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        bind_push_element(L, type, from + i * type->size);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

static void push_struct(lua_State *L, const cle_type *type, const unsigned char *from)
{
    luaL_checkstack(L, STACK_PER_LEVEL, NULL);
    lua_createtable(L, 0, (int)type->field_count);
    for (const cle_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (field->length)
            push_list(L, field->type, field->length, from + field->offset);
        else
            bind_push_element(L, field->type, from + field->offset);
        lua_setfield(L, -2, field->name);
    }
}

void bind_push_element(lua_State *L, const cle_type *type, const void *from)
{
    if (type->family == CLE_STRUCT)
        push_struct(L, type, from);
    else if (type->lanes > 1)
        push_list(L, type->scalar, (size_t)type->lanes, from);
    else if (type->family == CLE_FLOATING)
        lua_pushnumber(L, cle_load_real(type, from));
    else
        lua_pushinteger(L, cle_load_integer(type, from));
}
/* NOLINTEND(misc-no-recursion) */

const void *bind_check_fill(lua_State *L, int index, const cle_type *type, bind_scratch *scratch)
{
    unsigned char *element = bind_room_for(L, type, scratch);
    const bool spreads = lua_type(L, index) == LUA_TNUMBER;
    cle_error error;
    if (!bind_store(L, index, spreads ? type->scalar : type, element, &error))
        bind_raise(L, &error);
    for (size_t lane = 1; spreads && lane < (size_t)type->lanes; lane++)
        memcpy(element + lane * type->scalar->size, element, type->scalar->size);
    return element;
}
