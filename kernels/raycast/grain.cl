/* What a histogram does not tell about a volume: how its voxels compare with their neighbours. */
#include "store.h"

SIMD_INLINE global const VOXEL *nearest_row(constant Grid *grid, const Store *voxels, int y, int z)
{
    return (global const VOXEL *)row_in(grid, voxels, VOXEL_BYTES, clamp(y, 0, grid->size.y - 1),
                                        clamp(z, 0, grid->size.z - 1));
}

/* Range: rows, spread evenly along y and z. For each, it counts the voxels that are not 0 once rescaled; and
 * of those, the ones that equal a neighbour along every axis, that lie beside a 0, and that could be no
 * label. Then it counts their unbroken runs, and how often their values turn from rising to falling or back.
 */
kernel void measure_grain(constant Grid *grid, float slope, float intercept,
                          global int8 *restrict counts STORE_PARAMETERS(voxels))
{
    const Store voxels = STORE_OF(voxels);
    const int y = (get_global_id(0) + 0.5f) * grid->size.y / get_global_size(0),
              z = (get_global_id(1) + 0.5f) * grid->size.z / get_global_size(1);
    global const VOXEL *row = nearest_row(grid, &voxels, y, z);
    global const VOXEL *rows[4] = {nearest_row(grid, &voxels, y - 1, z), nearest_row(grid, &voxels, y + 1, z),
                                   nearest_row(grid, &voxels, y, z - 1),
                                   nearest_row(grid, &voxels, y, z + 1)};
    int8 count = 0;
    float last_rise = 0.0f;
    for (int x = 0; x < grid->size.x; x++) {
        const float own = row[x], value = own * slope + intercept;
        if (!(fabs(value) > 0))
            continue;
        const float around[6] = {row[max(x - 1, 0)], row[min(x + 1, grid->size.x - 1)],
                                 rows[0][x],         rows[1][x],
                                 rows[2][x],         rows[3][x]};
        bool is_flat = true, is_on_rim = false;
        for (int i = 0; i < 6; i++) {
            is_flat &= around[i] == own || around[i ^ 1] == own;
            is_on_rim |= around[i] * slope + intercept == 0;
        }
        const float rise = own - around[0];
        const bool starts_run = x == 0 || !(fabs(around[0] * slope + intercept) > 0);
        const bool turns = !starts_run && (rise > 0 ? last_rise < 0 : rise < 0 && last_rise > 0);
        count += (int8)(1, is_flat, is_on_rim, value < 0 || value != floor(value), starts_run, turns, 0, 0);
        last_rise = starts_run || rise != 0 ? rise : last_rise;
    }
    counts[get_global_id(1) * get_global_size(0) + get_global_id(0)] = count;
}
