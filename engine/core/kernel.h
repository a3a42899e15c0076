/* Kernels, and the checks of each argument against its parameter. */
#ifndef CLE_KERNEL_H
#define CLE_KERNEL_H

#include "image.h"
#include "program.h"

typedef enum {
    CLE_UNDESCRIBED, /* the driver gives no argument information */
    CLE_VALUE,
    CLE_GLOBAL,
    CLE_CONSTANT,
    CLE_LOCAL,
    CLE_IMAGE,
    CLE_SAMPLER,
} cle_parameter_kind;

typedef struct {
    cle_parameter_kind kind;
    char *name, *type_name; /* NULL if undescribed */
    const cle_type *type;   /* of a value or of what a pointer points to; NULL unless built in */
    cle_access access;      /* what the kernel may do to a buffer or image */
    const cle_type *proven; /* the type last checked against this typedef or struct, or pointer to one */

    bool is_set;
    cle_buffer *buffer;
    cle_image *image;
    cle_sampler *sampler;
    size_t local_bytes;
    bool has_bits; /* whether cle_kernel_set_scalar set the argument, to `bits` */
    uint64_t bits;
} cle_parameter;

typedef struct {
    cle_object object;
    cle_context *context;
    cl_kernel handle;
    cl_program program; /* retained, since Intel's driver answers no query about one that only kernels hold */
    char *name;
    cle_parameter *parameters;
    cl_uint parameter_count;
    size_t max_group, group_multiple, required_group[3];
    cl_ulong local_memory, private_memory; /* that the kernel declares itself */
    cle_pointees *pointees;
    enum { CLE_SPLIT_UNKNOWN, CLE_SPLIT_ALLOWED, CLE_SPLIT_BARRED } splitting;
} cle_kernel;

/* The kernel belongs to the program's context and outlives the program. */
bool cle_kernel_open(cle_kernel *kernel, cle_program *program, const char *name, cle_error *error);

/* Puts the kernel's and the parameter's names before the message, and returns false. */
bool cle_kernel_blame(const cle_kernel *kernel, cl_uint index, cle_error *error);

/* Fails with what the parameter takes, given words for what it was offered. */
bool cle_kernel_refuse(const cle_kernel *kernel, cl_uint index, const char *given, cle_error *error);

/* The kernel is usable and `index` is in range. The caller keeps an argument's memory, open or
 * closed, for as long as it is set. A refused argument leaves the earlier one in place. */
bool cle_kernel_set_value(cle_kernel *kernel, cl_uint index, const cle_type *type, const void *value,
                          cle_error *error);
bool cle_kernel_set_buffer(cle_kernel *kernel, cl_uint index, cle_buffer *buffer, cle_error *error);
bool cle_kernel_set_null(cle_kernel *kernel, cl_uint index, cle_error *error);
bool cle_kernel_set_local(cle_kernel *kernel, cl_uint index, const cle_type *type, size_t bytes,
                          cle_error *error);
bool cle_kernel_set_image(cle_kernel *kernel, cl_uint index, cle_image *image, cle_error *error);
bool cle_kernel_set_sampler(cle_kernel *kernel, cl_uint index, cle_sampler *sampler, cle_error *error);

/* For a parameter of a built-in scalar type, whose value is in the first bytes of `bits`. */
bool cle_kernel_set_scalar(cle_kernel *kernel, cl_uint index, uint64_t bits, cle_error *error);

#endif
