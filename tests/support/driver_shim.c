/* Preloaded between the engine and the driver. It reports at exit any handles that were not released,
 * and acts out other drivers, as the words in the variable SHIM say:
 *
 *   no-arg-info  kernels do not describe their parameters
 *   spelling     "uint*" is spelt "unsigned int *"
 *   gpu          the device claims to be a GPU without double precision or images
 *   textures     such a GPU has images after all
 *   clover       PoCL's "basic" device claims to be a GPU of OpenCL 1.1
 *   small        its limits are 256 items a group, 32 KiB local, 64 KiB constant and 256 MiB an allocation
 *   registers    a kernel allows 16 items a group, or N with registers=N, whatever the device does; a launch
 *                with more is refused
 *   failing      every command reports that it failed
 *   racing       every other build fails without a word, as when another process is at the cache
 *   full         every other clCreateBuffer finds no memory
 *
 * With SHIM_PROGRAMS set to a folder, it saves each program there, under a comment with its flags.
 * Loaded as a Lua module too, it can fail any one call. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <lauxlib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DRIVER(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static atomic_long references;

static atomic_long calls_to_failure;

static bool fails(void)
{
    return calls_to_failure > 0 && --calls_to_failure == 0;
}

/* fail_after(n) makes the nth call from now fail, or none for 0. It returns how many were still to go, and
 * the references. */
static int fail_after(lua_State *L)
{
    lua_pushinteger(L, atomic_exchange(&calls_to_failure, luaL_checkinteger(L, 1)));
    lua_pushinteger(L, references);
    return 2;
}

int luaopen_driver_shim(lua_State *L)
{
    lua_pushcfunction(L, fail_after);
    return 1;
}

static void *refuse(cl_int *status)
{
    *status = CL_OUT_OF_RESOURCES;
    return NULL;
}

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
        return fails() ? refuse(status) : counted(DRIVER(function) arguments); \
    }
typedef void CL_CALLBACK notify(const char *, const void *, size_t, void *);
COUNT_NEW(cl_context, clCreateContext,
          (const cl_context_properties *a, cl_uint b, const cl_device_id *c, notify *d, void *e,
           cl_int *status),
          (a, b, c, d, e, status))
COUNT_NEW(cl_command_queue, clCreateCommandQueue,
          (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *status), (a, b, c, status))
COUNT_NEW(cl_mem, clCreateSubBuffer,
          (cl_mem a, cl_mem_flags b, cl_buffer_create_type c, const void *d, cl_int *status),
          (a, b, c, d, status))
COUNT_NEW(cl_mem, clCreateImage,
          (cl_context a, cl_mem_flags b, const cl_image_format *c, const cl_image_desc *d, void *e,
           cl_int *status),
          (a, b, c, d, e, status))
COUNT_NEW(cl_sampler, clCreateSampler,
          (cl_context a, cl_bool b, cl_addressing_mode c, cl_filter_mode d, cl_int *status),
          (a, b, c, d, status))
COUNT_NEW(cl_program, clCreateProgramWithSource,
          (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *status), (a, b, c, d, status))
COUNT_NEW(cl_kernel, clCreateKernel, (cl_program a, const char *b, cl_int *status), (a, b, status))

#define MAY_FAIL(function, parameters, arguments) \
    cl_int function parameters \
    { \
        return fails() ? CL_OUT_OF_RESOURCES : DRIVER(function) arguments; \
    }
