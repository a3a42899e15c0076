/* Empty space. The volume is cut into cubic blocks of cells, and a map holds each block's distance,
 * in blocks along the farthest axis, to the nearest one in which a value may be visible. */
#ifndef RAYCAST_SPACE_H
#define RAYCAST_SPACE_H

#include "voxels.h"

/* Values outside two open intervals, the bands, are transparent. NaN is in neither. */
SIMD_INLINE maskv is_visible(constant Palette *palette, floatv value)
{
    const float4 bands = palette->bands;
    return ((value > bands.s0) & (value < bands.s1)) | ((value > bands.s2) & (value < bands.s3));
}

/* How many voxels one can go from anywhere in a cell, along every axis, and see nothing. */
SIMD_INLINE floatv clearance(constant Grid *grid, global const uchar *map, Cell cell)
{
    const int shift = grid->block_shift;
    const uintv block =
        as_uintv((cell.x >> shift) + (cell.y >> shift) * grid->map_row + (cell.z >> shift) * grid->map_slice);
#if WIDTH == 1
    const int blocks = map[block];
#else
    const intv blocks = as_intv(simd_gather_bits(map, block, 1)) & 0xff;
#endif
    return convert_floatv(blocks - 1) * (float)(1 << shift);
}

#endif
