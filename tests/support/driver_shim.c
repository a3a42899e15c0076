/* Preloaded between the engine and the driver. It reports at exit any handles that were not released,
 * and acts out other drivers, as the words in the variable SHIM say:
 *
 *   no-arg-info  kernels do not describe their parameters
 *   spelling     "uint*" is spelt "unsigned int *"
 *   gpu          the device claims to be a GPU without double precision or images
 *   failing      every command reports that it failed
 *   racing       every other build fails without a word, as when another process is at the cache
 *   full         every other clCreateBuffer finds no memory */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DRIVER(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static atomic_long references;

static bool acts(const char *word)
{
    const char *words = getenv("SHIM");
    return words && strstr(words, word);
}

__attribute__((destructor)) static void report(void)
{
    if (references != 0)
        fprintf(stderr, "%ld driver references are left\n", (long)references);
}

static void *counted(void *handle)
{
    references += handle != NULL;
    return handle;
}

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define COUNT_REFERENCES(noun, type) \
    cl_int clRetain##noun(type handle) \
    { \
        references++; \
        return DRIVER(clRetain##noun)(handle); \
    } \
    cl_int clRelease##noun(type handle) \
    { \
        references--; \
        return DRIVER(clRelease##noun)(handle); \
    }
COUNT_REFERENCES(CommandQueue, cl_command_queue)
COUNT_REFERENCES(Context, cl_context)
COUNT_REFERENCES(Event, cl_event)
COUNT_REFERENCES(Kernel, cl_kernel)
COUNT_REFERENCES(MemObject, cl_mem)
COUNT_REFERENCES(Program, cl_program)
COUNT_REFERENCES(Sampler, cl_sampler)

/* The parameters and the arguments are each in brackets. */
#define COUNT_NEW(type, function, parameters, arguments) \
    type function parameters \
    { \
        return counted(DRIVER(function) arguments); \
    }
typedef void CL_CALLBACK notify(const char *, const void *, size_t, void *);
COUNT_NEW(cl_context, clCreateContext,
          (const cl_context_properties *a, cl_uint b, const cl_device_id *c, notify *d, void *e, cl_int *f),
          (a, b, c, d, e, f))
COUNT_NEW(cl_command_queue, clCreateCommandQueue,
          (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *d), (a, b, c, d))
COUNT_NEW(cl_mem, clCreateSubBuffer,
          (cl_mem a, cl_mem_flags b, cl_buffer_create_type c, const void *d, cl_int *e), (a, b, c, d, e))
COUNT_NEW(cl_mem, clCreateImage,
          (cl_context a, cl_mem_flags b, const cl_image_format *c, const cl_image_desc *d, void *e,
           cl_int *f),
          (a, b, c, d, e, f))
COUNT_NEW(cl_sampler, clCreateSampler,
          (cl_context a, cl_bool b, cl_addressing_mode c, cl_filter_mode d, cl_int *e), (a, b, c, d, e))
COUNT_NEW(cl_program, clCreateProgramWithSource,
          (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *e), (a, b, c, d, e))
COUNT_NEW(cl_kernel, clCreateKernel, (cl_program a, const char *b, cl_int *c), (a, b, c))

/* The same, without the queue and the three that order a command. */
#define UNPACK(...) __VA_ARGS__
#define COUNT_EVENT(function, parameters, arguments) \
    cl_int function(cl_command_queue queue, UNPACK parameters cl_uint count, const cl_event *after, \
                    cl_event *event) \
    { \
        const cl_int status = DRIVER(function)(queue, UNPACK arguments count, after, event); \
        references += status == CL_SUCCESS && event; \
        return status; \
    }
typedef const size_t *sizes;
COUNT_EVENT(clEnqueueMarkerWithWaitList, (), ())
COUNT_EVENT(clEnqueueNDRangeKernel, (cl_kernel a, cl_uint b, sizes c, sizes d, sizes e, ), (a, b, c, d, e, ))
COUNT_EVENT(clEnqueueReadBuffer, (cl_mem a, cl_bool b, size_t c, size_t d, void *e, ), (a, b, c, d, e, ))
COUNT_EVENT(clEnqueueWriteBuffer, (cl_mem a, cl_bool b, size_t c, size_t d, const void *e, ),
            (a, b, c, d, e, ))
COUNT_EVENT(clEnqueueFillBuffer, (cl_mem a, const void *b, size_t c, size_t d, size_t e, ), (a, b, c, d, e, ))
COUNT_EVENT(clEnqueueCopyBuffer, (cl_mem a, cl_mem b, size_t c, size_t d, size_t e, ), (a, b, c, d, e, ))
COUNT_EVENT(clEnqueueFillImage, (cl_mem a, const void *b, sizes c, sizes d, ), (a, b, c, d, ))
COUNT_EVENT(clEnqueueUnmapMemObject, (cl_mem a, void *b, ), (a, b, ))

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint count, const cl_event *after, cl_event *event,
                         cl_int *status)
{
    return counted(DRIVER(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, size, count, after,
                                              event, status));
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    static int calls;
    if (acts("full") && calls++ % 2 == 0) {
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    return counted(DRIVER(clCreateBuffer)(context, flags, size, host, status));
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void(CL_CALLBACK *done)(cl_program, void *), void *subject)
{
    static int calls;
    if (acts("racing") && calls++ % 2 == 0)
        return CL_BUILD_PROGRAM_FAILURE;
    return DRIVER(clBuildProgram)(program, count, devices, options, done, subject);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t room, void *value,
                          size_t *size)
{
    static const char spelt_out[] = "unsigned int *";
    if (acts("no-arg-info"))
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    char type[64] = "";
    if (acts("spelling") && name == CL_KERNEL_ARG_TYPE_NAME)
        DRIVER(clGetKernelArgInfo)(kernel, index, name, sizeof type, type, NULL);
    if (strcmp(type, "uint*") != 0)
        return DRIVER(clGetKernelArgInfo)(kernel, index, name, room, value, size);
    if (size)
        *size = sizeof spelt_out;
    if (value)
        snprintf(value, room, "%s", spelt_out);
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size)
{
    const cl_int status = DRIVER(clGetDeviceInfo)(device, name, room, value, size);
    if (value && acts("gpu") && name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (value && acts("gpu") && (name == CL_DEVICE_DOUBLE_FP_CONFIG || name == CL_DEVICE_IMAGE_SUPPORT))
        memset(value, 0, room);
    return status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size)
{
    const cl_int status = DRIVER(clGetEventInfo)(event, name, room, value, size);
    if (acts("failing") && name == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value == CL_COMPLETE)
        *(cl_int *)value = CL_OUT_OF_RESOURCES;
    return status;
}
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
