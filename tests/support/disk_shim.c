/* Preloaded, it acts out a fault of the disk under the folder that DISK_FOLDER names. The words in DISK say
 * which:
 *
 *   full   the write that DISK_WRITE numbers, from 1, stops half-way, and no later one finds room
 *   kill   the process is killed half-way through that write
 *   late   writes succeed, and flushing them finds no room
 *   named  there are no files without a name, as on NFS */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool acts(const char *word)
{
    const char *words = getenv("DISK");
    return words && strstr(words, word);
}

static bool is_on_disk(int descriptor)
{
    const char *folder = getenv("DISK_FOLDER");
    char handle[32], path[PATH_MAX] = "";
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", descriptor);
    return folder && descriptor > STDERR_FILENO && readlink(handle, path, sizeof path - 1) > 0 &&
           strncmp(path, folder, strlen(folder)) == 0;
}

/* Whether the fault strikes a write, of which it then lets the first half through. */
static bool strikes(int descriptor, const void *data, size_t size)
{
    static atomic_long writes;
    const char *chosen = getenv("DISK_WRITE");
    if (!chosen || !is_on_disk(descriptor))
        return false;
    const long past = ++writes - strtol(chosen, NULL, 10);
    if (past < 0)
        return false;
    if (past == 0)
        REAL(write)(descriptor, data, size / 2);
    if (acts("kill"))
        raise(SIGKILL);
    errno = ENOSPC;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's own names are reserved. */
ssize_t write(int descriptor, const void *data, size_t size)
{
    return strikes(descriptor, data, size) ? -1 : REAL(write)(descriptor, data, size);
}

/* libc's streams do not go through the function above. */
size_t fwrite(const void *data, size_t size, size_t count, FILE *stream)
{
    return strikes(fileno(stream), data, size * count) ? 0 : REAL(fwrite)(data, size, count, stream);
}

int fdatasync(int descriptor)
{
    if (!acts("late") || !is_on_disk(descriptor))
        return REAL(fdatasync)(descriptor);
    errno = ENOSPC;
    return -1;
}

int open(const char *path, int flags, ...)
{
    const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    if (is_nameless && acts("named")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = is_nameless || (flags & O_CREAT) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return REAL(open)(path, flags, mode);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
