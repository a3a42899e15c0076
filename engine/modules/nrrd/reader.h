/* What the two halves of nrrd-reader share. */
#ifndef NRRD_READER_H
#define NRRD_READER_H

#include <stdbool.h>
#include <stdio.h>
#include <teem/nrrd.h>

enum { LONGEST_FIELD = 4096 };

/* Replies with teem's account of what failed, and ends the process. */
_Noreturn void give_up(void);

static inline void require(bool condition)
{
    if (!condition)
        give_up();
}

/* Only one may be open at a time. */
FILE *tidy_open(const char *path);
void tidy_close(FILE *file);

#endif
