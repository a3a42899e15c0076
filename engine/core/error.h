/* How the core reports a failure: it returns false and fills a cle_error. */
#ifndef CLE_ERROR_H
#define CLE_ERROR_H

#include <CL/cl.h>
#include <stdbool.h>

#define CLE_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum {
    CLE_FAILED,
    CLE_NO_MEMORY, /* worth a retry after a collection */
    CLE_INTERRUPTED,
    CLE_TIMED_OUT,
} cle_failure;

typedef struct {
    cle_failure kind;
    char message[640];
} cle_error;

/* Each of these returns false, so that `return cle_fail(...)` reads well. */
bool cle_fail(cle_error *error, const char *format, ...) CLE_PRINTF(2);
bool cle_fail_as(cle_error *error, cle_failure kind, const char *format, ...) CLE_PRINTF(3);
bool cle_fail_driver(cle_error *error, cl_int status, const char *call);

/* Puts "<prefix>: " before the message that is already there. */
bool cle_fail_within(cle_error *error, const char *format, ...) CLE_PRINTF(2);

static inline bool cle_check(cle_error *error, cl_int status, const char *call)
{
    return status == CL_SUCCESS || cle_fail_driver(error, status, call);
}

#endif
