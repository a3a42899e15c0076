#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ANYONE_READS_AND_WRITES = 0666, PERMISSIONS = 0777, NAME_ATTEMPTS = 1000 };

typedef struct {
    char path[PATH_MAX];
    char folder[PATH_MAX];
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
    return target->exists && !S_ISREG(target->status.st_mode);
}

static bool resolve(const char *path, destination *target)
{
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

/* Closes the descriptor either way, and keeps the first errno. */
static bool write_and_close(int descriptor, const char *data, size_t size, bool durably)
{
    bool well = true;
    while (well && size > 0) {
        const ssize_t written = write(descriptor, data, size);
        well = written >= 0 || errno == EINTR;
        if (written > 0) {
            data += written;
            size -= (size_t)written;
        }
    }
    well = well && (!durably || fdatasync(descriptor) == 0);
    const int reason = errno;
    const bool closed = close(descriptor) == 0;
    return well ? closed : refuse(reason);
}

static bool replace(const destination *target, const void *data, size_t size)
{
    /* mkstemp would ignore the umask, which cannot be read without changing it. */
    char temporary[PATH_MAX + 64];
    int descriptor = -1;
    for (int attempt = 0; descriptor < 0; attempt++) {
        snprintf(temporary, sizeof temporary, "%s/.clengine-%ld-%d.part", target->folder, (long)getpid(),
                 attempt);
        descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, ANYONE_READS_AND_WRITES);
        if (descriptor < 0 && (errno != EEXIST || attempt == NAME_ATTEMPTS))
            return false;
    }
    if (target->exists)
        fchmod(descriptor, target->status.st_mode & PERMISSIONS);
    /* Only an earlier result can be lost in a power cut, so only then is the flush worth its time. */
    if (write_and_close(descriptor, data, size, target->exists) && rename(temporary, target->path) == 0)
        return true;
    const int reason = errno;
    unlink(temporary);
    return refuse(reason);
}

static bool write_in_place(const char *path, const void *data, size_t size)
{
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    return descriptor >= 0 && write_and_close(descriptor, data, size, false);
}

bool cle_write_file(const char *path, const void *data, size_t size, cle_error *error)
{
    destination target;
    return (resolve(path, &target) &&
            (is_special(&target) ? write_in_place(path, data, size) : replace(&target, data, size))) ||
           fail_with_errno(path, error);
}

bool cle_check_writable(const char *path, cle_error *error)
{
    destination target;
    return resolve(path, &target) || fail_with_errno(path, error);
}
