/* A context is one device and its in-order queues. */
#ifndef CLE_CONTEXT_H
#define CLE_CONTEXT_H

#include "device.h"
#include "object.h"

typedef struct cle_context cle_context;

typedef struct cle_queue {
    cle_object object;
    cle_context *context;
    struct cle_queue *next; /* in the context's list, which starts at its default queue */
    cl_command_queue handle;
    bool shared; /* with a host program or a native module, whose commands `last` does not know */
    bool unflushed;
    cl_event last, checkpoint;
    /* Counting a reference to a new event contends for a lock with the driver's threads, so `last` may share
     * one with a cle_event, and whichever lets go later releases it. This is that event's pointer to the
     * queue, or NULL. */
    struct cle_queue **last_sharer;
    unsigned since_checkpoint;
    bool must_follow; /* the context has a `prerequisite` that this queue has not yet been put behind */
} cle_queue;

struct cle_context {
    cle_object object;
    cl_context handle;
    cle_device device;
    cle_queue queue;
    cl_event prerequisite;
};

bool cle_context_open(cle_context *context, cle_engine *engine, cl_device_id device, cle_error *error);

/* Shares a host program's queue, with its context and device. */
bool cle_context_adopt(cle_context *context, cle_engine *engine, cl_command_queue queue, cle_error *error);

/* Starts the work of all queues, since a command may depend on one in another queue. */
bool cle_context_flush(cle_context *context, cle_error *error);
bool cle_context_finish(cle_context *context, double timeout, cle_error *error);

bool cle_queue_open(cle_queue *queue, cle_context *context, cle_error *error);
bool cle_queue_finish(cle_queue *queue, double timeout, cle_error *error);

/* Notes the newest command of a queue, and takes over one reference to its event. */
void cle_queue_record(cle_queue *queue, cl_event event);

/* The same for a command on the default queue that the script gets no event of, such as the first fill of new
 * memory or an unmapping. Every later command of any queue follows it, so the host need not wait. */
void cle_context_precede(cle_context *context, cl_event event);

/* Puts a queue behind that command. */
bool cle_queue_follow(cle_queue *queue, cle_error *error);

/* Holds back a host that runs far ahead of the device, so that queued commands take bounded memory. */
bool cle_queue_make_room(cle_queue *queue, cle_error *error);

#endif
