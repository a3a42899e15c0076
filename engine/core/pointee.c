#include "pointee.h"

#include "source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No buffer has this type. */
static const cle_type boolean = {
    .name = "bool", .family = CLE_UNSIGNED, .size = 1, .scalar = &boolean, .lanes = 1};

/* Bool, then the built-in types, then NULL. */
static const cle_type *candidate_at(size_t index)
{
    return index == 0 ? &boolean : cle_type_at(index - 1);
}

static bool is_floating(const cle_type *scalar)
{
    return scalar->family == CLE_FLOATING && strcmp(scalar->name, "half") != 0; /* usually kept as its bits */
}

static bool clashes(const cle_type *declared, const cle_type *given)
{
    return declared && (declared->scalar->size != given->scalar->size ||
                        is_floating(declared->scalar) != is_floating(given->scalar));
}

static bool names_a_clash(const char *word, const void *given)
{
    return clashes(strcmp(word, boolean.name) == 0 ? &boolean : cle_type_find(word), given);
}

/* The answer is a kernel's required group, since a failed assertion would be counted on standard error. */
static void write_probe(FILE *probe, const cle_device *device, const char *name)
{
    fputs("kernel __attribute__((reqd_work_group_size(1", probe);
    const cle_type *type = NULL;
    for (size_t i = 0; (type = candidate_at(i)); i++) {
        const bool exists = strcmp(type->scalar->name, "half") == 0
                                ? type->lanes == 1
                                : device->double_config || strcmp(type->scalar->name, "double") != 0;
        if (exists)
            fprintf(probe, " + %zu * __builtin_types_compatible_p(%s, %s)", i + 1, name, type->name);
    }
    fputs(", 1, 1))) void clengine_probe(void) {}\n", probe);
}

/* Leaves `type` alone if `name` is no candidate, or if the compiler cannot say. */
static bool ask_compiler(const cle_kernel *kernel, const char *name, const cle_type **type, cle_error *error)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (stream)
        write_probe(stream, &kernel->context->device, name);
    cle_program program = {0};
    cle_kernel probe = {0};
    const bool built =
        ((stream && fclose(stream) == 0) || cle_fail_as(error, CLE_NO_MEMORY, "not enough memory")) &&
        cle_source_build_probe(&program, kernel, text, error);
    const bool answered =
        built ? cle_kernel_open(&probe, &program, "clengine_probe", error) : cle_is_open(&program.object);
    if (probe.required_group[0] > 1)
        *type = candidate_at(probe.required_group[0] - 2);
    cle_close(&probe.object);
    cle_close(&program.object);
    free(text);
    return answered;
}

/* A build is slow, so the compiler is asked only where the text allows a clash. */
static bool find_suspect(const cle_kernel *kernel, const char *name, const cle_type *given,
                         const cle_type **type, cle_error *error)
{
    cle_source source;
    if (!cle_source_read(&source, kernel, error))
        return false;
    const bool is_suspect = !strstr(source.text, "CLENGINE_UNCHECKED_POINTERS") &&
                            cle_source_leads_to(&source, name, names_a_clash, given);
    free(source.text);
    if (is_suspect && strcmp(name, boolean.name) != 0)
        return ask_compiler(kernel, name, type, error);
    if (is_suspect)
        *type = &boolean;
    return true;
}

static bool look_up(const cle_kernel *kernel, const char *name, const cle_type *given, const cle_type **type,
                    cle_error *error)
{
    cle_pointees *pointees = kernel->pointees;
    for (size_t i = 0; i < pointees->count; i++) {
        const bool applies = pointees->known[i].pointee || pointees->known[i].given == given->scalar;
        if (applies && strcmp(pointees->known[i].name, name) == 0) {
            *type = pointees->known[i].pointee;
            return true;
        }
    }
    if (!find_suspect(kernel, name, given, type, error))
        return false;
    if (pointees->count < sizeof pointees->known / sizeof *pointees->known) {
        snprintf(pointees->known[pointees->count].name, sizeof pointees->known->name, "%s", name);
        pointees->known[pointees->count].given = given->scalar;
        pointees->known[pointees->count++].pointee = *type;
    }
    return true;
}

bool cle_check_pointee(cle_kernel *kernel, cl_uint index, cle_error *warning, cle_error *error)
{
    cle_parameter *parameter = &kernel->parameters[index];
    const cle_type *given = parameter->buffer->type;
    const bool is_raw = given->family == CLE_STRUCT || given->scalar->size == 1;
    warning->message[0] = '\0';
    if (parameter->kind == CLE_UNDESCRIBED || parameter->type || is_raw || parameter->proven == given->scalar)
        return true;
    char name[64];
    const size_t length = strcspn(parameter->type_name, " *");
    if (length >= sizeof name ||
        strcmp(parameter->type_name + length + (parameter->type_name[length] == ' '), "*") != 0)
        return true;
    snprintf(name, sizeof name, "%.*s", (int)length, parameter->type_name);

    const cle_type *declared = NULL;
    if (!look_up(kernel, name, given, &declared, error))
        return cle_kernel_blame(kernel, index, error);
    parameter->proven = given->scalar;
    if (clashes(declared, given)) {
        cle_fail(warning,
                 "expected %s elements, got %s; convert them, or reinterpret the bytes with view(\"%s\")",
                 declared->name, given->name, declared == &boolean ? "uchar" : declared->name);
        cle_kernel_blame(kernel, index, warning);
    }
    return true;
}
