/* Ownership. Objects form a tree: an engine owns contexts and arrays, a context owns what was
 * made from it, a buffer or array owns its slices. Closing an object first closes what it owns,
 * so no open object ever refers to a closed owner, whatever the order of closing.
 *
 * The caller provides each object's memory, zeroed, and keeps it until the object is closed. */
#ifndef CLE_OBJECT_H
#define CLE_OBJECT_H

#include "error.h"

#include <stdatomic.h>

typedef struct cle_object cle_object;
typedef struct cle_engine cle_engine;

/* Frees what an object holds. It must accept one that was only partly made. */
typedef void cle_release(cle_object *object);

struct cle_object {
    cle_release *release; /* NULL unless the object is open */
    cle_engine *engine;
    cle_object *owner, *newest_child, *older, *newer;
    size_t weight; /* bytes held that a garbage collector cannot see */
};

/* The root of a tree, used by one thread at a time but for `interrupt_requested`. */
struct cle_engine {
    cle_object object;
    atomic_bool interrupt_requested;
    /* Set from an interruption until the next wait or build that ends by itself. Meanwhile
     * closing does not block on the driver, so that the error reaches its handler promptly. */
    bool skips_waits;
    /* Optional: whether the host has a signal of its own to deliver. If that starts to hold during a
     * wait, it counts as a request. */
    bool (*host_signalled)(const cle_engine *engine);
    void (*warn)(const char *message); /* optional: the host's own way to show a warning */
    bool callbacks_are_late;           /* the last wait ended before the driver's callback came */
    unsigned waits;
    bool is_observed; /* by a profiler */
    size_t weight;
    struct cle_chore *postponed;
};

void cle_engine_open(cle_engine *engine);

/* Claims a requested interruption, so that it is reported once. */
bool cle_engine_take_interrupt(cle_engine *engine);

/* Runs a clean-up that may block on the driver: now, or later if the engine skips waits. */
void cle_engine_dispose(cle_engine *engine, void (*clean_up)(void *), void *subject);

/* Runs the clean-ups that were put off, unless the engine still skips waits. */
void cle_engine_catch_up(cle_engine *engine);

void cle_open(cle_object *object, cle_object *owner, cle_release *release, size_t weight);
void cle_close(cle_object *object);

/* Closes an object that could not be completed, and returns false. */
bool cle_abandon(cle_object *object);

static inline bool cle_is_open(const cle_object *object)
{
    return object->release != NULL;
}

/* The gate before every use of the driver through an object; `noun` names it in the message. */
bool cle_usable(const cle_object *object, const char *noun, cle_error *error);

#endif
