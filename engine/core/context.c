#include "context.h"

#include "driver.h"
#include "wait.h"

enum { CONTEXT_WEIGHT = 1 << 20, QUEUE_WEIGHT = 1 << 16, CHECKPOINT_INTERVAL = 4096 };

static void drop_queue(void *handle)
{
    clReleaseCommandQueue(handle);
}

static void drop_context(void *handle)
{
    clReleaseContext(handle);
}

static void forget_last(cle_queue *queue)
{
    if (queue->last_sharer) {
        *queue->last_sharer = NULL;
        queue->last_sharer = NULL;
        queue->last = NULL;
    }
    cle_forget_event(&queue->last);
}

static void release_queue(cle_object *object)
{
    cle_queue *queue = (cle_queue *)object;
    cle_error ignored;
    cle_context_flush(queue->context, &ignored);
    cle_settle(object->engine, queue->last);
    forget_last(queue);
    cle_forget_event(&queue->checkpoint);
    cle_engine_dispose(object->engine, drop_queue, queue->handle);
    for (cle_queue *other = &queue->context->queue; other; other = other->next)
        if (other->next == queue)
            other->next = queue->next;
}

static void release_context(cle_object *object)
{
    cle_forget_event(&((cle_context *)object)->prerequisite);
    cle_engine_dispose(object->engine, drop_context, ((cle_context *)object)->handle);
    cle_engine_catch_up(object->engine);
}

static void attach_queue(cle_queue *queue, cle_context *context, cl_command_queue handle)
{
    cle_open(&queue->object, &context->object, release_queue, QUEUE_WEIGHT);
    queue->context = context;
    queue->handle = handle;
    if (queue != &context->queue) {
        queue->must_follow = context->prerequisite != NULL;
        queue->next = context->queue.next;
        context->queue.next = queue;
    }
}

bool cle_queue_open(cle_queue *queue, cle_context *context, cle_error *error)
{
    if (!cle_usable(&context->object, "context", error))
        return false;
    cl_int status = CL_SUCCESS;
    cl_command_queue handle =
        clCreateCommandQueue(context->handle, context->device.id, CL_QUEUE_PROFILING_ENABLE, &status);
    if (!cle_check(error, status, "clCreateCommandQueue"))
        return false;
    attach_queue(queue, context, handle);
    return true;
}

bool cle_context_open(cle_context *context, cle_engine *engine, cl_device_id device, cle_error *error)
{
    if (!cle_usable(&engine->object, "engine", error) ||
        !cle_device_describe(&context->device, device, error))
        return false;
    cl_int status = CL_SUCCESS;
    context->handle = cle_driver_create_context(context->device.platform, device, &status);
    if (!cle_check(error, status, "clCreateContext"))
        return false;
    cle_open(&context->object, &engine->object, release_context, CONTEXT_WEIGHT);
    return cle_queue_open(&context->queue, context, error) || cle_abandon(&context->object);
}

static bool query_queue(cl_command_queue queue, cl_command_queue_info name, size_t size, void *value,
                        cle_error *error)
{
    return cle_check(error, clGetCommandQueueInfo(queue, name, size, value, NULL), "clGetCommandQueueInfo");
}

bool cle_context_adopt(cle_context *context, cle_engine *engine, cl_command_queue queue, cle_error *error)
{
    const cl_device_id *devices = NULL;
    size_t device_count = 0;
    cl_device_id device = NULL;
    cl_command_queue_properties properties = 0;
    /* Listing the devices records the driver's start, which the check for forks needs. */
    if (!cle_usable(&engine->object, "engine", error) ||
        !cle_driver_devices(&devices, &device_count, error) ||
        !query_queue(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context->handle, error) ||
        !query_queue(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, error) ||
        !query_queue(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, error) ||
        !cle_device_describe(&context->device, device, error))
        return false;
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return cle_fail(error, "the queue is out of order; an in-order queue is needed");
    clRetainContext(context->handle);
    clRetainCommandQueue(queue);
    cle_open(&context->object, &engine->object, release_context, CONTEXT_WEIGHT);
    attach_queue(&context->queue, context, queue);
    context->queue.shared = true;
    return true;
}

bool cle_context_flush(cle_context *context, cle_error *error)
{
    if (!cle_usable(&context->object, "context", error))
        return false;
    for (cle_queue *queue = &context->queue; queue; queue = queue->next) {
        if (queue->unflushed && !cle_check(error, clFlush(queue->handle), "clFlush"))
            return false;
        queue->unflushed = false;
    }
    return true;
}

void cle_queue_record(cle_queue *queue, cl_event event)
{
    forget_last(queue);
    queue->last = event;
    queue->unflushed = true;
    queue->since_checkpoint++;
}

void cle_context_precede(cle_context *context, cl_event event)
{
    cle_queue_record(&context->queue, event);
    cle_forget_event(&context->prerequisite);
    clRetainEvent(event);
    context->prerequisite = event;
    for (cle_queue *queue = context->queue.next; queue; queue = queue->next)
        queue->must_follow = true;
}

bool cle_queue_follow(cle_queue *queue, cle_error *error)
{
    if (!queue->must_follow)
        return true;
    cl_event marker = NULL;
    if (!cle_context_flush(queue->context, error) ||
        !cle_check(error,
                   clEnqueueMarkerWithWaitList(queue->handle, 1, &queue->context->prerequisite, &marker),
                   "clEnqueueMarkerWithWaitList"))
        return false;
    cle_queue_record(queue, marker);
    queue->must_follow = false;
    return true;
}

/* Waits for one of the queue's own handles and clears it, so that a failure is reported once. */
static bool retire(cle_queue *queue, cl_event *event, double timeout, cle_error *error)
{
    if (!cle_context_flush(queue->context, error))
        return false;
    const bool done = !*event || cle_wait(queue->object.engine, *event, timeout, error);
    if (!done && error->kind != CLE_FAILED)
        return false;
    if (event == &queue->last)
        forget_last(queue);
    else
        cle_forget_event(event);
    return done;
}

bool cle_queue_make_room(cle_queue *queue, cle_error *error)
{
    if (queue->since_checkpoint < CHECKPOINT_INTERVAL)
        return true;
    if (!retire(queue, &queue->checkpoint, CLE_FOREVER, error))
        return false;
    if (queue->last)
        clRetainEvent(queue->last);
    queue->checkpoint = queue->last;
    queue->since_checkpoint = 0;
    return true;
}

bool cle_queue_finish(cle_queue *queue, double timeout, cle_error *error)
{
    if (!cle_usable(&queue->object, "queue", error))
        return false;
    if (queue->shared) {
        cl_event marker = NULL;
        if (!cle_check(error, clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &marker),
                       "clEnqueueMarkerWithWaitList"))
            return false;
        cle_queue_record(queue, marker);
    }
    return retire(queue, &queue->last, timeout, error);
}

bool cle_context_finish(cle_context *context, double timeout, cle_error *error)
{
    if (!cle_usable(&context->object, "context", error))
        return false;
    const double deadline = cle_clock() + timeout;
    for (cle_queue *queue = &context->queue; queue; queue = queue->next)
        if (!cle_queue_finish(queue, deadline - cle_clock(), error))
            return false;
    return true;
}
