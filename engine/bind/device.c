/* Devices, as plain tables of facts. */
#include "bind.h"

#include "core/driver.h"

#include <ctype.h>
#include <string.h>

typedef enum { TEXT, WORDS, NUMBER, FLAG, SIZES, DEVICE_TYPE } answer_form;

typedef struct {
    const char *key;
    cl_uint query;
    answer_form form;
} fact;

static const fact device_facts[] = {
    {"name", CL_DEVICE_NAME, TEXT},
    {"type", CL_DEVICE_TYPE, DEVICE_TYPE},
    {"vendor", CL_DEVICE_VENDOR, TEXT},
    {"version", CL_DEVICE_VERSION, TEXT},
    {"driver_version", CL_DRIVER_VERSION, TEXT},
    {"language_version", CL_DEVICE_OPENCL_C_VERSION, TEXT},
    {"extensions", CL_DEVICE_EXTENSIONS, WORDS},
    {"compute_units", CL_DEVICE_MAX_COMPUTE_UNITS, NUMBER},
    {"clock_mhz", CL_DEVICE_MAX_CLOCK_FREQUENCY, NUMBER},
    {"native_float_width", CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, NUMBER},
    {"global_memory", CL_DEVICE_GLOBAL_MEM_SIZE, NUMBER},
    {"cache", CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, NUMBER},
    {"cache_line", CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, NUMBER},
    {"local_memory", CL_DEVICE_LOCAL_MEM_SIZE, NUMBER},
    {"constant_memory", CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, NUMBER},
    {"max_allocation", CL_DEVICE_MAX_MEM_ALLOC_SIZE, NUMBER},
    {"alignment_bits", CL_DEVICE_MEM_BASE_ADDR_ALIGN, NUMBER},
    {"max_group", CL_DEVICE_MAX_WORK_GROUP_SIZE, NUMBER},
    {"max_group_sizes", CL_DEVICE_MAX_WORK_ITEM_SIZES, SIZES},
    {"max_parameter_bytes", CL_DEVICE_MAX_PARAMETER_SIZE, NUMBER},
    {"timer_resolution_ns", CL_DEVICE_PROFILING_TIMER_RESOLUTION, NUMBER},
    {"double", CL_DEVICE_DOUBLE_FP_CONFIG, FLAG},
    {"unified_memory", CL_DEVICE_HOST_UNIFIED_MEMORY, FLAG},
    {"images", CL_DEVICE_IMAGE_SUPPORT, FLAG},
    {"max_image2d_width", CL_DEVICE_IMAGE2D_MAX_WIDTH, NUMBER},
    {"max_image2d_height", CL_DEVICE_IMAGE2D_MAX_HEIGHT, NUMBER},
    {"max_image3d_width", CL_DEVICE_IMAGE3D_MAX_WIDTH, NUMBER},
    {"max_image3d_height", CL_DEVICE_IMAGE3D_MAX_HEIGHT, NUMBER},
    {"max_image3d_depth", CL_DEVICE_IMAGE3D_MAX_DEPTH, NUMBER},
    {NULL, 0, TEXT},
};

static const fact platform_facts[] = {
    {"platform", CL_PLATFORM_NAME, TEXT},
    {"platform_vendor", CL_PLATFORM_VENDOR, TEXT},
    {"platform_version", CL_PLATFORM_VERSION, TEXT},
    {"platform_extensions", CL_PLATFORM_EXTENSIONS, WORDS},
    {NULL, 0, TEXT},
};

static void push_trimmed(lua_State *L, const char *text)
{
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    lua_pushlstring(L, text, length);
}

static void push_set_of_words(lua_State *L, const char *text)
{
    lua_newtable(L);
    for (size_t length = 0; *(text += strspn(text, " ")); text += length) {
        length = strcspn(text, " ");
        lua_pushlstring(L, text, length);
        lua_pushboolean(L, true);
        lua_rawset(L, -3);
    }
}

static const char *type_name(cl_device_type type)
{
    if (type & CL_DEVICE_TYPE_GPU)
        return "gpu";
    if (type & CL_DEVICE_TYPE_CPU)
        return "cpu";
    return type & CL_DEVICE_TYPE_ACCELERATOR ? "accelerator" : "other";
}

static void push_answer(lua_State *L, answer_form form, const void *answer, size_t size)
{
    const cl_ulong number = size == sizeof(cl_uint) ? *(const cl_uint *)answer : *(const cl_ulong *)answer;
    switch (form) {
    case TEXT: push_trimmed(L, answer); break;
    case WORDS: push_set_of_words(L, answer); break;
    case NUMBER: lua_pushinteger(L, (lua_Integer)number); break;
    case FLAG: lua_pushboolean(L, number != 0); break;
    case SIZES: bind_push_extent(L, answer, size / sizeof(size_t)); break;
    case DEVICE_TYPE: lua_pushstring(L, type_name(number)); break;
    }
}

/* Asks the platform if there is one, and else the device. */
static void ask(lua_State *L, cl_device_id device, cl_platform_id platform, cl_uint query, size_t *size,
                void *answer)
{
    const size_t room = answer ? *size : 0;
    cle_error error;
    if (!cle_driver_usable(&error) ||
        !(platform
              ? cle_check(&error, clGetPlatformInfo(platform, query, room, answer, size), "clGetPlatformInfo")
              : cle_check(&error, clGetDeviceInfo(device, query, room, answer, size), "clGetDeviceInfo")))
        bind_raise(L, &error);
}

static void add_facts(lua_State *L, cl_device_id device, cl_platform_id platform, const fact *facts)
{
    for (; facts->key; facts++) {
        size_t size = 0;
        ask(L, device, platform, facts->query, &size, NULL);
        void *answer = memset(lua_newuserdatauv(L, size + sizeof(cl_ulong), 0), 0, size + sizeof(cl_ulong));
        ask(L, device, platform, facts->query, &size, answer);
        push_answer(L, facts->form, answer, size);
        lua_setfield(L, -3, facts->key);
        lua_pop(L, 1);
    }
}

static size_t list_devices(lua_State *L, const cl_device_id **devices)
{
    size_t count = 0;
    cle_error error;
    if (!cle_driver_devices(devices, &count, &error))
        bind_raise(L, &error);
    return count;
}

static int describe(lua_State *L)
{
    lua_getfield(L, 1, "name");
    lua_getfield(L, 1, "type");
    lua_getfield(L, 1, "platform");
    lua_pushfstring(L, "%s (%s, %s)", lua_tostring(L, -3), lua_tostring(L, -2), lua_tostring(L, -1));
    return 1;
}

void bind_push_device(lua_State *L, cl_device_id device)
{
    cl_platform_id platform = NULL;
    ask(L, device, NULL, CL_DEVICE_PLATFORM, &(size_t){sizeof(cl_platform_id)}, &platform);
    lua_newtable(L);
    add_facts(L, device, NULL, device_facts);
    add_facts(L, device, platform, platform_facts);
    const cl_device_id *devices = NULL;
    for (size_t i = list_devices(L, &devices); i > 0; i--)
        if (devices[i - 1] == device) {
            lua_pushinteger(L, (lua_Integer)i);
            lua_setfield(L, -2, "index");
        }
    lua_newtable(L);
    lua_pushcfunction(L, describe);
    lua_setfield(L, -2, "__tostring");
    lua_setmetatable(L, -2);
}

/* cl.devices() -> list of devices */
int bind_devices(lua_State *L)
{
    const cl_device_id *devices = NULL;
    const size_t count = list_devices(L, &devices);
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        bind_push_device(L, devices[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}
