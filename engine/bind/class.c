/* Objects as Lua sees them: their metatables, methods and properties, and closing. */
#include "bind.h"

#include <string.h>

/* Every function of ours is a closure over the first two. Metamethods have all four. */
enum { MARK = 1, CALL_NAME, METHODS, PROPERTIES };

/* Marks our closures, and is the key under which a metatable holds its class. */
static const char mark;

const bind_class *bind_class_of(lua_State *L, int index)
{
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index))
        return NULL;
    lua_rawgetp(L, -1, &mark);
    const bind_class *class = lua_touserdata(L, -1);
    lua_pop(L, 2);
    return class;
}

/* Every call pays for this, so the class is in the metatable's list too. Another library's list may hold
 * anything there, so it is only compared. */
void *bind_test(lua_State *L, int index, const bind_class *class)
{
    void *object = lua_touserdata(L, index);
    if (!object || !lua_getmetatable(L, index))
        return NULL;
    lua_rawgeti(L, -1, MARK);
    const bool matches = lua_touserdata(L, -1) == class;
    lua_pop(L, 2);
    return matches ? object : NULL;
}

const char *bind_article(const bind_class *class)
{
    return strchr("aeiou", class->name[0]) ? "an" : "a";
}

void *bind_check(lua_State *L, int index, const bind_class *class, const char *what)
{
    void *object = bind_test(L, index, class);
    if (!object)
        bind_fail(L, "%s: expected %s %s, got %s", what, bind_article(class), class->name,
                  bind_describe(L, index).text);
    return object;
}

void *bind_self(lua_State *L, const bind_class *class)
{
    void *object = bind_test(L, 1, class);
    if (!object)
        bind_fail(L, "expected %s %s before a colon, got %s; write ':' and not '.'", bind_article(class),
                  class->name, bind_describe(L, 1).text);
    return object;
}

void *bind_open_self(lua_State *L, const bind_class *class)
{
    cle_object *object = bind_self(L, class);
    if (!cle_is_open(object))
        bind_fail(L, "the %s is closed", class->name);
    return object;
}

const char *bind_call_name(lua_State *L)
{
    return lua_touserdata(L, lua_upvalueindex(MARK)) == &mark ? lua_tostring(L, lua_upvalueindex(CALL_NAME))
                                                              : NULL;
}

void *bind_new(lua_State *L, const bind_class *class, size_t extra)
{
    bind_make_room(L, 0);
    void *object = lua_newuserdatauv(L, class->size + extra, BIND_KEPT);
    memset(object, 0, class->size + extra);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, class) == LUA_TNIL) {
        bind_define(L, class);
        lua_pop(L, 2);
        lua_rawgetp(L, LUA_REGISTRYINDEX, class);
    }
    lua_setmetatable(L, -2);
    return object;
}

void *bind_new_beside(lua_State *L, const bind_class *class, int relative)
{
    void *object = bind_new(L, class, 0);
    if (lua_getiuservalue(L, relative, BIND_CONTEXT) == LUA_TNIL)
        lua_copy(L, relative, -1);
    lua_setiuservalue(L, -2, BIND_CONTEXT);
    return object;
}

void bind_keep(lua_State *L, int keeper, int kept)
{
    keeper = lua_absindex(L, keeper);
    lua_pushvalue(L, kept);
    lua_setiuservalue(L, keeper, BIND_KEPT);
}

int bind_get_context(lua_State *L)
{
    lua_getiuservalue(L, 1, BIND_CONTEXT);
    return 1;
}

static cle_object *check_closable(lua_State *L)
{
    const bind_class *class = bind_class_of(L, 1);
    if (!class || class->is_plain)
        bind_fail(L, "expected an object before a colon, got %s; write ':' and not '.'",
                  bind_describe(L, 1).text);
    return lua_touserdata(L, 1);
}

/* What the object kept goes too: a closed object never follows its pointers. */
static int release_object(lua_State *L)
{
    cle_close(check_closable(L));
    lua_pushnil(L);
    lua_setiuservalue(L, 1, BIND_KEPT);
    return 0;
}

static int close_object(lua_State *L)
{
    bind_call_watchers(L, 1, NULL);
    return release_object(L);
}

static int get_closed(lua_State *L)
{
    lua_pushboolean(L, !cle_is_open(check_closable(L)));
    return 1;
}

