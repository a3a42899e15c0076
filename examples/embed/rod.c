/* A simulation in C whose step is a Lua script: heat spreads along a rod.
 * Edit the script while it runs. A version that fails or takes too long is reported, and the last good one
 * goes on. Usage: rod SCRIPT [STEPS [SECONDS_FOR_EACH]], where 0 seconds is no limit. */
#include <clengine.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CELLS = 64, GOOD_STEP = 1 };

static clengine_watcher *watcher;
static unsigned seconds_allowed = 20;

static void give_up(int number)
{
    (void)number;
    clengine_interrupt(watcher); /* NOLINT(bugprone-signal-handler): it only sets a flag */
}

static bool call_in_time(lua_State *L, int arguments, int results)
{
    signal(SIGALRM, give_up);
    alarm(seconds_allowed);
    const int status = lua_pcall(L, arguments, results, 0);
    alarm(0);
    return status == LUA_OK;
}

/* Calls the function on top of the stack, and pops it. The script works on our memory, not on a copy. */
static bool call_step(lua_State *L, float *temperature)
{
    float before[CELLS];
    memcpy(before, temperature, sizeof before);
    clengine_loan *loan = clengine_lend(L, "float", temperature, CELLS, CLENGINE_READ_WRITE);
    const bool done = loan && call_in_time(L, 1, 0);
    clengine_take_back(L, loan);
    if (!done)
        memcpy(temperature, before, sizeof before);
    return done;
}

/* Pushes the function that the script returns, or a message. */
static bool load_step(lua_State *L, const char *path)
{
    return luaL_loadfile(L, path) == LUA_OK && call_in_time(L, 0, 1);
}

/* Tries the script as it is now, and else the last version that worked. */
static bool step(lua_State *L, const char *path, float *temperature)
{
    if (load_step(L, path)) {
        lua_pushvalue(L, -1);
        if (call_step(L, temperature)) {
            lua_replace(L, GOOD_STEP);
            return true;
        }
    }
    fprintf(stderr, "rod: %s\n", luaL_tolstring(L, -1, NULL));
    lua_settop(L, GOOD_STEP);
    lua_pushvalue(L, GOOD_STEP);
    return call_step(L, temperature);
}

int main(int count, char **words)
{
    lua_State *L = count > 1 ? luaL_newstate() : NULL;
    if (!L) {
        fputs("Usage: rod SCRIPT [STEPS [SECONDS_FOR_EACH]]\n", stderr);
        return 2;
    }
    luaL_openlibs(L);
    clengine_preload(L);
    watcher = clengine_watch(L);
    lua_settop(L, GOOD_STEP);

    float temperature[CELLS] = {[CELLS / 2] = 256};
    const long steps = count > 2 ? strtol(words[2], NULL, 10) : 10;
    seconds_allowed = count > 3 ? (unsigned)strtoul(words[3], NULL, 10) : seconds_allowed;
    bool well = true;
    for (long done = 1; done <= steps && (well = step(L, words[1], temperature)); done++)
        printf("step %ld: %g in the middle\n", done, temperature[CELLS / 2]);
    lua_close(L);
    return well ? EXIT_SUCCESS : EXIT_FAILURE;
}
