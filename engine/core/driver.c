#include "driver.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_PLATFORMS = 32,
    MAX_DEVICES = 256,
    CLASSIC_SIGNALS = 32,
    PATH_ROOM = 4096,
    WORKER_STACK_MIB = 128
};

static struct {
    pthread_once_t started;
    pthread_mutex_t shield;
    atomic_bool lost;
    size_t device_count;
    cl_device_id devices[MAX_DEVICES];
} driver = {.started = PTHREAD_ONCE_INIT, .shield = PTHREAD_MUTEX_INITIALIZER};

static void note_fork(void)
{
    driver.lost = true;
}

/* Threads inherit the mask, and so does the linker that PoCL runs, which Ctrl-C would kill. */
static void block_outside_signals(sigset_t *previous)
{
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, previous);
}

/* Whether `path` is a writable folder, or could be made as one. Shortens `path`. */
static bool could_write_folder(char *path)
{
    char *slash = NULL;
    while (access(path, F_OK) != 0 && (slash = strrchr(path, '/')))
        *slash = '\0';
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
}

void cle_driver_cache_folder(char *path, size_t room)
{
    const char *chosen = getenv("POCL_CACHE_DIR");
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen)
        snprintf(path, room, "%s", chosen);
    else if (cache && *cache)
        snprintf(path, room, "%s/pocl/kcache", cache);
    else
        snprintf(path, room, "%s%s/pocl/kcache", home ? home : "/tmp", home ? "/.cache" : "");
}

/* PoCL offers no device unless it can write its cache. */
static void provide_pocl_cache(void)
{
    char path[PATH_ROOM];
    cle_driver_cache_folder(path, sizeof path);
    if (getenv("POCL_CACHE_DIR") || could_write_folder(path))
        return;

    const char *temporary = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/clengine-cache-%u", temporary ? temporary : "/tmp", (unsigned)geteuid());
    mkdir(path, S_IRWXU);
    /* The cache holds code that this process will run, so it must be ours alone. */
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        setenv("POCL_CACHE_DIR", path, 0);
}

/* A platform that fails to answer is passed over, so that it does not hide the others. */
static void find_devices(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS; i++) {
        const cl_uint room = (cl_uint)(MAX_DEVICES - driver.device_count);
        cl_uint found = 0;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, driver.devices + driver.device_count,
                           &found) == CL_SUCCESS)
            driver.device_count += found < room ? found : room;
    }
}

typedef struct {
    struct sigaction handlers[CLASSIC_SIGNALS];
    sigset_t mask;
} host_signals;

/* PoCL replaces most signal handlers when it starts, and Intel's runtime with its first context. */
static void shield_signals(host_signals *saved)
{
    pthread_mutex_lock(&driver.shield);
    block_outside_signals(&saved->mask);
    for (int number = 1; number < CLASSIC_SIGNALS; number++)
        sigaction(number, NULL, &saved->handlers[number]);
}

/* A driver needs only SIGFPE, for kernels that divide by 0. */
static void restore_signals(const host_signals *saved)
{
    for (int number = 1; number < CLASSIC_SIGNALS; number++)
        if (number != SIGFPE)
            sigaction(number, &saved->handlers[number], NULL);
    pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
    pthread_mutex_unlock(&driver.shield);
}

/* PoCL keeps a whole work-group's private variables on its worker's stack, and cannot say how large they are.
 * Unused stack costs only address space, so it is left alone where that is limited. */
static size_t worker_stack(void)
{
    struct rlimit space;
    return getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur == RLIM_INFINITY
               ? (size_t)WORKER_STACK_MIB << 20
               : 0;
}

/* Sets the stack size of new threads, unless it is 0, and returns the earlier one. */
static size_t swap_default_stack(size_t size)
{
    pthread_attr_t defaults;
    size_t earlier = 0;
    if (size == 0 || pthread_getattr_default_np(&defaults) != 0)
        return 0;
    pthread_attr_getstacksize(&defaults, &earlier);
    pthread_attr_setstacksize(&defaults, size);
    pthread_setattr_default_np(&defaults);
    pthread_attr_destroy(&defaults);
    return earlier;
}

static void start(void)
{
    host_signals saved;
    pthread_atfork(NULL, NULL, note_fork);
    provide_pocl_cache();
    /* Otherwise PoCL 7 repeats a load after a barrier, when the memory may have changed. */
    setenv("POCL_PREGION_VALUE_REMAT", "0", 0);
    shield_signals(&saved);
    const size_t stack_size = swap_default_stack(worker_stack());
    find_devices();
    swap_default_stack(stack_size);
    restore_signals(&saved);
}

cl_context cle_driver_create_context(cl_platform_id platform, cl_device_id device, cl_int *status)
{
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    host_signals saved;
    shield_signals(&saved);
    cl_context context = clCreateContext(properties, 1, &device, NULL, NULL, status);
    restore_signals(&saved);
    return context;
}

bool cle_driver_devices(const cl_device_id **devices, size_t *count, cle_error *error)
{
    if (!cle_driver_usable(error))
        return false;
    pthread_once(&driver.started, start);
    *devices = driver.devices;
    *count = driver.device_count;
    return true;
}

bool cle_driver_lost(void)
{
    return driver.lost;
}

bool cle_driver_usable(cle_error *error)
{
    return !driver.lost || cle_fail(error, "OpenCL cannot be used in a process forked after the driver "
                                           "started; fork first, or start a new program");
}

bool cle_driver_spawn(pthread_t *thread, void *(*run)(void *), void *argument, cle_error *error)
{
    sigset_t mask;
    block_outside_signals(&mask);
    const int status = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return status == 0 || cle_fail(error, "cannot start a thread: %s", strerror(status));
}
