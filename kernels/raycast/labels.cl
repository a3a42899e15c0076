/* Prepares a segmentation for labels.h, on the scan's grid. VOXEL is the type of its labels there. */
#include "density.cl"
#include "hull.cl"
#include "outline.cl"
#include "segmentation.cl"
#include "surfaces.h"

#define NORMAL_LIMIT 63
/* A normal is taken over this many strides to each side, which smooths their steps away. */
#define REACH 3

/* The least label beside a voxel that is not its own, or INT_MAX. */
SIMD_INLINE int other_label(constant Grid *grid, const Store *labels, int x, int y, int z)
{
    const int own = label_at(grid, labels, x, y, z);
    const int neighbours[6] = {label_at(grid, labels, x - 1, y, z), label_at(grid, labels, x + 1, y, z),
                               label_at(grid, labels, x, y - 1, z), label_at(grid, labels, x, y + 1, z),
                               label_at(grid, labels, x, y, z - 1), label_at(grid, labels, x, y, z + 1)};
    int other = INT_MAX;
    for (int i = 0; i < 6; i++)
        other = neighbours[i] != own && neighbours[i] < other ? neighbours[i] : other;
    return other;
}

/* A voxel is a corner of the cells before it and after it. */
SIMD_INLINE void mark_blocks_around(constant Grid *grid, int3 voxel, global uchar *map)
{
    const int3 first = max(voxel - 1, 0) >> grid->block_shift,
               last = min(voxel, grid->size - 2) >> grid->block_shift;
    for (int z = first.z; z <= last.z; z++)
        for (int y = first.y; y <= last.y; y++) {
            global uchar *row = map + y * grid->map_row + z * grid->map_slice;
            row[first.x] = row[last.x] = 0;
        }
}

/* Writes the runs, and 0 in the map for each block that a label touches. The first total counts the normals,
 * and the second is set if that overflows. */
kernel void find_surfaces(constant Grid *grid, global SurfaceRun *restrict runs, global uint *restrict totals,
                          global uchar *restrict map STORE_PARAMETERS(labels))
{
    const Store labels = STORE_OF(labels);
    ALONG_ROW (first, SURFACE_RUN, grid->size.x) {
        uint bits = 0;
        for (int x = first; x < min(first + SURFACE_RUN, grid->size.x); x++) {
            if (label_at(grid, &labels, x, ROW_Y, ROW_Z))
                mark_blocks_around(grid, (int3)(x, ROW_Y, ROW_Z), map);
            bits |= (uint)(other_label(grid, &labels, x, ROW_Y, ROW_Z) < INT_MAX) << (x - first);
        }
        const uint place = bits ? atomic_add(totals, popcount(bits)) : 0;
        if (place > INT_MAX)
            totals[1] = 1;
        runs[run_index(grid, (int3)(first, ROW_Y, ROW_Z))] = (SurfaceRun)(bits, place);
    }
}

/* Across the surface of a label, or of all labels if `own` is none. It points outward from every label. */
SIMD_INLINE float3 normal_at(constant Grid *grid, const Store *labels, int3 voxel, int3 stride)
{
    const int own = label_at(grid, labels, voxel.x, voxel.y, voxel.z),
              other = other_label(grid, labels, voxel.x, voxel.y, voxel.z);
    /* Both sides of a surface must agree, so the greater label of the two is the inside. */
    const int inside = max(own, other), is_outermost = min(own, other) == 0;
    float3 sum = 0;
    for (int z = -REACH; z <= REACH; z++)
        for (int y = -REACH; y <= REACH; y++)
            for (int x = -REACH; x <= REACH; x++) {
                const int weight = REACH * REACH + 2 - (x * x + y * y + z * z);
                if (weight <= 0)
                    continue;
                const int label = label_at(grid, labels, voxel.x + x * stride.x, voxel.y + y * stride.y,
                                           voxel.z + z * stride.z);
                if (is_outermost ? label == 0 : label != inside)
                    sum += (float3)(x, y, z) * weight;
            }
    sum /= convert_float3(stride);
    return sum * NORMAL_LIMIT / fmax(length(sum), 1e-6f);
}

/* A stride is longer than a voxel where the segmentation was coarser than the scan. */
kernel void add_normals(constant Grid *grid, int3 stride, global const SurfaceRun *restrict runs,
                        global char4 *restrict normals STORE_PARAMETERS(labels))
{
    const Store labels = STORE_OF(labels);
    ALONG_ROW (x, 1, grid->size.x) {
        const int3 voxel = (int3)(x, ROW_Y, ROW_Z);
        const uint index = normal_index(grid, runs, voxel);
        if (index)
            normals[index] =
                convert_char4(convert_int4_rte((float4)(normal_at(grid, &labels, voxel, stride), 0.0f)));
    }
}
