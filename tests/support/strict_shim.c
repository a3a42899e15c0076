/* Preloaded between the engine and the driver. It holds the engine to rules of the specification that PoCL
 * does not need, and says on standard error which one was broken. With LATE_CALLBACKS set, no event calls
 * back. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define DRIVER(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static cl_command_queue unflushed[2];
static cl_mem mapped;
static cl_event polled;

static cl_mem parent_of(cl_mem memory)
{
    cl_mem parent = NULL;
    clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    return parent;
}

static void check_command(cl_command_queue queue, cl_mem memory, cl_uint count, const cl_event *after)
{
    if (memory && mapped && (parent_of(memory) == mapped || parent_of(mapped) == memory))
        fputs("a buffer and its sub-buffer are in use at once\n", stderr);
    for (cl_uint i = 0; i < count; i++) {
        cl_command_queue other = NULL;
        clGetEventInfo(after[i], CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &other, NULL);
        if (other != queue && (other == unflushed[0] || other == unflushed[1]))
            fputs("an event's queue was not flushed\n", stderr);
    }
    unflushed[unflushed[0] && unflushed[0] != queue] = queue;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
cl_int clFlush(cl_command_queue queue)
{
    for (int i = 0; i < 2; i++)
        unflushed[i] = unflushed[i] == queue ? NULL : unflushed[i];
    return DRIVER(clFlush)(queue);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem memory, const void *pattern, size_t size,
                           size_t offset, size_t bytes, cl_uint count, const cl_event *after, cl_event *event)
{
    check_command(queue, memory, count, after);
    return DRIVER(clEnqueueFillBuffer)(queue, memory, pattern, size, offset, bytes, count, after, event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *after,
                                   cl_event *event)
{
    check_command(queue, NULL, count, after);
    return DRIVER(clEnqueueMarkerWithWaitList)(queue, count, after, event);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (index == 0 && mapped && parent_of(*(const cl_mem *)value) == mapped)
        fputs("a kernel takes a sub-buffer of a mapped buffer\n", stderr);
    return DRIVER(clSetKernelArg)(kernel, index, size, value);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint count, const cl_event *after, cl_event *event,
                         cl_int *status)
{
    mapped = memory;
    return DRIVER(clEnqueueMapBuffer)(queue, memory, blocking, flags, offset, size, count, after, event,
                                      status);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *data, cl_uint count,
                               const cl_event *after, cl_event *event)
{
    mapped = NULL;
    check_command(queue, NULL, count, after);
    return DRIVER(clEnqueueUnmapMemObject)(queue, memory, data, count, after, event);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size)
{
    const cl_int status = DRIVER(clGetEventInfo)(event, name, room, value, size);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value == CL_COMPLETE)
        polled = event;
    return status;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    polled = NULL;
    return DRIVER(clWaitForEvents)(count, events);
}

cl_int clReleaseEvent(cl_event event)
{
    if (event == polled)
        fputs("an event was polled and never waited for\n", stderr);
    return DRIVER(clReleaseEvent)(event);
}

cl_int clSetEventCallback(cl_event event, cl_int type, void(CL_CALLBACK *callback)(cl_event, cl_int, void *),
                          void *subject)
{
    return getenv("LATE_CALLBACKS") ? CL_SUCCESS : DRIVER(clSetEventCallback)(event, type, callback, subject);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
