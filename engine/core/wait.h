/* Waiting that an interruption or a deadline can end. The driver's own waits allow neither. */
#ifndef CLE_WAIT_H
#define CLE_WAIT_H

#include "object.h"

#include <math.h>

#define CLE_FOREVER HUGE_VAL

/* Monotonic seconds. */
double cle_clock(void);

/* A one-shot signal between two threads. It frees itself once it has been both opened and dropped. */
typedef struct cle_latch cle_latch;

cle_latch *cle_latch_new(cle_error *error);
void cle_latch_open(cle_latch *latch);
void cle_latch_drop(cle_latch *latch);

/* For a latch that no other thread ever got. */
void cle_latch_free(cle_latch *latch);

/* Waits a short while, never past the deadline, and says whether the latch is open. */
bool cle_latch_poll(cle_latch *latch, cle_engine *engine, double deadline);

/* False, with CLE_INTERRUPTED, if an interruption is requested. The request stays. */
bool cle_not_interrupted(const cle_engine *engine, cle_error *error);

/* Waits for a flushed command. A command that failed is an error. */
bool cle_wait(cle_engine *engine, cl_event event, double timeout, cle_error *error);

/* The wait for closing, which cannot fail: false if the command was left running. */
bool cle_settle(cle_engine *engine, cl_event event);

/* Releases and clears a handle, if there is one. */
void cle_forget_event(cl_event *event);

#endif
