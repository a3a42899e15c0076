/* Lets a rank end in order when it is told to end. mpirun answers Ctrl-C with SIGTERM, and a second later
 * with SIGKILL; other launchers pass SIGINT on. */
#include "module.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_bool was_signalled;

static void note_signal(int number)
{
    (void)number;
    was_signalled = true;
}

static int is_due(lua_State *L)
{
    lua_pushboolean(L, was_signalled);
    return 1;
}

/* () -> a function that tells whether the end is due. The same signal a second time ends the process. */
int module_defer_termination(lua_State *L)
{
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    lua_pushcfunction(L, is_due);
    return 1;
}
