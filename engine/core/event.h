/* Events, and the steps that every enqueued command shares. */
#ifndef CLE_EVENT_H
#define CLE_EVENT_H

#include "context.h"

typedef struct {
    cle_object object;
    cle_context *context; /* NULL for an observer's event, which outlives its context */
    cl_event handle;
    cl_event first;    /* where the driver ran the command in parts, and `handle` is the last of them */
    cle_queue *sharer; /* whose `last` has the same reference to `handle`, or NULL */
} cle_event;

/* Where and when a command runs. The caller fills in the first six members, and zeroes the others. */
typedef struct {
    cle_event *event, *observed_event; /* each is opened if the command is enqueued, unless it is NULL */
    cle_queue *queue;                  /* NULL for the context's default queue */
    cle_event **after;
    size_t after_count;
    cl_event *wait_room; /* space for `after_count` handles */

    cl_command_queue queue_handle;
    const cl_event *wait_list;
    cl_uint wait_count;
    cl_event result, first;

    /* For an observer. */
    double issued;
    size_t bytes;
    size_t unpadded_size; /* a launch's global size that forced slow work-groups on it, or 0 */
} cle_command;

/* The last three arguments of a clEnqueue call. */
#define CLE_ORDERING(command) (command)->wait_count, (command)->wait_list, &(command)->result

/* A driver call goes between these two. If it is left out, the second enqueues a marker, which
 * gives a command over no elements its event. */
bool cle_command_begin(cle_command *command, cle_context *context, cle_error *error);
bool cle_command_end(cle_command *command, cl_int status, const char *call, cle_error *error);

/* Goes between two driver calls that are parts of one command, after the earlier has succeeded. */
void cle_command_continue(cle_command *command);

/* Takes up a command that someone else has just put on the context's default queue, and retains its event. */
bool cle_command_adopt(cle_command *command, cle_context *context, cl_event event, cle_error *error);

/* On an in-order queue a marker is also a barrier. */
bool cle_command_marker(cle_command *command, cle_context *context, cle_error *error);

bool cle_event_wait(cle_event *event, double timeout, cle_error *error);

/* CL_QUEUED, CL_SUBMITTED, CL_RUNNING, CL_COMPLETE, or negative for a command that failed. */
bool cle_event_status(cle_event *event, cl_int *status, cle_error *error);

/* Waits, then gives the device's nanoseconds at which the command was queued, submitted, started and ended.
 */
bool cle_event_times(cle_event *event, cl_ulong times[4], cle_error *error);

#endif
