/* Preloaded between the engine and the driver, it goes wrong as the variable FAULT says:
 *
 *   crash:KERNEL  a launch of that kernel aborts
 *   hang:KERNEL   it makes the file "hung" in the current folder, and never returns
 *   late:KERNEL   the same, and the parent process, which is timeout(1), acts as if its time were up
 *   idle          no launch or copy does anything; a caller that keeps waiting for progress is aborted */
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DRIVER(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool is_fault(const char *kind, const char *subject)
{
    const char *fault = getenv("FAULT");
    return fault && strncmp(fault, kind, strlen(kind)) == 0 && strcmp(fault + strlen(kind), subject) == 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset,
                              const size_t *global, const size_t *group, cl_uint count, const cl_event *after,
                              cl_event *event)
{
    char name[256] = "";
    DRIVER(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (is_fault("crash:", name)) {
        fputs("the driver's last words\n", stderr);
        abort();
    }
    if (is_fault("late:", name)) {
        signal(SIGTERM, SIG_DFL);
        kill(getppid(), SIGALRM);
    }
    while (is_fault("hang:", name) || is_fault("late:", name)) {
        close(creat("hung", S_IRUSR | S_IWUSR));
        pause();
    }
    static int launches;
    if (is_fault("idle", "") && ++launches > 2000)
        abort();
    if (is_fault("idle", ""))
        return DRIVER(clEnqueueMarkerWithWaitList)(queue, count, after, event);
    return DRIVER(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, global, group, count, after, event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t from, size_t to,
                           size_t size, cl_uint count, const cl_event *after, cl_event *event)
{
    if (is_fault("idle", ""))
        return DRIVER(clEnqueueMarkerWithWaitList)(queue, count, after, event);
    return DRIVER(clEnqueueCopyBuffer)(queue, source, target, from, to, size, count, after, event);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
