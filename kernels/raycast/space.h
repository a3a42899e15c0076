/* Empty space. The volume is cut into cubic blocks of cells, and a map holds each block's distance,
 * in blocks along the farthest axis, to the nearest one in which a value may be visible. */
#pragma once

#include "voxels.h"

/* Values outside two open intervals, the bands, are transparent. NaN is in neither. */
SIMD_INLINE maskv may_show_between(constant Palette *palette, floatv least, floatv most)
{
    const float4 bands = palette->bands;
    return ((most > bands.s0) & (least < bands.s1)) | ((most > bands.s2) & (least < bands.s3));
}

SIMD_INLINE maskv is_visible(constant Palette *palette, floatv value)
{
    return may_show_between(palette, value, value);
}

/* The map is padded for whole words, which load faster than bytes. */
#define MAP_WORD(lane) as_int(((global const simd_loose_word *)(map + STORED(places, lane)))->bits)

/* How many voxels one can go from anywhere in a cell, along every axis, and see nothing. */
SIMD_INLINE floatv clearance(constant Grid *grid, global const uchar *map, Cell cell)
{
    const int shift = grid->block_shift;
    const uintv block =
        as_uintv((cell.x >> shift) + (cell.y >> shift) * grid->map_row + (cell.z >> shift) * grid->map_slice);
#if WIDTH == 1
    const int blocks = map[block];
#else
    simd_words places;
    store_lanes(block, &places);
    const intv blocks = (intv)(SIMD_LANES(MAP_WORD)) & 0xff;
#endif
    return convert_floatv(blocks - 1) * (float)(1 << shift);
}
