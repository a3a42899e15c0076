/* Output files that are written whole or not at all. */
#ifndef CLE_FILE_H
#define CLE_FILE_H

#include "error.h"

/* Replaces a regular file in one step, through any symbolic link. A device, a pipe, /dev/stdout and
 * /dev/stderr are written in place. */
bool cle_write_file(const char *path, const void *data, size_t size, cle_error *error);

/* Whether cle_write_file could start, so that a long job can find out first. */
bool cle_check_writable(const char *path, cle_error *error);

#endif
