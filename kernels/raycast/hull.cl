/* Finds the outermost voxels whose values lie in some bands. Places are in mm from the volume's centre, and
 * their fourth component is 1 where there is one. */
#include "store.h"

SIMD_INLINE float3 from_voxel(constant Search *search, constant Grid *grid, int3 voxel)
{
    const float3 offset = convert_float3(voxel) - 0.5f * convert_float3(grid->size - 1);
    return search->axes[0] * offset.x + search->axes[1] * offset.y + search->axes[2] * offset.z;
}

/* The nearest place that is kept, if that is within a voxel. A box that is cut out leaves the outline alone.
 */
SIMD_INLINE float4 kept_place(constant Search *search, float3 place)
{
    constant Region *region = &search->region;
    float3 kept = region->cuts ? place : fmin(fmax(place, region->low), region->high);
    kept -= region->plane.xyz * fmax(dot(region->plane.xyz, kept) - region->plane.w, 0.0f);
    return (float4)(kept, distance(kept, place) <= search->reach);
}

/* Goes along a row from `x` until a voxel is found, or up to `end`. Returns where. */
SIMD_INLINE int search_row(constant Search *search, constant Grid *grid, global const uchar *map,
                           global const VOXEL *row, int3 voxel, int end, const int direction, float4 *found)
{
    const int shift = grid->block_shift;
    const int3 last = grid->size - 2;
    const float4 bands = search->bands;
    map +=
        (min(voxel.y, last.y) >> shift) * grid->map_row + (min(voxel.z, last.z) >> shift) * grid->map_slice;
    for (; (end - voxel.x) * direction > 0; voxel.x += direction) {
        const int blocks = search->leaps ? map[min(voxel.x, last.x) >> shift] : 0;
        const float value = row[voxel.x];
        if (blocks > 0) {
            voxel.x += ((blocks - 1) << shift) * direction;
        } else if ((value > bands.s0 && value < bands.s1) || (value > bands.s2 && value < bands.s3)) {
            const float4 place = kept_place(search, from_voxel(search, grid, voxel));
            if (place.w > 0) {
                *found = place;
                return voxel.x;
            }
        }
    }
    return end;
}

/* Range: bundles of rows, search->bundle along y and along z. Each gives its first and its last voxel along
 * x. */
kernel void find_row_ends(constant Search *search, global float4 *restrict ends, constant Grid *grid,
                          global const uchar *map STORE_PARAMETERS(voxels))
{
    const Store voxels = STORE_OF(voxels);
    const int2 bundle = (int2)((int)get_global_id(0), (int)get_global_id(1)) * search->bundle;
    float4 first_place = 0.0f, last_place = 0.0f;
    int first = grid->size.x, last = -1;
    for (int z = bundle.y; z < min(bundle.y + search->bundle, grid->size.z); z++)
        for (int y = bundle.x; y < min(bundle.x + search->bundle, grid->size.y); y++) {
            global const VOXEL *row = (global const VOXEL *)row_in(grid, &voxels, VOXEL_BYTES, y, z);
            first = search_row(search, grid, map, row, (int3)(0, y, z), first, 1, &first_place);
            if (first < grid->size.x)
                last =
                    search_row(search, grid, map, row, (int3)(grid->size.x - 1, y, z), last, -1, &last_place);
        }
    ends += 2 * (get_global_id(1) * get_global_size(0) + get_global_id(0));
    ends[0] = first_place, ends[1] = last_place;
}

/* Range: the directions, each of which is replaced by the end that lies farthest that way. */
kernel void find_extremes(global const float4 *restrict ends, int count, global float4 *restrict directions)
{
    const float4 direction = directions[get_global_id(0)];
    float4 best = 0.0f;
    float farthest = -INFINITY;
    for (int i = 0; i < count; i++) {
        const float4 end = ends[i];
        const float along = end.x * direction.x + end.y * direction.y + end.z * direction.z;
        if (end.w > 0 && along > farthest)
            best = end, farthest = along;
    }
    directions[get_global_id(0)] = best;
}
