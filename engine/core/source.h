/* What the text of a kernel's program says about the kernel. Comments and dead branches count too. */
#ifndef CLE_SOURCE_H
#define CLE_SOURCE_H

#include "kernel.h"

/* A program's source and compiler flags, with continued lines joined. The caller frees `text` alone. */
typedef struct {
    char *text, *options;
} cle_source;

bool cle_source_read(cle_source *source, const cle_kernel *kernel, cle_error *error);

/* Builds the kernel's program again with `addition` at its end, to ask the compiler about it. The probe is
 * open afterwards if the compiler gave an answer, even a refusal. */
bool cle_source_build_probe(cle_program *probe, const cle_kernel *kernel, const char *addition,
                            cle_error *error);

/* False only if no kernel can tell how its range is divided into launches and work-groups, other than through
 * local memory. */
bool cle_source_may_see_groups(const cle_source *source);

/* Whether the typedefs and macros behind `name` have a word that `is_wanted` accepts. */
bool cle_source_leads_to(const cle_source *source, const char *name,
                         bool (*is_wanted)(const char *word, const void *subject), const void *subject);

#endif
