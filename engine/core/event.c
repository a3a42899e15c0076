#include "event.h"

#include "wait.h"

/* It also paces the collector: a greater one costs collections, and a smaller lets dropped events pile up. */
enum { EVENT_WEIGHT = 768 };

static void release_event(cle_object *object)
{
    cle_event *event = (cle_event *)object;
    if (event->sharer)
        event->sharer->last_sharer = NULL;
    else
        cle_forget_event(&event->handle);
    cle_forget_event(&event->first);
}

static void open_event(cle_event *event, cle_object *owner, cle_context *context, const cle_command *command)
{
    cle_open(&event->object, owner, release_event, EVENT_WEIGHT);
    event->context = context;
    event->handle = command->result;
    event->first = command->first;
    if (command->queue->last_sharer) {
        clRetainEvent(event->handle);
    } else {
        event->sharer = command->queue;
        event->sharer->last_sharer = &event->sharer;
    }
    if (event->first)
        clRetainEvent(event->first);
}

static bool collect_dependencies(cle_command *command, cle_context *context, cle_error *error)
{
    command->wait_count = 0;
    for (size_t i = 0; i < command->after_count; i++) {
        cle_event *event = command->after[i];
        if (!cle_usable(&event->object, "event in 'after'", error))
            return false;
        /* A driver cannot wait across contexts, so the host does. */
        if (event->context == context)
            command->wait_room[command->wait_count++] = event->handle;
        else if (!cle_event_wait(event, CLE_FOREVER, error))
            return false;
    }
    command->wait_list = command->wait_count ? command->wait_room : NULL;
    /* Another queue's event may be waited for only once that queue has been flushed. */
    return !command->wait_count || !context->queue.next || cle_context_flush(context, error);
}

bool cle_command_begin(cle_command *command, cle_context *context, cle_error *error)
{
    if (!command->queue)
        command->queue = &context->queue;
    cle_queue *queue = command->queue;
    if (!cle_usable(&queue->object, "queue", error))
        return false;
    if (queue->context != context)
        return cle_fail(error, "the queue belongs to another context");
    command->queue_handle = queue->handle;
    command->result = NULL;
    if (command->observed_event)
        command->issued = cle_clock();
    return cle_not_interrupted(context->object.engine, error) && cle_queue_make_room(queue, error) &&
           cle_queue_follow(queue, error) && collect_dependencies(command, context, error);
}

bool cle_command_end(cle_command *command, cl_int status, const char *call, cle_error *error)
{
    if (status == CL_SUCCESS && !command->result) {
        status = clEnqueueMarkerWithWaitList(command->queue_handle, CLE_ORDERING(command));
        call = "clEnqueueMarkerWithWaitList";
    }
    if (status == CL_SUCCESS) {
        cle_context *context = command->queue->context;
        cle_queue_record(command->queue, command->result);
        if (command->event)
            open_event(command->event, &context->object, context, command);
        if (command->observed_event)
            open_event(command->observed_event, &context->object.engine->object, NULL, command);
    } else {
        cle_fail_driver(error, status, call);
        if (command->first) /* a retry would repeat the parts that are already enqueued */
            error->kind = CLE_FAILED;
    }
    cle_forget_event(&command->first);
    return status == CL_SUCCESS;
}

void cle_command_continue(cle_command *command)
{
    if (!command->first) {
        command->first = command->result;
        clRetainEvent(command->first);
    }
    cle_queue_record(command->queue, command->result);
    command->result = NULL;
}

bool cle_command_marker(cle_command *command, cle_context *context, cle_error *error)
{
    return cle_usable(&context->object, "context", error) && cle_command_begin(command, context, error) &&
           cle_command_end(command, CL_SUCCESS, NULL, error);
}

bool cle_command_adopt(cle_command *command, cle_context *context, cl_event event, cle_error *error)
{
    cl_command_queue queue = NULL;
    if (!cle_usable(&context->object, "context", error) ||
        !cle_check(error,
                   clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL),
                   "clGetEventInfo"))
        return false;
    if (queue != context->queue.handle)
        return cle_fail(error, "the event is not from the buffer's queue");
    if (!cle_command_begin(command, context, error))
        return false;
    clRetainEvent(event);
    command->result = event;
    return cle_command_end(command, CL_SUCCESS, NULL, error);
}

static bool start(cle_event *event, cle_error *error)
{
    return cle_usable(&event->object, "event", error) &&
           (!event->context || cle_context_flush(event->context, error));
}

bool cle_event_wait(cle_event *event, double timeout, cle_error *error)
{
    return start(event, error) && cle_wait(event->object.engine, event->handle, timeout, error);
}

static bool query_status(cl_event handle, cl_int *status, cle_error *error)
{
    return cle_check(error,
                     clGetEventInfo(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof *status, status, NULL),
                     "clGetEventInfo");
}

bool cle_event_status(cle_event *event, cl_int *status, cle_error *error)
{
    if (!start(event, error) || !query_status(event->handle, status, error))
        return false;
    if (!event->first || *status <= CL_RUNNING)
        return true;
    const bool is_known = query_status(event->first, status, error);
    if (*status == CL_COMPLETE)
        *status = CL_RUNNING;
    return is_known;
}

bool cle_event_times(cle_event *event, cl_ulong times[4], cle_error *error)
{
    static const cl_profiling_info moments[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_SUBMIT,
                                                CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END};
    if (!cle_event_wait(event, CLE_FOREVER, error))
        return false;
    for (int i = 0; i < 4; i++) {
        cl_event part = event->first && moments[i] != CL_PROFILING_COMMAND_END ? event->first : event->handle;
        const cl_int status = clGetEventProfilingInfo(part, moments[i], sizeof *times, &times[i], NULL);
        if (status == CL_PROFILING_INFO_NOT_AVAILABLE)
            return cle_fail(error, "the queue records no times; create it with CL_QUEUE_PROFILING_ENABLE "
                                   "(CL_PROFILING_INFO_NOT_AVAILABLE)");
        if (!cle_check(error, status, "clGetEventProfilingInfo"))
            return false;
    }
    return true;
}
