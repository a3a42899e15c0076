#include "proof.h"

#include "source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_ROOM = 2048 };

/* `path` leads from the declared struct to this one, which lies at `offset`. */
/* NOLINTNEXTLINE(misc-no-recursion): the nesting of structs is limited. */
static void require_fields(FILE *condition, const char *declared, const char *path, const cle_type *type,
                           size_t offset)
{
    for (const cle_field *field = type->fields; field < type->fields + type->field_count; field++) {
        char member[PATH_ROOM];
        snprintf(member, sizeof member, "%s%s%s%s", path, *path ? "." : "", field->name,
                 field->length ? "[0]" : "");
        fprintf(condition, " && __builtin_offsetof(%s, %s) == %zu && sizeof(((%s *)0)->%s) == %zu", declared,
                member, offset + field->offset, declared, member, field->type->size);
        if (field->type->family == CLE_STRUCT)
            require_fields(condition, declared, member, field->type, offset + field->offset);
        else if (strcmp(field->type->scalar->name, "half") != 0) /* which is usually declared as its bits */
            fprintf(condition, " && __builtin_types_compatible_p(__typeof__(((%s *)0)->%s), %s)", declared,
                    member, field->type->name);
    }
}

/* An OpenCL C expression that compiles, and is true, only if `declared` can stand for `type`. */
static void write_condition(FILE *condition, const char *declared, const cle_type *type)
{
    if (type->family == CLE_STRUCT) { /* a sampler or an image cannot be a member */
        fprintf(condition, "sizeof(struct { %s member; }) == %zu", declared, type->size);
        require_fields(condition, declared, "", type, 0);
    } else if (type->lanes > 1) { /* vectors of two types cannot be added */
        fprintf(condition, "vec_step(%s) > 1 && sizeof((%s)0 + (%s)0)", declared, declared, type->name);
    } else { /* an integer and a float of one size differ in the size of one of these sums */
        fprintf(condition,
                "vec_step(%s) == 1 && sizeof(%s) == %zu && sizeof((%s)0 + 0L) == sizeof((%s)0 + 0L) && "
                "sizeof((%s)0 + 0.0f) == sizeof((%s)0 + 0.0f)",
                declared, declared, type->size, declared, type->name, declared, type->name);
    }
}

static void write_assertion(FILE *assertion, const char *declared, const cle_type *type)
{
    /* Oclgrind warns in spite of -w. */
    fputs("#pragma clang diagnostic ignored \"-Wconstant-logical-operand\"\n"
          "typedef char clengine_assertion[(",
          assertion);
    write_condition(assertion, declared, type);
    fputs(") ? 1 : -1];\n", assertion);
}

bool cle_prove_fit(const cle_kernel *kernel, const char *declared, const cle_type *type, cle_error *error)
{
    char *assertion = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&assertion, &length);
    if (stream)
        write_assertion(stream, declared, type);
    cle_program probe = {0};
    const bool fits =
        ((stream && fclose(stream) == 0) || cle_fail_as(error, CLE_NO_MEMORY, "not enough memory")) &&
        cle_source_build_probe(&probe, kernel, assertion, error);
    const bool answered = cle_is_open(&probe.object);
    cle_close(&probe.object);
    free(assertion);
    return answered &&
           (fits ||
            cle_fail(error, "got %s (%zu bytes), which is not what the program declares %s to be%s",
                     type->name, type->size, declared,
                     type->family == CLE_STRUCT ? "; the fields' names, types and order must agree" : ""));
}
