/* Zeroed, aligned host memory, and the size arithmetic that guards it. */
#ifndef CLE_MEMORY_H
#define CLE_MEMORY_H

#include "type.h"

#include "error.h"

/* The bytes in `count` elements; an error where that would wrap. */
bool cle_size_of(const cle_type *type, size_t count, size_t *bytes, cle_error *error);

/* Whether elements [first, first + count) lie within `length`. `noun` names what has that length. */
bool cle_check_part(size_t first, size_t count, size_t length, const char *noun, cle_error *error);

/* How many elements of `to` the bytes of `count` elements of `from` make; an error if not whole. */
bool cle_reinterpret(const cle_type *from, size_t count, const cle_type *to, size_t *result,
                     cle_error *error);

/* `alignment` is a power of two; the result suits every built-in type whatever it is. */
void *cle_memory_new(size_t bytes, size_t alignment, cle_error *error);
void cle_memory_free(void *memory);

#endif
