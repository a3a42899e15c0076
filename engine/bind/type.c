/* Types as scripts name them: built-in ones by name, and structs. */
#include "bind.h"

#include <string.h>

/* NumPy counts bits where OpenCL counts lanes. */
const char *bind_numpy_meaning(const char *name)
{
    static const char *const names[][2] = {{"int8", "char"},     {"uint8", "uchar"},   {"int16", "short"},
                                           {"uint16", "ushort"}, {"int32", "int"},     {"uint32", "uint"},
                                           {"int64", "long"},    {"uint64", "ulong"},  {"float16", "half"},
                                           {"float32", "float"}, {"float64", "double"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(names[i][0], name) == 0)
            return names[i][1];
    return NULL;
}

const cle_type *bind_check_type(lua_State *L, int index)
{
    const cle_type *type = bind_test(L, index, &bind_struct_class);
    if (type)
        return type;
    if (lua_type(L, index) != LUA_TSTRING)
        bind_fail_type(L, index, "type", "a type such as \"float\"");
    const char *name = bind_check_text(L, index, "type");
    type = cle_type_find(name);
    type = type ? type : bind_find_struct(L, name);
    if (type)
        return type;
    bind_guess guess = {.wrong = name, .nearest = bind_numpy_meaning(name)};
    for (size_t i = 0; cle_type_at(i); i++)
        bind_offer(&guess, cle_type_at(i)->name);
    bind_raise_unknown(L, &guess, "type");
}

void bind_push_type(lua_State *L, const cle_type *type)
{
    if (type->family == CLE_STRUCT)
        bind_push_struct(L, type);
    else
        lua_pushstring(L, type->name);
}

/* cl.sizeof(type) -> bytes */
int bind_sizeof(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)bind_check_type(L, 1)->size);
    return 1;
}
