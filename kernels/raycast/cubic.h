/* Catmull-Rom interpolation, held between the two middle voxels along each axis. So it passes through the
 * voxels, rings at no edge, and stays within a cell's corners, as the map of empty space needs. */
#pragma once

#include "voxels.h"

/* Between run[1] and run[2], which lie at `index` and after it on an axis of `size`. */
SIMD_INLINE floatv spline(const floatv *run, intv index, int size, floatv share)
{
    const floatv rise = run[2] - run[1];
    const floatv early = ((index > 0) & is_number(run[0])) ? 0.5f * (run[1] - run[0] - rise) : 0.0f,
                 late = ((index < size - 2) & is_number(run[3])) ? 0.5f * (run[2] - run[3] + rise) : 0.0f;
    const floatv curve = share * (rise + (1 - share) * blend(early, late, share));
    return run[1] + (is_number(rise) ? simd_clamp(curve, simd_min(rise, 0.0f), simd_max(rise, 0.0f)) : rise);
}

/* A GPU keeps an array in registers only if its indices are constants. */
SIMD_INLINE void shift_in(floatv *run, floatv value)
{
    run[0] = run[1], run[1] = run[2], run[2] = run[3], run[3] = value;
}

SIMD_INLINE floatv cubic_value(constant Grid *grid, const Store *voxels, Cell cell)
{
    Address address;
    locate(grid, cell.x, cell.y, cell.z, &address);
    const Place place = place_in(grid, voxels, VOXEL_BYTES, &address);
    floatv slices[4] = {0}, rows[4] = {0}, run[4];
#pragma nounroll
    for (int z = 0; z < 4; z++) {
#pragma nounroll
        for (int y = 0; y < 4; y++) {
#pragma unroll
            for (int x = 0; x < 4; x++)
                run[x] = read_voxel(&place, offset_of(grid, y - 1, z - 1) + x - 1);
            shift_in(rows, spline(run, cell.x, grid->size.x, cell.share.x));
        }
        shift_in(slices, spline(rows, cell.y, grid->size.y, cell.share.y));
    }
    return spline(slices, cell.z, grid->size.z, cell.share.z);
}
