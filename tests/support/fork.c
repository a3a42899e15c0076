/* The Lua module "fork", a function. It returns nil in the child, and in the parent the child's status. */
#include <lua.h>
#include <sys/wait.h>
#include <unistd.h>

static int fork_and_wait(lua_State *L)
{
    const pid_t child = fork();
    int status = -1;
    if (child == 0)
        return 0;
    waitpid(child, &status, 0);
    lua_pushinteger(L, status);
    return 1;
}

int luaopen_fork(lua_State *L)
{
    lua_pushcfunction(L, fork_and_wait);
    return 1;
}
