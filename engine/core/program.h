/* Programs, built from source on a thread of their own so that the wait can be interrupted. */
#ifndef CLE_PROGRAM_H
#define CLE_PROGRAM_H

#include "context.h"

/* What a program's pointers to typedefs were found to point to, when given a type of buffer. Finding out
 * reads the source and may take a build, so the program and its kernels, which outlive it, share the answers.
 */
typedef struct {
    size_t holders, count;
    struct {
        char name[64];
        const struct cle_type *given, *pointee;
    } known[16];
} cle_pointees;

void cle_pointees_drop(cle_pointees *pointees);

typedef struct {
    cle_object object;
    cle_context *context;
    cl_program handle;
    cle_pointees *pointees; /* NULL until its first kernel */
} cle_program;

/* After a build that the compiler refused, the program is still open, for its log. */
bool cle_program_build(cle_program *program, cle_context *context, const char *source, const char *options,
                       cle_error *error);

/* PoCL's headers rename each built-in function with a macro, which also puts this before any kernel,
 * parameter or type of that name. */
#define CLE_RENAMING_PREFIX "_cl_"

/* Takes that prefix off the names in a text from the driver, in place, unless the source spells them so. */
void cle_program_restore_names(cl_program program, char *text);

void cle_drop_program(void *handle);

#endif
