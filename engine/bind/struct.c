/* Struct types that scripts declare. */
#include "bind.h"
#include "list.h"

#include <string.h>

enum { MAX_FIELDS = 1024, MAX_DEPTH = 16, MAX_STRUCT_BYTES = 1 << 24 };

/* Arrays point to their type, so a struct lasts as long as the state. This table of the registry has
 * each one under its address and its signature, and the last declared of each name under that name. */
static const char structs_key[] = "clengine.structs";

const cle_type *bind_find_struct(lua_State *L, const char *name)
{
    luaL_getsubtable(L, LUA_REGISTRYINDEX, structs_key);
    lua_getfield(L, -1, name);
    const cle_type *type = lua_touserdata(L, -1);
    lua_pop(L, 2);
    return type;
}

void bind_push_struct(lua_State *L, const cle_type *type)
{
    luaL_getsubtable(L, LUA_REGISTRYINDEX, structs_key);
    lua_rawgetp(L, -1, type);
    lua_remove(L, -2);
}

/* Pushes a string that only equal declarations share. No name has its zero bytes. */
static void push_signature(lua_State *L, const cle_type *type)
{
    luaL_Buffer signature;
    luaL_buffinit(L, &signature);
    luaL_addlstring(&signature, type->name, strlen(type->name) + 1);
    for (const cle_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const uintptr_t shape[] = {(uintptr_t)field->type, field->length};
        luaL_addlstring(&signature, field->name, strlen(field->name) + 1);
        luaL_addlstring(&signature, (const char *)shape, sizeof shape);
    }
    luaL_pushresult(&signature);
}

/* Registers the struct at `index`, or puts an equal one in its place, so that a script that is run again
 * gets the type that its arrays already have. */
static void declare(lua_State *L, int index)
{
    luaL_getsubtable(L, LUA_REGISTRYINDEX, structs_key);
    const int structs = lua_gettop(L);
    push_signature(L, lua_touserdata(L, index));
    lua_pushvalue(L, -1);
    if (lua_rawget(L, structs) != LUA_TNIL)
        lua_copy(L, -1, index);
    lua_pop(L, 1);
    const cle_type *type = lua_touserdata(L, index);
    lua_pushvalue(L, index);
    lua_rawsetp(L, structs, type);
    lua_pushvalue(L, index);
    lua_rawset(L, structs);
    lua_pushvalue(L, index);
    lua_setfield(L, structs, type->name);
}

/* Pops a name into the table at `names`, which keeps its text alive. */
static const char *keep_name(lua_State *L, int names, const char *what)
{
    const char *name = bind_check_text(L, -1, what);
    lua_rawseti(L, names, (lua_Integer)lua_rawlen(L, names) + 1);
    return name;
}

static void read_field(lua_State *L, int names, cle_field *field)
{
    const int entry = lua_gettop(L);
    if (!lua_istable(L, entry))
        bind_fail_type(L, entry, "field", "{ name, type } or { name, type, length }");
    lua_geti(L, entry, 1);
    field->name = keep_name(L, names, "field name");
    lua_geti(L, entry, 2);
    field->type = bind_check_type(L, -1);
    if (bind_list_length(L, entry) > 2 && lua_geti(L, entry, 3) != LUA_TNIL) {
        field->length = bind_check_size(L, -1, "length");
        if (field->length < 1 || field->length > MAX_STRUCT_BYTES)
            bind_fail(L, "field '%s': expected a length from 1 to %d, got %zu", field->name, MAX_STRUCT_BYTES,
                      field->length);
    }
    lua_settop(L, entry - 1);
}

/* native.struct(name, { { field, type[, length] }, ... }) -> struct */
int bind_new_struct(lua_State *L)
{
    enum { NAME = 1, FIELDS, STRUCT, NAMES };
    lua_settop(L, FIELDS);
    const size_t count = lua_istable(L, FIELDS) ? bind_list_length(L, FIELDS) : 0;
    if (count < 1 || count > MAX_FIELDS)
        bind_fail_type(L, FIELDS, "fields", "a list of 1 to 1024 such as { { \"mass\", \"float\" } }");
    cle_type *type = bind_new(L, &bind_struct_class, count * sizeof(cle_field));
    cle_field *fields = (cle_field *)(type + 1);
    lua_newtable(L);
    bind_keep(L, STRUCT, NAMES);
    lua_pushvalue(L, NAME);
    const char *name = keep_name(L, NAMES, "name");
    if (cle_type_find(name))
        bind_fail(L, "%s is a built-in type", name);
    for (size_t i = 0; i < count; i++) {
        lua_geti(L, FIELDS, (lua_Integer)i + 1);
        read_field(L, NAMES, &fields[i]);
    }
    cle_type_lay_out(type, name, fields, count);
    if (type->depth > MAX_DEPTH || type->size > MAX_STRUCT_BYTES)
        bind_fail(L, "%s takes %zu bytes and nests %d deep; the limits are %d and %d", name, type->size,
                  type->depth, MAX_STRUCT_BYTES, MAX_DEPTH);
    declare(L, STRUCT);
    lua_settop(L, STRUCT);
    return 1;
}

static const cle_type *self(lua_State *L)
{
    return bind_self(L, &bind_struct_class);
}

static int get_name(lua_State *L)
{
    lua_pushstring(L, self(L)->name);
    return 1;
}

static int get_alignment(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)self(L)->alignment);
    return 1;
}

static int get_fields(lua_State *L)
{
    const cle_type *type = self(L);
    lua_newtable(L);
    for (size_t i = 0; i < type->field_count; i++) {
        const cle_field *field = &type->fields[i];
        lua_newtable(L);
        lua_pushstring(L, field->name);
        lua_setfield(L, -2, "name");
        bind_push_type(L, field->type);
        lua_setfield(L, -2, "type");
        lua_pushinteger(L, (lua_Integer)field->offset);
        lua_setfield(L, -2, "offset");
        if (field->length) {
            lua_pushinteger(L, (lua_Integer)field->length);
            lua_setfield(L, -2, "length");
        }
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

const bind_class bind_struct_class = {
    .name = "struct",
    .size = sizeof(cle_type),
    .is_plain = true,
    .describe = get_name,
    .properties = (const luaL_Reg[]){{"name", get_name},
                                     {"size", bind_sizeof},
                                     {"alignment", get_alignment},
                                     {"fields", get_fields},
                                     {NULL, NULL}},
    .metamethods = (const luaL_Reg[]){{"__call", bind_new_value}, {NULL, NULL}},
};
