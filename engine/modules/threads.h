/* For modules that share a loop among threads of their own. */
#ifndef CLENGINE_MODULES_THREADS_H
#define CLENGINE_MODULES_THREADS_H

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>

static inline size_t least(size_t one, size_t other)
{
    return one < other ? one : other;
}

static inline size_t count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

/* The thread blocks every signal, so that the host's stay with its own threads. */
static inline bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const bool is_started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_started;
}

#endif
