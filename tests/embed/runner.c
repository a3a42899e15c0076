/* A host that runs the script that it is given. */
#include <clengine.h>

#include <stdio.h>

int main(int count, char **words)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    clengine_preload(L);
    const bool failed = count != 2 || luaL_dofile(L, words[1]);
    if (failed)
        fprintf(stderr, "%s\n", count == 2 ? lua_tostring(L, -1) : "usage: runner SCRIPT");
    lua_close(L);
    return failed;
}
