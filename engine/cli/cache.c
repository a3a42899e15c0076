/* PoCL cannot return the error of a full disk: its compiler exits, and a failure to link aborts. */
#include "cache.h"

#include "core/driver.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A build writes a megabyte or two, and removes them when it fails. */
enum { TRIAL_BLOCKS = 1024, BLOCK_BYTES = 4096 };

/* Returns an errno, or 0. Only a write shows that a quota is used up. */
static int try_writing(const char *folder)
{
    static const char block[BLOCK_BYTES];
    char path[PATH_MAX + sizeof "/XXXXXX"];
    snprintf(path, sizeof path, "%s/XXXXXX", folder);
    const int file = mkstemp(path);
    if (file < 0)
        return errno;
    unlink(path);
    int blocks = 0;
    while (blocks < TRIAL_BLOCKS && write(file, block, sizeof block) >= 0)
        blocks++;
    const int cause = blocks < TRIAL_BLOCKS || fdatasync(file) != 0 ? errno : 0;
    close(file);
    return cause;
}

static void exit_if_full(void)
{
    char folder[PATH_MAX];
    cle_driver_cache_folder(folder, sizeof folder);
    const int cause = try_writing(folder);
    if (cause != ENOSPC && cause != EDQUOT)
        return;
    dprintf(STDERR_FILENO,
            "clengine: the driver cannot write to its cache in %s: %s. Make room, or set POCL_CACHE_DIR\n",
            folder, strerror(cause));
    _exit(EXIT_FAILURE);
}

/* Our own failures leave by _exit, and so do not come here. */
static void on_library_exit(int status, void *unused)
{
    (void)unused;
    if (status == 0)
        return;
    fflush(stdout);
    exit_if_full();
}

static void on_abort(int number)
{
    exit_if_full();
    raise(number);
}

void cli_report_full_cache(void)
{
    on_exit(on_library_exit, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_RESETHAND}, NULL);
}
