/* clengine.vkfft, for clengine.tensor.fourier: transforms along one axis of a complex buffer, in place. */
#include <clengine.h>
#include <locale.h>
#include <stdio.h>

/* VkFFT prints a failed build's source, and sets the whole process's locale. new_plan sets its thread's. */
#define printf(...) 0
#define setlocale(category, name) "C"
#define VKFFT_BACKEND 3 /* OpenCL */
#include <vkFFT.h>

#define PLAN "clengine.vkfft.plan"

/* VkFFT keeps pointers to the fields after its own. */
typedef struct {
    VkFFTApplication application;
    cl_context context; /* retained; NULL once closed */
    cl_device_id device;
    cl_command_queue queue;
    cl_mem memory;
    uint64_t bytes;
    size_t element_size;
    bool is_inverse;
} fft_plan;

static clengine_buffer check_complex(lua_State *L, int index)
{
    const clengine_buffer buffer = clengine_check_buffer(L, index, CLENGINE_READ_WRITE);
    luaL_argcheck(L, strcmp(buffer.type, "float2") == 0 || strcmp(buffer.type, "double2") == 0, index,
                  "expected a buffer of float2 or double2");
    luaL_argcheck(L, buffer.offset == 0, index, "expected no slice that starts inside its buffer");
    return buffer;
}

static int close_plan(lua_State *L)
{
    fft_plan *plan = luaL_checkudata(L, 1, PLAN);
    if (plan->context) {
        deleteVkFFT(&plan->application);
        clReleaseContext(plan->context);
        plan->context = NULL;
    }
    return 0;
}

/* vkfft.plan(buffer, length, stride, inverse) -> plan */
static int new_plan(lua_State *L)
{
    const lua_Integer length = luaL_checkinteger(L, 2), stride = luaL_checkinteger(L, 3);
    const bool is_inverse = lua_toboolean(L, 4);
    lua_settop(L, 4);
    fft_plan *plan = memset(lua_newuserdatauv(L, sizeof *plan, 0), 0, sizeof *plan);
    luaL_setmetatable(L, PLAN);
    const clengine_buffer buffer = check_complex(L, 1);
    luaL_argcheck(L, length > 1 && buffer.count > 0 && buffer.count % length == 0, 2,
                  "expected a length from 2 that divides the buffer's");
    luaL_argcheck(L, stride > 0 && buffer.count / length % stride == 0, 3,
                  "expected a stride that divides the number of lines");

    clGetCommandQueueInfo(buffer.queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &plan->device, NULL);
    plan->memory = buffer.memory;
    plan->element_size = buffer.element_size;
    plan->bytes = buffer.count * buffer.element_size;
    plan->is_inverse = is_inverse;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return luaL_error(L, "not enough memory");
    const locale_t previous = uselocale(plain);
    const bool is_strided = stride > 1;
    plan->context = buffer.context;
    const VkFFTResult result = initializeVkFFT(
        &plan->application,
        (VkFFTConfiguration){
            .FFTdim = is_strided ? 2 : 1,
            .size = {is_strided ? stride : length, is_strided ? length : 1, 1},
            .omitDimension = {is_strided},
            .numberBatches = buffer.count / length / stride,
            .doublePrecision = buffer.element_size == sizeof(cl_double2),
            .makeForwardPlanOnly = !is_inverse,
            .makeInversePlanOnly = is_inverse,
            .normalize = 1,
            .useLUT = 1, /* or else it takes native_sin, whose accuracy is the driver's choice */
            .device = &plan->device,
            .context = &plan->context,
            .buffer = &plan->memory,
            .bufferSize = &plan->bytes,
        });
    uselocale(previous);
    freelocale(plain);
    if (result != VKFFT_SUCCESS) {
        plan->context = NULL; /* VkFFT has freed what it made */
        return luaL_error(L, "VkFFT could not plan a transform of length %I: error %d", length, (int)result);
    }
    clRetainContext(plan->context);
    return 1;
}

/* plan:transform(buffer) -> event */
static int transform(lua_State *L)
{
    fft_plan *plan = luaL_checkudata(L, 1, PLAN);
    const clengine_buffer buffer = check_complex(L, 2);
    luaL_argcheck(L, plan->context, 1, "the plan is closed");
    luaL_argcheck(L,
                  buffer.context == plan->context && buffer.element_size == plan->element_size &&
                      buffer.count * buffer.element_size == plan->bytes,
                  2, "expected the plan's context, type and length");
    plan->memory = buffer.memory;
    plan->queue = buffer.queue;
    VkFFTLaunchParams launch = {.commandQueue = &plan->queue, .buffer = &plan->memory};
    const VkFFTResult result = VkFFTAppend(&plan->application, plan->is_inverse ? 1 : -1, &launch);
    if (result != VKFFT_SUCCESS)
        return luaL_error(L, "VkFFT could not queue a transform: error %d", (int)result);
    return clengine_adopt_event(L, 2, "fft", NULL) ? 1 : lua_error(L);
}

CLENGINE_API int luaopen_clengine_vkfft(lua_State *L)
{
    static const luaL_Reg methods[] = {{"transform", transform},
                                       {"close", close_plan},
                                       {"__close", close_plan},
                                       {"__gc", close_plan},
                                       {NULL, NULL}};
    static const luaL_Reg functions[] = {{"plan", new_plan}, {NULL, NULL}};
    luaL_newmetatable(L, PLAN);
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    luaL_newlib(L, functions);
    return 1;
}
