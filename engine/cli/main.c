/* The clengine executable. Its command line is handled in lua/commands/clengine/main.lua. */
#include "cache.h"
#include "signals.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

/* process.leave(status, close), safe while the device is busy. */
static int leave(lua_State *L)
{
    cli_exit(lua_toboolean(L, 2) ? L : NULL, (int)lua_tointeger(L, 1));
}

static int is_terminating(lua_State *L)
{
    lua_pushboolean(L, cli_is_terminating());
    return 1;
}

static void warn(const char *message)
{
    fprintf(stderr, "clengine: warning: %s\n", message);
}

static int run(lua_State *L)
{
    char **words = lua_touserdata(L, 1);
    cli_catch_interrupts(L);
    cli_report_closed_output();
    cli_report_full_cache();
    luaL_openlibs(L);
    cli_follow_coroutines(L);
    cli_interrupt_lines(L);
    clengine_preload(L);
    bind_engine(L)->warn = warn;

    lua_getglobal(L, "require");
    lua_pushliteral(L, "clengine.main");
    lua_call(L, 1, 1);
    lua_newtable(L);
    for (int i = 0; words[i]; i++) {
        lua_pushstring(L, words[i]);
        lua_rawseti(L, -2, i);
    }
    static const luaL_Reg process[] = {{"leave", leave}, {"is_terminating", is_terminating}, {NULL, NULL}};
    luaL_newlib(L, process);
    lua_call(L, 2, 1);
    return 1;
}

/* NVIDIA's container runtime brings the driver's library without the file that names it to the loader. */
static void default_to_nvidia(void)
{
    glob_t files;
    if (glob("/etc/OpenCL/vendors/*.icd", 0, NULL, &files) == GLOB_NOMATCH && !getenv("OPENCL_VENDOR_PATH"))
        setenv("OCL_ICD_VENDORS", "libnvidia-opencl.so.1", false);
    globfree(&files);
}

int main(int count, char **words)
{
    (void)count;
    default_to_nvidia();
    lua_State *L = luaL_newstate();
    if (!L) {
        fputs("clengine: not enough memory\n", stderr);
        return EXIT_FAILURE;
    }
    lua_pushcfunction(L, run);
    lua_pushlightuserdata(L, words);
    if (lua_pcall(L, 1, 1, 0) == LUA_OK)
        cli_exit(L, (int)lua_tointeger(L, -1));
    fprintf(stderr, "clengine: %s\n", lua_tostring(L, -1));
    cli_exit(L, bind_engine(L)->skips_waits ? CLI_INTERRUPTED : EXIT_FAILURE);
}