typedef void CL_CALLBACK on_event(cl_event, cl_int, void *);
typedef void CL_CALLBACK on_memory(cl_mem, void *);
MAY_FAIL(clFlush, (cl_command_queue a), (a))
MAY_FAIL(clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d))
MAY_FAIL(clSetEventCallback, (cl_event a, cl_int b, on_event *c, void *d), (a, b, c, d))
MAY_FAIL(clSetMemObjectDestructorCallback, (cl_mem a, on_memory *b, void *c), (a, b, c))
MAY_FAIL(clGetPlatformInfo, (cl_platform_id a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
MAY_FAIL(clGetProgramInfo, (cl_program a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
MAY_FAIL(clGetKernelInfo, (cl_kernel a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
MAY_FAIL(clGetEventProfilingInfo, (cl_event a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
MAY_FAIL(clGetProgramBuildInfo, (cl_program a, cl_device_id b, cl_uint c, size_t d, void *e, size_t *f),
         (a, b, c, d, e, f))
MAY_FAIL(clGetSupportedImageFormats,
         (cl_context a, cl_mem_flags b, cl_uint c, cl_uint d, cl_image_format *e, cl_uint *f),
         (a, b, c, d, e, f))

/* The same, without the queue and the three that order a command. */
#define UNPACK(...) __VA_ARGS__
#define COUNT_EVENT(function, parameters, arguments) \
    cl_int function(cl_command_queue queue, UNPACK parameters cl_uint count, const cl_event *after, \
                    cl_event *event) \
    { \
        const cl_int status = \
            fails() ? CL_OUT_OF_RESOURCES : DRIVER(function)(queue, UNPACK arguments count, after, event); \
        references += status == CL_SUCCESS && event; \
        return status; \
    }
typedef const size_t *sizes;
COUNT_EVENT(clEnqueueMarkerWithWaitList, (), ())
COUNT_EVENT(clEnqueueReadBuffer, (cl_mem a, cl_bool b, size_t c, size_t d, void *e, ), (a, b, c, d, e, ))
COUNT_EVENT(clEnqueueWriteBuffer, (cl_mem a, cl_bool b, size_t c, size_t d, const void *e, ),
            (a, b, c, d, e, ))
COUNT_EVENT(clEnqueueFillBuffer, (cl_mem a, const void *b, size_t c, size_t d, size_t e, ), (a, b, c, d, e, ))
COUNT_EVENT(clEnqueueCopyBuffer, (cl_mem a, cl_mem b, size_t c, size_t d, size_t e, ), (a, b, c, d, e, ))
COUNT_EVENT(clEnqueueFillImage, (cl_mem a, const void *b, sizes c, sizes d, ), (a, b, c, d, ))
COUNT_EVENT(clEnqueueReadImage, (cl_mem a, cl_bool b, sizes c, sizes d, size_t e, size_t f, void *g, ),
            (a, b, c, d, e, f, g, ))
COUNT_EVENT(clEnqueueUnmapMemObject, (cl_mem a, void *b, ), (a, b, ))

static size_t kernel_group_limit(void)
{
    const char *words = getenv("SHIM"), *given = words ? strstr(words, "registers=") : NULL;
    return given ? strtoul(strchr(given, '=') + 1, NULL, 10) : acts("registers") ? 16 : SIZE_MAX;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, sizes offset,
                              sizes global, sizes group, cl_uint count, const cl_event *after,
                              cl_event *event)
{
    size_t items = 1;
    for (cl_uint axis = 0; group && axis < axes; axis++)
        items *= group[axis];
    if (items > kernel_group_limit())
        return CL_INVALID_WORK_GROUP_SIZE;
    const cl_int status = fails() ? CL_OUT_OF_RESOURCES
                                  : DRIVER(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, global, group,
                                                                   count, after, event);
    references += status == CL_SUCCESS && event;
    return status;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint count, const cl_event *after, cl_event *event,
                         cl_int *status)
{
    if (fails())
        return refuse(status);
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
    return fails() ? refuse(status) : counted(DRIVER(clCreateBuffer)(context, flags, size, host, status));
}

static void save_program(cl_program program, const char *options, const char *folder)
{
    size_t size = 0;
    DRIVER(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char *source = calloc(1, size + 1);
    DRIVER(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, size, source, NULL);
    char path[4096];
    snprintf(path, sizeof path, "%s/pXXXXXX.cl", folder);
    FILE *file = fdopen(mkstemps(path, 3), "w");
    if (file) {
        fprintf(file, "// %s\n%s", options ? options : "", source);
        fclose(file);
    }
    free(source);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void(CL_CALLBACK *done)(cl_program, void *), void *subject)
{
    static int calls;
    if (acts("racing") && calls++ % 2 == 0)
        return CL_BUILD_PROGRAM_FAILURE;
    const cl_int status = fails() ? CL_OUT_OF_RESOURCES
                                  : DRIVER(clBuildProgram)(program, count, devices, options, done, subject);
    const char *folder = getenv("SHIM_PROGRAMS");
    if (folder && status == CL_SUCCESS)
        save_program(program, options, folder);
    return status;
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t room, void *value,
                          size_t *size)
{
    static const char spelt_out[] = "unsigned int *";
    if (fails())
        return CL_OUT_OF_RESOURCES;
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

static void lower(void *limit, cl_ulong most)
{
    *(cl_ulong *)limit = *(cl_ulong *)limit < most ? *(cl_ulong *)limit : most;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint name, size_t room, void *value,
                                size_t *size)
{
    if (fails())
        return CL_OUT_OF_RESOURCES;
    const cl_int status = DRIVER(clGetKernelWorkGroupInfo)(kernel, device, name, room, value, size);
    if (value && acts("small") && name == CL_KERNEL_WORK_GROUP_SIZE)
        lower(value, 256);
    if (value && name == CL_KERNEL_WORK_GROUP_SIZE)
        lower(value, kernel_group_limit());
    return status;
}

static bool is_clover(cl_device_id device)
{
    char name[256] = "";
    if (acts("clover"))
        DRIVER(clGetDeviceInfo)(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    return strstr(name, "basic") == name || strstr(name, "cpu-minimal") == name;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size)
{
    static const cl_ulong small[][2] = {{CL_DEVICE_MAX_WORK_GROUP_SIZE, 256},
                                        {CL_DEVICE_LOCAL_MEM_SIZE, 32 << 10},
                                        {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 64 << 10},
                                        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, 256 << 20}};
    if (fails())
        return CL_OUT_OF_RESOURCES;
    const cl_int status = DRIVER(clGetDeviceInfo)(device, name, room, value, size);
    if (value && acts("gpu") && name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (value && acts("gpu") &&
        (name == CL_DEVICE_DOUBLE_FP_CONFIG || (name == CL_DEVICE_IMAGE_SUPPORT && !acts("textures"))))
        memset(value, 0, room);
    if (value && name == CL_DEVICE_TYPE && is_clover(device))
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (value && name == CL_DEVICE_VERSION && is_clover(device))
        strncpy(value, "OpenCL 1.1 Mesa", room);
    for (size_t i = 0; value && acts("small") && i < sizeof small / sizeof *small; i++)
        if (name == small[i][0])
            lower(value, small[i][1]);
    return status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size)
{
    if (fails())
        return CL_OUT_OF_RESOURCES;
    const cl_int status = DRIVER(clGetEventInfo)(event, name, room, value, size);
    if (acts("failing") && name == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value == CL_COMPLETE)
        *(cl_int *)value = CL_OUT_OF_RESOURCES;
    return status;
}
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
