#include "wait.h"

#include "driver.h"

#include <stdlib.h>
#include <time.h>

/* How long an interruption can go unnoticed. A signal handler cannot wake a condition. */
static const double poll_seconds = 0.02;

/* Where a driver's callbacks come late, an event is polled as well: after this long, and then after this
 * share of the time so far. A short timer slows every wait by microseconds, so elsewhere only a few waits
 * look for that. */
static const double eager_seconds = 5e-5, eager_share = 1.0 / 16;
enum { WAITS_PER_LOOK = 64 };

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
    /* The query is no synchronisation point: only this call makes what the command wrote visible. */
    return *pending || (cle_check(error, status, "the command") &&
                        cle_check(error, clWaitForEvents(1, &event), "clWaitForEvents"));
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
    bool was_called = false;
    const double started = cle_clock();
    const bool is_eager = engine->callbacks_are_late || engine->waits++ % WAITS_PER_LOOK == 0;
    /* The status decides, since some drivers skip the callback of a command that failed. */
    for (bool pending = true; well && pending;) {
        const double now = cle_clock();
        const double pause = is_eager ? fmax(eager_seconds, eager_share * (now - started)) : CLE_FOREVER;
        was_called = cle_latch_poll(latch, engine, fmin(deadline, now + pause));
        well = query_pending(event, &pending, error) && (!pending || may_go_on(engine, deadline, error));
    }
    cle_latch_drop(latch);
    if (well) {
        engine->skips_waits = false;
        engine->callbacks_are_late = !was_called;
    }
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
    if (!event || cle_driver_lost() || cle_wait(engine, event, engine->skips_waits ? 0 : CLE_FOREVER, &error))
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
