/* Typed host memory: owned, lent by a host program, mapped from a buffer, or a slice of those. */
#ifndef CLE_ARRAY_H
#define CLE_ARRAY_H

#include "event.h"
#include "type.h"

typedef enum { CLE_READ = 1, CLE_WRITE = 2, CLE_READ_WRITE = 3 } cle_access;

typedef struct cle_pin cle_pin;

typedef struct cle_array {
    cle_object object;
    const cle_type *type;
    size_t count;
    unsigned char *data;
    bool read_only;
    const char *closed_as;  /* how to explain a use after closing */
    struct cle_array *root; /* itself, unless it is a slice */

    /* Only in a root: the newest transfer that uses its memory. */
    cl_event transfer;
    cl_command_queue transfer_queue;
    cle_pin *pin; /* only in a root, while it is pinned */
} cle_array;

/* Keeps a root's memory in place. If the root closes first, the pin inherits the duty to give it back. */
struct cle_pin {
    size_t holders;
    cle_array *root; /* NULL once that has closed */
    void *data;
    cl_event transfer;
    cl_mem buffer; /* these two are retained, for a mapping */
    cl_command_queue queue;
};

bool cle_array_open(cle_array *array, cle_engine *engine, const cle_type *type, size_t count,
                    size_t alignment, cle_error *error);

/* Wraps memory that stays its owner's. Closing waits for any transfer, whatever the hurry. */
bool cle_array_borrow(cle_array *array, cle_engine *engine, const cle_type *type, void *data, size_t count,
                      cle_error *error);

/* Makes a root over memory that `release` gives back. */
void cle_array_attach(cle_array *array, cle_object *owner, cle_release *release, size_t weight);

/* Elements [first, first + count) of `source`, seen as `type`. */
bool cle_array_slice(cle_array *slice, cle_array *source, size_t first, size_t count, const cle_type *type,
                     cle_error *error);

bool cle_array_is_usable(const cle_array *array, cle_access access, cle_error *error);

/* The gate before the host touches `data`: it waits for a transfer in flight. */
bool cle_array_acquire(cle_array *array, cle_access access, cle_error *error);

/* These stand for cle_command_begin and cle_command_end in a command that uses the array's memory. */
bool cle_array_begin_transfer(cle_array *array, cle_access access, cle_command *command, cle_context *context,
                              cle_error *error);
bool cle_array_end_transfer(cle_array *array, cle_command *command, cl_int status, const char *call,
                            cle_error *error);

/* NULL for a closed array, for lent memory, which its owner may free at any time, and without memory. */
cle_pin *cle_array_pin(cle_array *array);
void cle_unpin(cle_pin *pin);

/* For a root that is closing: its pin, which takes over its memory and transfer, or NULL. */
cle_pin *cle_array_bequeath(cle_array *root);

bool cle_array_fill(cle_array *array, const void *element, cle_error *error);

/* Copies all of `source` to position `first`, converting numbers if the types differ. A conversion
 * can fail part-way, and needs a target that does not overlap the source. */
bool cle_array_copy(cle_array *target, size_t first, cle_array *source, cle_error *error);

static inline size_t cle_array_bytes(const cle_array *array)
{
    return array->count * array->type->size;
}

#endif
