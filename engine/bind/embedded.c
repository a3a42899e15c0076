/* Makes the engine's own files available, whatever the current folder. */
#include "embedded.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static const char preloaded_key;

static void push_from_disk(lua_State *L, const char *folder, const char *path)
{
    const int top = lua_gettop(L);
    luaL_requiref(L, LUA_IOLIBNAME, luaopen_io, false);
    lua_getfield(L, -1, "lines");
    lua_pushfstring(L, "%s/%s", folder, path);
    lua_pushliteral(L, "a");
    lua_call(L, 2, 4);
    lua_toclose(L, -1);
    lua_pushvalue(L, -4);
    lua_call(L, 0, 1);
    lua_replace(L, top + 1);
    lua_settop(L, top + 1);
}

static bool push_file(lua_State *L, const char *path)
{
    const bind_embedded_file *file = bind_embedded_files;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    const char *checkout = getenv("CLENGINE_SOURCE_DIR");
    if (file->path && checkout && *checkout)
        push_from_disk(L, checkout, path);
    else if (file->path)
        lua_pushlstring(L, file->start, (size_t)(file->end - file->start));
    return file->path;
}

int bind_embedded(lua_State *L)
{
    if (!lua_isnoneornil(L, 1)) {
        if (!push_file(L, bind_check_text(L, 1, "path")))
            lua_pushnil(L);
        return 1;
    }
    lua_newtable(L);
    for (lua_Integer i = 0; bind_embedded_files[i].path; i++) {
        lua_pushstring(L, bind_embedded_files[i].path);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

int bind_open_embedded(lua_State *L, const char *path)
{
    clengine_preload(L);
    push_file(L, path);
    size_t size = 0;
    const char *source = lua_tolstring(L, -1, &size);
    /* A file's chunk name starts with '@', so no script in a folder named clengine passes for one of ours. */
    const char *name = lua_pushfstring(L, "=%s", strstr(path, "clengine/"));
    if (luaL_loadbufferx(L, source, size, name, "t") != LUA_OK)
        return lua_error(L);
    lua_call(L, 0, 1);
    return 1;
}

int bind_refuse_module(lua_State *L)
{
    return luaL_error(
        L,
        "module '%s' is not in libclengine-engine, which has the engine alone; link libclengine "
        "(clengine::clengine in CMake)",
        luaL_checkstring(L, 1));
}

static void search_first(lua_State *L, int package, const char *field, const char *templates)
{
    if (lua_getfield(L, package, field) == LUA_TSTRING) {
        lua_pushfstring(L, "%s%s", templates, lua_tostring(L, -1));
        lua_setfield(L, package, field);
    }
}

/* Native modules, and a bundle's Lua libraries, lie at a fixed place beside the product, so an installed tree
 * can be moved. The modules call back into it, which needs its symbols to be global even if `require` loaded
 * it. */
static void reach_native_modules(lua_State *L)
{
    Dl_info symbol;
    struct link_map *product = NULL;
    char path[PATH_MAX];
    if (!dladdr1(&preloaded_key, &symbol, (void **)&product, RTLD_DL_LINKMAP))
        return;
    if (*product->l_name)
        dlopen(product->l_name, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
    if (!realpath(*product->l_name ? product->l_name : "/proc/self/exe", path))
        return;
    *strrchr(path, '/') = '\0';

    const int top = lua_gettop(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(L, -1, LUA_LOADLIBNAME) == LUA_TTABLE) {
        const char *folder = lua_pushfstring(L, "%s/%s", path, bind_module_folder);
        search_first(L, top + 2, "cpath", lua_pushfstring(L, "%s/?.so;", folder));
        search_first(L, top + 2, "path", lua_pushfstring(L, "%s/?.lua;%s/?/init.lua;", folder, folder));
    }
    lua_settop(L, top);
}

void clengine_preload(lua_State *L)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    const bool is_done = lua_rawgetp(L, LUA_REGISTRYINDEX, &preloaded_key) != LUA_TNIL;
    lua_pop(L, 1);
    if (is_done)
        return;
    bind_engine(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    luaL_setfuncs(L, bind_embedded_modules, 0);
    lua_pushcfunction(L, bind_open_native);
    lua_setfield(L, -2, "clengine.native");
    reach_native_modules(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &preloaded_key);
}
