/* Values and gradients from a 3-D image, which a GPU's texture units blend. The image has no NaN. */
#pragma once

#include "runs.h"

/* The stored value that an image gives as 1. */
#define FULL_SCALE (VOXEL_IS_FLOAT ? 1.0f : (1L << (8 * VOXEL_BYTES - VOXEL_IS_SIGNED)) - 1.0f)
/* Rounding to this fraction of a level undoes the error of that scaling, so a constant region stays constant.
 */
#define SUBLEVELS (VOXEL_BYTES == 1 ? 4096.0f : 16.0f)

constant sampler_t BLENDING = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

SIMD_INLINE float filtered_value(read_only image3d_t image, float3 point)
{
    const float value = read_imagef(image, BLENDING, (float4)(point + 0.5f, 0.0f)).x;
    return VOXEL_IS_FLOAT ? value : rint(value * (FULL_SCALE * SUBLEVELS)) / SUBLEVELS;
}

/* Beyond a face, values go on as they would if mirrored through it, which gives gradient_in's differences. */
SIMD_INLINE float continued_value(read_only image3d_t image, float3 last, float3 point)
{
    const float3 inside = clamp(point, (float3)0.0f, last);
    const float value = filtered_value(image, inside);
    const bool is_inside = inside.x == point.x && inside.y == point.y && inside.z == point.z;
    return is_inside ? value : 2 * value - filtered_value(image, 2 * inside - point);
}

SIMD_INLINE float filtered_change(read_only image3d_t image, float3 last, float3 point, float3 axis)
{
    return continued_value(image, last, point + axis) - continued_value(image, last, point - axis);
}

SIMD_INLINE Vector filtered_gradient(constant Grid *grid, read_only image3d_t image, float3 point)
{
    const float3 last = convert_float3(grid->size - 1);
    point = clamp(point, (float3)0.0f, last);
    /* One axis at a time, since twelve reads in flight take more registers than Intel's GPUs have left. */
    float3 gradient = 0.0f, axis = (float3)(1.0f, 0.0f, 0.0f);
#pragma nounroll
    for (int i = 0; i < 3; i++, axis = axis.zxy)
        gradient = (float3)(gradient.yz, filtered_change(image, last, point, axis));
    return (Vector){gradient.x, gradient.y, gradient.z};
}

/* Range: the samples, which lie along the diagonal of an image of 2x2x2 voxels. */
kernel void probe_filter(read_only image3d_t image, global float *values)
{
    values[get_global_id(0)] = filtered_value(image, (float)get_global_id(0) / (get_global_size(0) - 1));
}
