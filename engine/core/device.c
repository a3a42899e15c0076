#include "device.h"

#include <string.h>

enum { MAX_DIMENSIONS = 16 };

#define QUERY(name, field) \
    { \
        name, &(field), sizeof(field) \
    }

bool cle_device_describe(cle_device *device, cl_device_id id, cle_error *error)
{
    cl_device_type type = 0;
    size_t group_extent[MAX_DIMENSIONS] = {0};
    const struct {
        cl_device_info name;
        void *value;
        size_t size;
    } queries[] = {
        {CL_DEVICE_PLATFORM, &device->platform, sizeof(cl_platform_id)},
        QUERY(CL_DEVICE_TYPE, type),
        QUERY(CL_DEVICE_MAX_COMPUTE_UNITS, device->compute_units),
        QUERY(CL_DEVICE_MEM_BASE_ADDR_ALIGN, device->alignment_bits),
        QUERY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, device->max_allocation),
        QUERY(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, device->constant_memory),
        QUERY(CL_DEVICE_LOCAL_MEM_SIZE, device->local_memory),
        QUERY(CL_DEVICE_MAX_PARAMETER_SIZE, device->max_parameter_bytes),
        QUERY(CL_DEVICE_DOUBLE_FP_CONFIG, device->double_config),
        QUERY(CL_DEVICE_IMAGE_SUPPORT, device->has_images),
        QUERY(CL_DEVICE_MAX_WORK_ITEM_SIZES, group_extent),
        QUERY(CL_DEVICE_IMAGE2D_MAX_WIDTH, device->max_image2d[0]),
        QUERY(CL_DEVICE_IMAGE2D_MAX_HEIGHT, device->max_image2d[1]),
        QUERY(CL_DEVICE_IMAGE3D_MAX_WIDTH, device->max_image3d[0]),
        QUERY(CL_DEVICE_IMAGE3D_MAX_HEIGHT, device->max_image3d[1]),
        QUERY(CL_DEVICE_IMAGE3D_MAX_DEPTH, device->max_image3d[2]),
    };
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        if (!cle_check(error, clGetDeviceInfo(id, queries[i].name, queries[i].size, queries[i].value, NULL),
                       "clGetDeviceInfo"))
            return false;
    device->id = id;
    /* A simulator claims every type, and is treated as the GPU that it simulates. */
    device->is_cpu = (type & CL_DEVICE_TYPE_CPU) && !(type & CL_DEVICE_TYPE_GPU);
    memcpy(device->max_group_extent, group_extent, sizeof device->max_group_extent);
    return true;
}
