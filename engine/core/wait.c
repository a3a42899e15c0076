#include "wait.h"

#include "driver.h"

#include <stdlib.h>
#include <time.h>

/* How long an interruption can go unnoticed. A signal handler cannot wake a condition. */
static const double poll_seconds = 0.02;

struct cle_latch {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool open;
    atomic_int holders;
};

double cle_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

cle_latch *cle_latch_new(cle_error *error)
{
    cle_latch *latch = calloc(1, sizeof *latch);
    if (!latch) {
        cle_fail_as(error, CLE_NO_MEMORY, "not enough memory");
        return NULL;
    }
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&latch->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&latch->mutex, NULL);
    latch->holders = 2;
    return latch;
}

void cle_latch_free(cle_latch *latch)
{
    pthread_cond_destroy(&latch->changed);
    pthread_mutex_destroy(&latch->mutex);
    free(latch);
}

void cle_latch_drop(cle_latch *latch)
{
    if (--latch->holders == 0)
        cle_latch_free(latch);
}

void cle_latch_open(cle_latch *latch)
{
    pthread_mutex_lock(&latch->mutex);
    latch->open = true;
    pthread_mutex_unlock(&latch->mutex);
    pthread_cond_signal(&latch->changed);
    cle_latch_drop(latch);
}

bool cle_latch_poll(cle_latch *latch, cle_engine *engine, double deadline)
{
    const bool watches_host = engine->host_signalled && !engine->host_signalled(engine);
    const double until = fmin(deadline, cle_clock() + poll_seconds);
    const struct timespec limit = {(time_t)until, (long)((until - floor(until)) * 1e9)};
    pthread_mutex_lock(&latch->mutex);
    if (!latch->open)
        pthread_cond_timedwait(&latch->changed, &latch->mutex, &limit);
    const bool open = latch->open;
    pthread_mutex_unlock(&latch->mutex);
    if (watches_host && engine->host_signalled(engine))
        engine->interrupt_requested = true;
    return open;
}

bool cle_not_interrupted(const cle_engine *engine, cle_error *error)
{
    return !engine->interrupt_requested || cle_fail_as(error, CLE_INTERRUPTED, "interrupted");
}

static void CL_CALLBACK on_completion(cl_event event, cl_int status, void *latch)
{
    (void)event;
    (void)status;
    cle_latch_open(latch);
}

static bool query_pending(cl_event event, bool *pending, cle_error *error)
{
    cl_int status = CL_COMPLETE;
    *pending = false;
    if (!cle_check(error,
                   clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL),
                   "clGetEventInfo"))
        return false;
    *pending = status > CL_COMPLETE;
    return *pending || cle_check(error, status, "the command");
}

static bool may_go_on(const cle_engine *engine, double deadline, cle_error *error)
{
    return cle_not_interrupted(engine, error) &&
           (cle_clock() < deadline || cle_fail_as(error, CLE_TIMED_OUT, "timed out"));
}

static bool sleep_until_done(cle_engine *engine, cl_event event, double deadline, cle_error *error)
{
    cle_latch *latch = cle_latch_new(error);
    if (!latch)
        return false;
    if (!cle_check(error, clSetEventCallback(event, CL_COMPLETE, on_completion, latch),
                   "clSetEventCallback")) {
        cle_latch_free(latch);
        return false;
    }
    bool well = true;
    /* The status decides, since some drivers skip the callback of a command that failed. */
    for (bool pending = true; well && pending;) {
        cle_latch_poll(latch, engine, deadline);
        well = query_pending(event, &pending, error) && (!pending || may_go_on(engine, deadline, error));
    }
    cle_latch_drop(latch);
    if (well)
        engine->hurried = false;
    return well;
}

bool cle_wait(cle_engine *engine, cl_event event, double timeout, cle_error *error)
{
    bool pending = false;
    if (!cle_driver_usable(error) || !query_pending(event, &pending, error))
        return false;
    if (!pending)
        return true;
    const double deadline = cle_clock() + timeout;
    return may_go_on(engine, deadline, error) && sleep_until_done(engine, event, deadline, error);
}

bool cle_settle(cle_engine *engine, cl_event event)
{
    cle_error error;
    bool pending = false;
    if (!event || cle_driver_lost() || cle_wait(engine, event, engine->hurried ? 0 : CLE_FOREVER, &error))
        return true;
    query_pending(event, &pending, &error);
    return !pending;
}

void cle_forget_event(cl_event *event)
{
    if (*event && !cle_driver_lost())
        clReleaseEvent(*event);
    *event = NULL;
}