static int describe_object(lua_State *L)
{
    const bind_class *class = bind_class_of(L, 1);
    if (class && (class->is_plain || cle_is_open(lua_touserdata(L, 1))))
        return class->describe(L);
    lua_pushfstring(L, "closed %s", class ? class->name : "object");
    return 1;
}

static void offer_keys(lua_State *L, int table, bind_guess *guess)
{
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
        if (lua_type(L, -2) == LUA_TSTRING)
            bind_offer(guess, lua_tostring(L, -2));
}

/* A name that is near none of ours gives nil, since libraries probe objects for names of their own. */
int bind_index(lua_State *L)
{
    lua_settop(L, 2);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(METHODS)) != LUA_TNIL)
        return 1;
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(PROPERTIES)) == LUA_TFUNCTION)
        return lua_tocfunction(L, -1)(L);
    if (lua_type(L, 2) == LUA_TNUMBER && bind_test(L, 1, &bind_buffer_class))
        bind_fail(L, "device memory cannot be indexed; index the array that read() or map() returns");
    if (lua_type(L, 2) == LUA_TSTRING) {
        bind_guess guess = {.wrong = lua_tostring(L, 2)};
        offer_keys(L, lua_upvalueindex(METHODS), &guess);
        offer_keys(L, lua_upvalueindex(PROPERTIES), &guess);
        if (guess.nearest)
            bind_raise_unknown(L, &guess, "method or property");
    }
    return 1;
}

void bind_add_functions(lua_State *L, const char *prefix, const luaL_Reg *functions)
{
    for (; functions && functions->name; functions++) {
        lua_pushlightuserdata(L, (void *)&mark);
        lua_pushfstring(L, "%s%s", prefix, functions->name);
        lua_pushcclosure(L, functions->func, CALL_NAME);
        lua_setfield(L, -2, functions->name);
    }
}

/* The stack holds the methods, the properties and the metatable. */
static void add_metamethods(lua_State *L, const bind_class *class, const luaL_Reg *metamethods)
{
    if (!metamethods)
        return;
    lua_pushlightuserdata(L, (void *)&mark);
    lua_pushstring(L, class->name);
    lua_pushvalue(L, -5);
    lua_pushvalue(L, -5);
    luaL_setfuncs(L, metamethods, PROPERTIES);
}

void bind_define(lua_State *L, const bind_class *class)
{
    static const luaL_Reg closing_methods[] = {{"close", close_object}, {NULL, NULL}};
    static const luaL_Reg closing_properties[] = {{"closed", get_closed}, {NULL, NULL}};
    static const luaL_Reg closing_metamethods[] = {
        {"__close", close_object}, {"__gc", release_object}, {NULL, NULL}};
    static const luaL_Reg common_metamethods[] = {
        {"__index", bind_index}, {"__tostring", describe_object}, {NULL, NULL}};

    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, class) != LUA_TNIL) {
        lua_rawgeti(L, -1, METHODS);
        lua_remove(L, -2);
        return;
    }
    lua_pop(L, 1);

    const char *prefix = lua_pushfstring(L, "%s:", class->name);
    lua_newtable(L);
    bind_add_functions(L, prefix, class->is_plain ? NULL : closing_methods);
    bind_add_functions(L, prefix, class->methods);
    lua_remove(L, -2);

    lua_newtable(L);
    if (!class->is_plain)
        luaL_setfuncs(L, closing_properties, 0);
    if (class->properties)
        luaL_setfuncs(L, class->properties, 0);

    lua_createtable(L, METHODS, 0);
    add_metamethods(L, class, common_metamethods);
    add_metamethods(L, class, class->is_plain ? NULL : closing_metamethods);
    add_metamethods(L, class, class->metamethods);
    lua_pushlightuserdata(L, (void *)class);
    lua_rawsetp(L, -2, &mark);
    lua_pushlightuserdata(L, (void *)class);
    lua_rawseti(L, -2, MARK);
    lua_pushvalue(L, -3);
    lua_rawseti(L, -2, METHODS);
    lua_pushfstring(L, "clengine.%s", class->name);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__name");
    lua_setfield(L, -2, "__metatable");
    lua_rawsetp(L, LUA_REGISTRYINDEX, class);
    lua_pop(L, 1);
}
