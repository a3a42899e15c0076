/* Kernel arguments that carry their own type. */
#include "bind.h"

#include "core/memory.h"
#include "core/show.h"

/* cl.value(type, value) -> a kernel argument of exactly that type */
int bind_new_value(lua_State *L)
{
    lua_settop(L, 2);
    const cle_type *type = bind_check_type(L, 1);
    bind_typed *value = bind_new(L, &bind_value_class, type->size);
    *value = (bind_typed){type, type->size};
    cle_error error;
    if (!bind_store(L, 2, type, value + 1, &error))
        bind_raise(L, &error);
    return 1;
}

/* cl.local_memory(type, count) -> a kernel argument for a local pointer */
int bind_new_local(lua_State *L)
{
    bind_typed wanted = {.type = bind_check_type(L, 1)};
    cle_error error;
    if (!cle_size_of(wanted.type, bind_check_size(L, 2, "count"), &wanted.bytes, &error))
        bind_raise(L, &error);
    *(bind_typed *)bind_new(L, &bind_local_class, 0) = wanted;
    return 1;
}

static int describe_value(lua_State *L)
{
    const bind_typed *value = bind_self(L, &bind_value_class);
    lua_pushfstring(L, "%s value %s", value->type->name, cle_show_element(value->type, value + 1).text);
    return 1;
}

static int get_type(lua_State *L)
{
    const bind_typed *value = bind_self(L, &bind_value_class);
    bind_push_type(L, value->type);
    return 1;
}

static int describe_local(lua_State *L)
{
    const bind_typed *memory = bind_self(L, &bind_local_class);
    lua_pushfstring(L, "local memory of %I %s", (lua_Integer)(memory->bytes / memory->type->size),
                    memory->type->name);
    return 1;
}

const bind_class bind_value_class = {
    .name = "value",
    .size = sizeof(bind_typed),
    .is_plain = true,
    .describe = describe_value,
    .properties = (const luaL_Reg[]){{"type", get_type}, {NULL, NULL}},
};
const bind_class bind_local_class = {
    .name = "local_memory", .size = sizeof(bind_typed), .is_plain = true, .describe = describe_local};
