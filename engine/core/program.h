/* Programs, built from source on a thread of their own so that the wait can be interrupted. */
#ifndef CLE_PROGRAM_H
#define CLE_PROGRAM_H

#include "context.h"

typedef struct {
    cle_object object;
    cle_context *context;
    cl_program handle;
} cle_program;

/* After a build that the compiler refused, the program is still open, for its log. */
bool cle_program_build(cle_program *program, cle_context *context, const char *source, const char *options,
                       cle_error *error);

/* Asks the compiler whether a constant expression is true at the end of a built program's source. */
bool cle_program_holds(cle_context *context, cl_program built, const char *condition, bool *holds,
                       cle_error *error);

#endif
