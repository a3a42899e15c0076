/* lua-mpi's library "buffer": bytes that stand for C's pointers. Each wraps an array, so that it can be
 * pinned. */
#include "module.h"

#include <limits.h>
#include <string.h>

enum { TYPE_INT = 1, TYPE_CHAR, TYPE_FLOAT, TYPE_DOUBLE };

static const struct {
    const char *name;
    size_t size;
} types[] = {[TYPE_INT] = {"int", sizeof(int)},
             [TYPE_CHAR] = {"char", sizeof(char)},
             [TYPE_FLOAT] = {"float", sizeof(float)},
             [TYPE_DOUBLE] = {"double", sizeof(double)}};

/* No script can reach the array, but the collector may close it before a finalizer uses the buffer. */
static clengine_array check_buffer(lua_State *L)
{
    module_check(L, 1, MODULE_BUFFER, "buffer");
    lua_getiuservalue(L, 1, 1);
    const clengine_array array = module_check_array(L, -1, CLENGINE_READ_WRITE);
    lua_pop(L, 1);
    return array;
}

static int check_type(lua_State *L, int index)
{
    const lua_Integer type = lua_tointeger(L, index);
    if (type < TYPE_INT || type > TYPE_DOUBLE)
        module_fail_type(L, index, "type", "buffer.int, buffer.char, buffer.float or buffer.double");
    return (int)type;
}

static void *check_element(lua_State *L, int type, int index)
{
    const clengine_array array = check_buffer(L);
    const lua_Integer position = module_check_integer(L, index, "index", LUA_MININTEGER, LUA_MAXINTEGER);
    const size_t count = array.count / types[type].size;
    if (position < 0 || (size_t)position >= count)
        module_fail(L, "index %lld is out of range: the buffer holds %zu of %s, from index 0",
                    (long long)position, count, types[type].name);
    return (char *)array.data + (size_t)position * types[type].size;
}

static int push_element(lua_State *L, int type, const void *element)
{
    if (type == TYPE_INT || type == TYPE_CHAR)
        lua_pushinteger(L, type == TYPE_INT ? *(const int *)element : *(const signed char *)element);
    else
        lua_pushnumber(L, type == TYPE_FLOAT ? *(const float *)element : *(const double *)element);
    return 1;
}

/* As in C, an integer type drops a fraction. */
static int store_element(lua_State *L, int type, void *element, int index)
{
    if (!lua_isnumber(L, index))
        module_fail_type(L, index, "value", "a number");
    const double value = lua_tonumber(L, index);
    if (type == TYPE_DOUBLE)
        *(double *)element = value;
    else if (type == TYPE_FLOAT)
        *(float *)element = (float)value;
    else if (type == TYPE_INT && value >= INT_MIN && value <= INT_MAX)
        *(int *)element = (int)value;
    else if (type == TYPE_CHAR && value >= SCHAR_MIN && value <= UCHAR_MAX)
        *(unsigned char *)element = (unsigned char)(int)value;
    else
        module_fail(L, "%s cannot hold %.14g", types[type].name, value);
    return 0;
}

static int new_buffer(lua_State *L)
{
    lua_settop(L, 1);
    if (lua_type(L, 1) == LUA_TSTRING)
        module_accept_string(L, 1);
    else if (lua_type(L, 1) == LUA_TNUMBER)
        clengine_new_array(L, "uchar", (size_t)module_check_integer(L, 1, "size", 0, LUA_MAXINTEGER));
    else
        module_fail_type(L, 1, "contents", "a number of bytes or a string");
    module_new(L, MODULE_BUFFER, 1);
    lua_pushvalue(L, -2);
    lua_setiuservalue(L, -2, 1);
    return 1;
}

static int size_of(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)types[check_type(L, 1)].size);
    return 1;
}

static int get_typed(lua_State *L)
{
    const int type = check_type(L, 2);
    return push_element(L, type, check_element(L, type, 3));
}

static int set_typed(lua_State *L)
{
    const int type = check_type(L, 2);
    return store_element(L, type, check_element(L, type, 3), 4);
}

static int get_byte(lua_State *L)
{
    const clengine_array array = check_buffer(L);
    int is_whole = 0;
    const lua_Unsigned position = (lua_Unsigned)lua_tointegerx(L, 2, &is_whole);
    return is_whole && position < array.count ? push_element(L, TYPE_CHAR, (char *)array.data + position) : 0;
}

static int set_byte(lua_State *L)
{
    return store_element(L, TYPE_CHAR, check_element(L, TYPE_CHAR, 2), 3);
}

static int length(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)check_buffer(L).count);
    return 1;
}

static int contents(lua_State *L)
{
    const clengine_array array = check_buffer(L);
    lua_pushlstring(L, array.data, array.count);
    return 1;
}

void module_push_buffer_library(lua_State *L)
{
    static const luaL_Reg metamethods[] = {{"__index", get_byte},
                                           {"__newindex", set_byte},
                                           {"__len", length},
                                           {"__tostring", contents},
                                           {NULL, NULL}};
    static const luaL_Reg functions[] = {{"new_buffer", new_buffer},
                                         {"sizeof", size_of},
                                         {"get_typed", get_typed},
                                         {"set_typed", set_typed},
                                         {NULL, NULL}};
    module_define(L, MODULE_BUFFER, metamethods);
    lua_newtable(L);
    module_add_functions(L, "buffer.", functions);
    for (int type = TYPE_INT; type <= TYPE_DOUBLE; type++) {
        lua_pushinteger(L, type);
        lua_setfield(L, -2, types[type].name);
    }
}
