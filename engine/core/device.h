/* The facts about a device that the core's checks rest on. */
#ifndef CLE_DEVICE_H
#define CLE_DEVICE_H

#include "error.h"

typedef struct {
    cl_device_id id;
    cl_platform_id platform;
    bool is_cpu;
    cl_uint compute_units;
    cl_uint alignment_bits;
    cl_ulong max_allocation, constant_memory, local_memory;
    cl_device_fp_config double_config;
    cl_bool has_images;
    size_t max_group_extent[3];
    size_t max_image2d[2], max_image3d[3];
    size_t max_parameter_bytes;
} cle_device;

bool cle_device_describe(cle_device *device, cl_device_id id, cle_error *error);

#endif
