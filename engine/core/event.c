#include "event.h"

#include "wait.h"

enum { EVENT_WEIGHT = 2048 };

static void release_event(cle_object *object)
{
    cle_forget_event(&((cle_event *)object)->handle);
}

static bool collect_dependencies(cle_command *command, const cle_context *context, cle_error *error)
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
    return true;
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
    return cle_not_interrupted(context->object.engine, error) && cle_queue_make_room(queue, error) &&
           collect_dependencies(command, context, error);
}

bool cle_command_end(cle_command *command, cl_int status, const char *call, cle_error *error)
{
    if (status == CL_SUCCESS && !command->result) {
        status = clEnqueueMarkerWithWaitList(command->queue_handle, CLE_ORDERING(command));
        call = "clEnqueueMarkerWithWaitList";
    }
    if (!cle_check(error, status, call))
        return false;
    cle_event *event = command->event;
    event->context = command->queue->context;
    event->handle = command->result;
    cle_open(&event->object, &event->context->object, release_event, EVENT_WEIGHT);
    cle_queue_record(command->queue, event->handle);
    return true;
}

bool cle_command_marker(cle_command *command, cle_context *context, cle_error *error)
{
    return cle_usable(&context->object, "context", error) && cle_command_begin(command, context, error) &&
           cle_command_end(command, CL_SUCCESS, NULL, error);
}

static bool start(cle_event *event, cle_error *error)
{
    return cle_usable(&event->object, "event", error) && cle_context_flush(event->context, error);
}

bool cle_event_wait(cle_event *event, double timeout, cle_error *error)
{
    return start(event, error) && cle_wait(event->object.engine, event->handle, timeout, error);
}

bool cle_event_status(cle_event *event, cl_int *status, cle_error *error)
{
    return start(event, error) && cle_check(error,
                                            clGetEventInfo(event->handle, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                           sizeof *status, status, NULL),
                                            "clGetEventInfo");
}

bool cle_event_times(cle_event *event, cl_ulong times[4], cle_error *error)
{
    static const cl_profiling_info moments[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_SUBMIT,
                                                CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END};
    if (!cle_event_wait(event, CLE_FOREVER, error))
        return false;
    for (int i = 0; i < 4; i++) {
        const cl_int status =
            clGetEventProfilingInfo(event->handle, moments[i], sizeof *times, &times[i], NULL);
        if (status == CL_PROFILING_INFO_NOT_AVAILABLE)
            return cle_fail(error, "the queue records no times; create it with CL_QUEUE_PROFILING_ENABLE "
                                   "(CL_PROFILING_INFO_NOT_AVAILABLE)");
        if (!cle_check(error, status, "clGetEventProfilingInfo"))
            return false;
    }
    return true;
}
