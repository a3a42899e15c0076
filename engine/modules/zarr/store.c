/* The files of a Zarr's folder. Neither a key nor a symbolic link may lead out of it. */
#include "zarr.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A broken link is a fault and no missing chunk: it stands for data that were not fetched. */
static const char *check_inside(const char *root, const char *path)
{
    char resolved[PATH_MAX];
    const size_t length = strlen(root);
    if (!realpath(path, resolved))
        return "it is a broken link";
    if (strncmp(resolved, root, length) == 0 && (resolved[length] == '/' || resolved[length] == '\0'))
        return NULL;
    return "it leads outside the Zarr's folder";
}

const char *zarr_open(const char *root, const char *key, zarr_file *file)
{
    char path[PATH_MAX];
    struct stat status;
    *file = (zarr_file){.descriptor = -1};
    if (snprintf(path, sizeof path, "%s/%s", root, key) >= (int)sizeof path)
        return strerror(ENAMETOOLONG);
    for (char *end = path + strlen(root); *end;) {
        const char *name = end + 1;
        end = strchrnul(name, '/');
        const char following = *end;
        *end = '\0';
        if (lstat(path, &status) != 0)
            return errno == ENOENT ? NULL : strerror(errno);
        const char *fault = S_ISLNK(status.st_mode) || !strcmp(name, "..") ? check_inside(root, path) : NULL;
        if (fault)
            return fault;
        *end = following;
    }
    /* Without O_NONBLOCK, opening a named pipe would wait for ever. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0)
        return strerror(errno);
    if (fstat(file->descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        zarr_close(file);
        return "it is not a regular file";
    }
    file->size = (size_t)status.st_size;
    return NULL;
}

const char *zarr_read(const zarr_file *file, size_t offset, size_t bytes, void *target)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t found =
            pread(file->descriptor, (char *)target + done, bytes - done, (off_t)(offset + done));
        if (found > 0)
            done += (size_t)found;
        else if (found == 0 || errno != EINTR)
            return found == 0 ? "it is truncated" : strerror(errno);
    }
    return NULL;
}

void zarr_close(zarr_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}
