/* Ctrl-C and SIGTERM in the executable: a Lua error at once, and the end of the process if that cannot be
 * raised in time. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include "bind/bind.h"

enum { CLI_INTERRUPTED = 130, CLI_TERMINATED = 143 };

void cli_catch_interrupts(lua_State *L);
bool cli_is_terminating(void);

/* A write to standard output whose reader has gone then ends the process with one line, not in silence. */
void cli_report_closed_output(void);
void cli_note_running(lua_State *L);

/* Has the coroutine library call cli_note_running. */
void cli_follow_coroutines(lua_State *L);

/* Has io.lines and file:lines raise the interruption when Ctrl-C ends a read. */
void cli_interrupt_lines(lua_State *L);

/* Raises the caught error that is on the stack, with the caller's position. */
int cli_raise_again(lua_State *L);

/* Ends the process, after closing the state unless it is NULL. Only a clean end waits for the device.
 * After SIGTERM, the status is always CLI_TERMINATED. */
_Noreturn void cli_exit(lua_State *L, int status);

#endif
