/* Checks plain arguments and tables of options. Unlike luaL_check*, none turns a string into a number. */
#include "bind.h"
#include "list.h"

#include "core/wait.h"

#include <string.h>

static const char *const access_names[] = {"read", "write", "read_write", NULL};

static size_t check_at_least(lua_State *L, int index, const char *what, lua_Integer least,
                             const char *expected)
{
    int is_whole = 0;
    const lua_Integer value = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &is_whole) : 0;
    if (!is_whole || value < least)
        bind_fail_type(L, index, what, expected);
    return (size_t)value;
}

size_t bind_check_size(lua_State *L, int index, const char *what)
{
    return check_at_least(L, index, what, 0, "a whole number, 0 or more");
}

size_t bind_check_position(lua_State *L, int index, const char *what)
{
    return check_at_least(L, index, what, 1, "a position, counted from 1") - 1;
}

const char *bind_check_text(lua_State *L, int index, const char *what)
{
    if (lua_type(L, index) != LUA_TSTRING)
        bind_fail_type(L, index, what, "a string");
    const char *text = lua_tostring(L, index);
    if (strlen(text) != lua_rawlen(L, index))
        bind_fail(L, "%s: expected text, got a string with a zero byte", what);
    return text;
}

int bind_check_choice(lua_State *L, int index, const char *what, const char *const *names)
{
    const char *given = bind_check_text(L, index, what);
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], given) == 0)
            return i;
    bind_guess guess = {.wrong = given};
    for (int i = 0; names[i]; i++)
        bind_offer(&guess, names[i]);
    bind_raise_unknown(L, &guess, what);
}

double bind_check_timeout(lua_State *L, int index)
{
    if (lua_isnoneornil(L, index))
        return CLE_FOREVER;
    if (lua_type(L, index) != LUA_TNUMBER || !(lua_tonumber(L, index) >= 0))
        bind_fail_type(L, index, "timeout", "seconds, 0 or more");
    return lua_tonumber(L, index);
}

cl_uint bind_check_extent(lua_State *L, int index, const char *what, size_t extent[3])
{
    if (lua_type(L, index) == LUA_TNUMBER) {
        extent[0] = bind_check_size(L, index, what);
        return 1;
    }
    const size_t count = lua_istable(L, index) ? bind_list_length(L, index) : 0;
    if (count < 1 || count > 3)
        bind_fail_type(L, index, what, "one to three sizes");
    for (size_t axis = 0; axis < count; axis++) {
        lua_geti(L, index, (lua_Integer)axis + 1);
        extent[axis] = bind_check_size(L, -1, what);
        lua_pop(L, 1);
    }
    return (cl_uint)count;
}

void bind_push_extent(lua_State *L, const size_t *extent, size_t count)
{
    lua_createtable(L, (int)count, 0);
    for (size_t axis = 0; axis < count; axis++) {
        lua_pushinteger(L, (lua_Integer)extent[axis]);
        lua_rawseti(L, -2, (lua_Integer)axis + 1);
    }
}

/* For a table of length 0. A proxy's own keys are not elements. */
bool bind_is_empty(lua_State *L, int table)
{
    if (luaL_getmetafield(L, table, "__len") != LUA_TNIL) {
        lua_pop(L, 1);
        return true;
    }
    lua_pushnil(L);
    if (!lua_next(L, table))
        return true;
    lua_pop(L, 2);
    return false;
}

/* Making the argument exist keeps later pushes from being taken for it. */
void bind_check_options(lua_State *L, int index, const char *const *names)
{
    if (lua_gettop(L) < index)
        lua_settop(L, index);
    if (lua_isnil(L, index))
        return;
    if (!lua_istable(L, index))
        bind_fail(L, "expected a table of options such as { %s = ... }, got %s", names[0],
                  bind_describe(L, index).text);
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING)
            bind_fail(L, "expected named options such as { %s = ... }, got a list", names[0]);
        bind_check_choice(L, -2, "option", names);
    }
}

int bind_option(lua_State *L, int options, const char *name)
{
    if (!options || !lua_istable(L, options))
        return 0;
    lua_pushstring(L, name);
    if (lua_rawget(L, options) != LUA_TNIL)
        return lua_gettop(L);
    lua_pop(L, 1);
    return 0;
}

size_t bind_option_size(lua_State *L, int options, const char *name, size_t otherwise)
{
    const int index = bind_option(L, options, name);
    return index ? bind_check_size(L, index, name) : otherwise;
}

size_t bind_option_position(lua_State *L, int options, const char *name)
{
    const int index = bind_option(L, options, name);
    return index ? bind_check_position(L, index, name) : 0;
}

bool bind_option_flag(lua_State *L, int options, const char *name, bool otherwise)
{
    const int index = bind_option(L, options, name);
    if (index && !lua_isboolean(L, index))
        bind_fail_type(L, index, name, "true or false");
    return index ? lua_toboolean(L, index) : otherwise;
}

int bind_option_choice(lua_State *L, int options, const char *name, const char *const *names, int otherwise)
{
    const int index = bind_option(L, options, name);
    return index ? bind_check_choice(L, index, name, names) : otherwise;
}

cl_uint bind_option_extent(lua_State *L, int options, const char *name, size_t extent[3])
{
    const int index = bind_option(L, options, name);
    return index ? bind_check_extent(L, index, name, extent) : 0;
}

cle_access bind_option_access(lua_State *L, int options)
{
    return CLE_READ + bind_option_choice(L, options, "access", access_names, CLE_READ_WRITE - CLE_READ);
}

const char *bind_access_name(cle_access access)
{
    return access_names[access - CLE_READ];
}
