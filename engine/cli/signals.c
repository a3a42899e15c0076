#include "signals.h"

#include "core/driver.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { NOT_LEAVING = -1, NANOSECONDS_TO_RAISE = 600000000, NANOSECONDS_TO_CLOSE = 300000000 };
/* A script may catch the error and go on, but SIGTERM must end it. */
enum { SECONDS_TO_SAVE = 10 };

static struct {
    lua_State *L;
    lua_State *volatile running; /* L or one of its coroutines */
    cle_engine *engine;
    pthread_t main_thread;
    timer_t deadline;
    timer_t last_deadline;
    volatile sig_atomic_t was_interrupted;
    volatile sig_atomic_t was_terminated;
    volatile sig_atomic_t leaving_with;
} watch = {.leaving_with = NOT_LEAVING};

static void set_deadline(long nanoseconds)
{
    timer_settime(watch.deadline, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds}, NULL);
}

static _Noreturn void leave_now(int status)
{
    _exit(watch.was_terminated ? CLI_TERMINATED : status);
}

/* NOLINTBEGIN(bugprone-signal-handler): Lua promises that lua_sethook is safe here. */
static void on_interrupt(int number)
{
    if (!pthread_equal(pthread_self(), watch.main_thread)) {
        pthread_kill(watch.main_thread, number);
        return;
    }
    if (number == SIGTERM) {
        /* `timeout` signals the process and then its group; the repeat must not cut the saving short. */
        if (watch.was_terminated)
            return;
        watch.was_terminated = true;
        timer_settime(watch.last_deadline, 0, &(struct itimerspec){.it_value.tv_sec = SECONDS_TO_SAVE}, NULL);
    }
    if (watch.leaving_with != NOT_LEAVING)
        leave_now(CLI_INTERRUPTED);
    watch.was_interrupted = true;
    if (!atomic_exchange(&watch.engine->interrupt_requested, true))
        set_deadline(NANOSECONDS_TO_RAISE);
    lua_sethook(watch.L, bind_deliver_interrupt, BIND_SIGNAL_HOOK, 1);
    lua_sethook(watch.running, bind_deliver_interrupt, BIND_SIGNAL_HOOK, 1);
}
/* NOLINTEND(bugprone-signal-handler) */

void cli_note_running(lua_State *L)
{
    watch.running = L;
    if (watch.leaving_with == NOT_LEAVING && watch.engine->interrupt_requested)
        lua_sethook(L, bind_deliver_interrupt, BIND_SIGNAL_HOOK, 1);
}

/* A hook cannot reach into a long C call. */
static void on_deadline(int number)
{
    if (watch.leaving_with != NOT_LEAVING)
        leave_now(watch.leaving_with);
    if (watch.engine->interrupt_requested || number != SIGRTMIN)
        leave_now(CLI_INTERRUPTED);
}

static void create_deadline(int number, timer_t *timer)
{
    sigaction(number, &(struct sigaction){.sa_handler = on_deadline, .sa_flags = SA_RESTART}, NULL);
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number},
                 timer);
}

void cli_catch_interrupts(lua_State *L)
{
    watch.L = watch.running = L;
    watch.engine = bind_engine(L);
    watch.main_thread = pthread_self();
    create_deadline(SIGRTMIN, &watch.deadline);
    create_deadline(SIGRTMIN + 1, &watch.last_deadline);
    /* Without SA_RESTART, so that it also ends a read from the terminal. */
    const struct sigaction interrupt = {.sa_handler = on_interrupt};
    sigaction(SIGINT, &interrupt, NULL);
    struct sigaction inherited;
    sigaction(SIGTERM, NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN)
        sigaction(SIGTERM, &interrupt, NULL);
}

bool cli_is_terminating(void)
{
    return watch.was_terminated;
}

/* It ends the process because print ignores a failed write: a script would go on for ever. */
static void on_broken_pipe(int number)
{
    static const char message[] = "clengine: cannot write to standard output: Broken pipe\n";
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (poll(&output, 1, 0) == 1 && write(STDERR_FILENO, message, sizeof message - 1) > 0)
        _exit(EXIT_FAILURE);
    signal(number, SIG_DFL);
    raise(number);
}

void cli_report_closed_output(void)
{
    if (signal(SIGPIPE, on_broken_pipe) == SIG_IGN)
        signal(SIGPIPE, SIG_IGN);
}

void cli_exit(lua_State *L, int status)
{
    fflush(NULL);
    if (status == 0 && ferror(stdout)) { /* print ignores a failed write */
        fputs("clengine: cannot write to standard output; is its disk full?\n", stderr);
        status = EXIT_FAILURE;
    }
    set_deadline(0);
    watch.leaving_with = status;
    const bool is_clean = status == 0 && !watch.was_interrupted;
    if (!is_clean)
        set_deadline(NANOSECONDS_TO_CLOSE);
    if (L) {
        lua_sethook(watch.L, NULL, 0, 0);
        lua_close(L);
    }
    if (L && is_clean && !cle_driver_lost())
        exit(status);
    /* A driver's exit handlers can crash while its threads work, and hang in a forked child. */
    fflush(NULL);
    leave_now(status);
}
