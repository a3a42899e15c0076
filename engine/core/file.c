#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ANYONE_READS_AND_WRITES = 0666,
    PERMISSIONS = 0777,
    NAME_ATTEMPTS = 1000,
    DRAFT_NAME_MAX = PATH_MAX + 64
};

typedef struct {
    char path[PATH_MAX];
    char folder[PATH_MAX];
    FILE *stream; /* if the path names standard output or error, which may be a file with earlier lines */
    bool exists;
    struct stat status;
} destination;

static bool fail_with_errno(const char *path, cle_error *error)
{
    return cle_fail(error, "cannot write %s: %s", path, strerror(errno));
}

static bool refuse(int reason)
{
    errno = reason;
    return false;
}

static bool is_special(const destination *target)
{
    return target->stream || (target->exists && !S_ISREG(target->status.st_mode));
}

static bool resolve(const char *path, destination *target)
{
    target->stream = !strcmp(path, "/dev/stdout") ? stdout : !strcmp(path, "/dev/stderr") ? stderr : NULL;
    if (target->stream)
        return true;
    if (!*path || strlen(path) >= PATH_MAX)
        return refuse(*path ? ENAMETOOLONG : ENOENT);
    target->exists = stat(path, &target->status) == 0;
    if (!target->exists && errno != ENOENT)
        return false;
    if (path[strlen(path) - 1] == '/' || (target->exists && S_ISDIR(target->status.st_mode)))
        return refuse(EISDIR);
    if (target->exists && access(path, W_OK) != 0)
        return false;
    if (is_special(target) || !realpath(path, target->path))
        snprintf(target->path, PATH_MAX, "%s", path);
    char copy[PATH_MAX];
    memcpy(copy, target->path, PATH_MAX);
    snprintf(target->folder, PATH_MAX, "%s", dirname(copy));
    return is_special(target) || access(target->folder, W_OK | X_OK) == 0;
}

/* A closed pipe or a file size limit raises a signal that would end the process without a word. */
static ssize_t write_without_signals(int descriptor, const void *data, size_t size)
{
    sigset_t fatal, before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    const ssize_t written = write(descriptor, data, size);
    const int reason = errno;
    if (written != (ssize_t)size)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = reason;
    return written;
}

static bool write_all(int descriptor, const char *data, size_t size)
{
    while (size > 0) {
        const ssize_t written = write_without_signals(descriptor, data, size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            data += written;
            size -= (size_t)written;
        }
    }
    return true;
}

/* Closes the descriptor either way, and keeps the first errno. */
static bool close_after(int descriptor, bool well)
{
    const int reason = errno;
    const bool closed = close(descriptor) == 0;
    return well ? closed : refuse(reason);
}

/* Only an earlier result can be lost in a power cut, so only then is the flush worth its time. */
static bool fill_draft(int descriptor, const destination *target, const void *data, size_t size)
{
    if (target->exists)
        fchmod(descriptor, target->status.st_mode & PERMISSIONS);
    return write_all(descriptor, data, size) && (!target->exists || fdatasync(descriptor) == 0);
}

/* mkstemp would ignore the umask, which cannot be read without changing it. */
static void name_draft(const destination *target, int attempt, char name[DRAFT_NAME_MAX])
{
    snprintf(name, DRAFT_NAME_MAX, "%s/.clengine-%ld-%d.part", target->folder, (long)getpid(), attempt);
}

/* A draft that is whole takes the target's place, and any other is removed. */
static bool settle_draft(const char *name, bool is_whole, const destination *target)
{
    if (is_whole && rename(name, target->path) == 0)
        return true;
    const int reason = errno;
    unlink(name);
    return refuse(reason);
}

static bool replace_by_named_draft(const destination *target, const void *data, size_t size)
{
    char name[DRAFT_NAME_MAX];
    int descriptor = -1;
    for (int attempt = 0; descriptor < 0; attempt++) {
        name_draft(target, attempt, name);
        descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, ANYONE_READS_AND_WRITES);
        if (descriptor < 0 && (errno != EEXIST || attempt == NAME_ATTEMPTS))
            return false;
    }
    return settle_draft(name, close_after(descriptor, fill_draft(descriptor, target, data, size)), target);
}

static bool link_draft(int descriptor, const destination *target, char name[DRAFT_NAME_MAX])
{
    char handle[32];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", descriptor);
    for (int attempt = 0;; attempt++) {
        name_draft(target, attempt, name);
        if (linkat(AT_FDCWD, handle, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0)
            return true;
        if (errno != EEXIST || attempt == NAME_ATTEMPTS)
            return false;
    }
}

/* The draft gets a name only once it is whole, so that a kill leaves nothing behind. Some file systems, such
 * as NFS and FAT, have no files without a name. */
static bool replace(const destination *target, const void *data, size_t size)
{
    const int descriptor = open(target->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, ANYONE_READS_AND_WRITES);
    if (descriptor >= 0) {
        char name[DRAFT_NAME_MAX];
        if (!fill_draft(descriptor, target, data, size))
            return close_after(descriptor, false);
        if (link_draft(descriptor, target, name))
            return settle_draft(name, close_after(descriptor, true), target);
        close(descriptor);
    }
    return replace_by_named_draft(target, data, size);
}

static bool write_in_place(const destination *target, const void *data, size_t size)
{
    if (target->stream)
        return fflush(target->stream) == 0 && write_all(fileno(target->stream), data, size);
    const int descriptor = open(target->path, O_WRONLY | O_CLOEXEC);
    return descriptor >= 0 && close_after(descriptor, write_all(descriptor, data, size));
}

bool cle_write_file(const char *path, const void *data, size_t size, cle_error *error)
{
    destination target;
    return (resolve(path, &target) &&
            (is_special(&target) ? write_in_place : replace)(&target, data, size)) ||
           fail_with_errno(path, error);
}

bool cle_check_writable(const char *path, cle_error *error)
{
    destination target;
    return resolve(path, &target) || fail_with_errno(path, error);
}
