/* A reader program's end of its socket; process.c has the other. GDCM and teem abort, print or loop on some
 * damaged files, so each runs in a program whose death costs only that file.
 * A message is its length, in 64 bits of the machine's order, and then its bytes. */
#ifndef CLENGINE_VOXELS_CHANNEL_H
#define CLENGINE_VOXELS_CHANNEL_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>

enum { CHANNEL_DESCRIPTOR = 3, CHANNEL_BASE_SECONDS = 10, CHANNEL_BYTES_A_SECOND = 1 << 19 };

/* An abort is an expected way to fail here, and a core file would hold a patient's data. */
static inline FILE *channel_open(void)
{
    const struct rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    FILE *replies = fdopen(CHANNEL_DESCRIPTOR, "w");
    if (!replies) {
        fputs("This program is run by clengine.volume, not by hand.\n", stderr);
        exit(2);
    }
    return replies;
}

/* Ends the program if it computes for far longer than this many bytes could need. */
static inline void channel_limit_time(size_t bytes)
{
    const struct itimerval limit = {{0, 0},
                                    {(time_t)(CHANNEL_BASE_SECONDS + bytes / CHANNEL_BYTES_A_SECOND), 0}};
    setitimer(ITIMER_VIRTUAL, &limit, NULL);
}

static inline void channel_put(FILE *replies, const void *bytes, uint64_t length)
{
    fwrite(&length, sizeof length, 1, replies);
    fwrite(bytes, 1, length, replies);
}

static inline void channel_put_text(FILE *replies, const char *text)
{
    channel_put(replies, text ? text : "", text ? strlen(text) : 0);
}

#endif
