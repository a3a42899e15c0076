/* A Lua module that can fail any one of its state's allocations. */
#include <lauxlib.h>

static lua_Alloc allocate;
static lua_Integer to_failure;
static int refusals_left;

/* Lua collects and asks again before it gives up, so a failure is two refusals. */
static void *allocate_or_refuse(void *context, void *block, size_t old_size, size_t size)
{
    const int grows = size > (block ? old_size : 0);
    if (grows && to_failure > 0 && --to_failure == 0)
        refusals_left = 2;
    if (!grows || refusals_left == 0)
        return allocate(context, block, old_size, size);
    refusals_left--;
    return NULL;
}

/* fail_after(n) makes the nth allocation from now fail, or none for 0. It returns how many were still to go.
 */
static int fail_after(lua_State *L)
{
    const lua_Integer count = luaL_checkinteger(L, 1);
    void *context = NULL;
    const lua_Alloc current = lua_getallocf(L, &context);
    allocate = allocate ? allocate : current;
    lua_pushinteger(L, to_failure);
    to_failure = count;
    refusals_left = 0;
    lua_setallocf(L, count ? allocate_or_refuse : allocate, context);
    return 1;
}

int luaopen_allocator(lua_State *L)
{
    lua_pushcfunction(L, fail_after);
    return 1;
}
