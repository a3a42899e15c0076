/* Types as scripts name them: built-in ones by name, and structs. */
#include "bind.h"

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
    bind_guess guess = {.wrong = name};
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
