/* Exact conversions between doubles and decimal text, in any locale. */
#ifndef CLENGINE_CODECS_DECIMAL_H
#define CLENGINE_CODECS_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

enum { DECIMAL_MAX_BYTES = 24, DECIMAL_NO_MARK = 256 };

/* Reads the number, "nan" or "inf" that a NUL-terminated text starts with, rounded to nearest. Returns its
 * end, or NULL if there is none. */
const char *decimal_read(const char *text, int mark, double *value);

/* These return the end of at most DECIMAL_MAX_BYTES. A real number is rounded to the first precision that
 * reads back the same, or with `is_single`, as the same float. */
char *decimal_write_real(char *text, double value, bool is_single);
char *decimal_write_whole(char *text, uint64_t value);

#endif
