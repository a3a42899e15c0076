/* Copies a box between two grids, each stored rows first in a buffer or an array. */
#ifndef CLE_RECT_H
#define CLE_RECT_H

#include "buffer.h"

/* One of `buffer` and `array` is set. Everything counts elements. */
typedef struct {
    cle_buffer *buffer;
    cle_array *array;
    size_t shape[3], offset[3];
} cle_grid;

/* At least one side is a buffer. */
bool cle_copy_rect(const cle_grid *target, const cle_grid *source, const size_t size[3], cle_command *command,
                   cle_error *error);

#endif
