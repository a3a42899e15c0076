/* Typed device memory, its slices and its mappings. */
#ifndef CLE_BUFFER_H
#define CLE_BUFFER_H

#include "array.h"

typedef struct cle_buffer cle_buffer;

typedef struct cle_mapping {
    cle_array array;
    cle_buffer *buffer;
    struct cle_mapping *next; /* in the root's list */
    bool is_mapped;           /* false for an empty part, which the driver never sees */
} cle_mapping;

struct cle_buffer {
    cle_object object;
    cle_context *context;
    const cle_type *type;
    size_t count;
    cle_access kernel_access;
    /* Every command uses a slice's own handle, since OpenCL leaves undefined a use of the parent while
     * another slice is mapped or busy. Only a copy within one root, or with an image, goes through that, at
     * `offset` bytes. */
    cl_mem handle;
    cle_buffer *root;
    size_t offset;
    cle_mapping *mappings; /* only in a root: its own and its slices' */
    bool is_watched;       /* likewise: whether the binding has someone to tell before a write */
};

/* Zeroed, or a copy of `contents`, which then has `count` elements. It does not wait. */
bool cle_buffer_open(cle_buffer *buffer, cle_context *context, const cle_type *type, size_t count,
                     cle_access kernel_access, cle_array *contents, cle_error *error);

/* Shares a host program's buffer. */
bool cle_buffer_adopt(cle_buffer *buffer, cle_context *context, const cle_type *type, cl_mem handle,
                      cle_error *error);

/* Elements [first, first + count) of `source`, seen as `type`. */
bool cle_buffer_slice(cle_buffer *slice, cle_buffer *source, size_t first, size_t count, const cle_type *type,
                      cle_error *error);

/* The gate before the device touches a buffer: it is open, and no mapping overlaps it. */
bool cle_buffer_is_free(const cle_buffer *buffer, cle_error *error);

/* The gate before someone else's commands use a buffer on its context's default queue. */
bool cle_buffer_share(cle_buffer *buffer, cle_access access, cle_error *error);

/* CLE_WRITE alone discards the contents. The mapping's first use waits for the command. */
bool cle_buffer_map(cle_buffer *buffer, size_t first, size_t count, cle_access access, cle_mapping *mapping,
                    cle_command *command, cle_error *error);
bool cle_buffer_unmap(cle_buffer *buffer, cle_error *error);

/* Whether elements of one type may stand for the other's: the same scalar, in any vector. */
bool cle_check_same_scalar(const cle_type *given, const cle_type *expected, cle_error *error);

/* What buffers and images share. */
bool cle_check_allocation(const cle_context *context, size_t bytes, cle_error *error);
cl_mem_flags cle_memory_flags(cle_access kernel_access);
void cle_drop_memory(void *handle);

static inline size_t cle_buffer_bytes(const cle_buffer *buffer)
{
    return buffer->count * buffer->type->size;
}

#endif
