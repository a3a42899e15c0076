/* Commands that move a buffer's data. Positions count elements from 0. None of them blocks. */
#ifndef CLE_TRANSFER_H
#define CLE_TRANSFER_H

#include "buffer.h"

/* Each moves the whole of the array, from or to position `first` of the buffer. */
bool cle_buffer_read(cle_buffer *buffer, size_t first, cle_array *target, cle_command *command,
                     cle_error *error);
bool cle_buffer_write(cle_buffer *buffer, size_t first, cle_array *source, cle_command *command,
                      cle_error *error);

bool cle_buffer_fill(cle_buffer *buffer, size_t first, size_t count, const void *element,
                     cle_command *command, cle_error *error);

/* Copies `count` elements of `source` from position `from`. */
bool cle_buffer_copy(cle_buffer *target, size_t first, cle_buffer *source, size_t from, size_t count,
                     cle_command *command, cle_error *error);

#endif
