/* Reads values and gradients from the volume, in any of its layouts.
 *
 * VOXEL is char, uchar, short, ushort or float, and VOXEL_BYTES its size.
 * LAYOUT says what `packed` holds for each voxel, beside the volume itself:
 *   PLAIN      nothing.
 *   CELLS      the voxel and its neighbours at +y, +z and +y+z, so that one read fetches a whole cell.
 *   GRADIENTS  the voxel and its gradient.
 * Every dimension is at least 2, and both buffers have VOXEL_PADDING elements of slack at their end. */
#ifndef RAYCAST_VOXELS_H
#define RAYCAST_VOXELS_H

#include "vector.h"

#define PLAIN 0
#define CELLS 1
#define GRADIENTS 2

#define VOXEL_IS_FLOAT (VOXEL_BYTES == 4)
#define VOXEL_BITS (8 * VOXEL_BYTES)
#define VOXELS_PER_WORD (4 / VOXEL_BYTES)
#define VOXEL_IS_SIGNED ((VOXEL)-1 < 0)

/* A packed gradient's components lie within GRADIENT_LIMIT of GRADIENT_ZERO. */
#define GRADIENT_LIMIT ((float)((1u << (VOXEL_BITS - 1)) - 1))
#define GRADIENT_ZERO (VOXEL_IS_SIGNED ? 0.0f : GRADIENT_LIMIT + 1)

typedef struct {
    constant Grid *grid;
    global const VOXEL *voxels, *packed;
} Volume;

/* The cell that holds a point: its first corner, and how far into it the point lies. */
typedef struct {
    intv x, y, z;
    uintv index;
    Vector share;
} Cell;

SIMD_INLINE uintv index_of(constant Grid *grid, intv x, intv y, intv z)
{
    return as_uintv(x) + as_uintv(y) * grid->row + as_uintv(z) * grid->slice;
}

/* Any point gives a cell inside the volume, NaN too, so an idle lane may read as well. */
SIMD_INLINE Cell cell_at(constant Grid *grid, Vector point)
{
    const Vector inside = {simd_clamp(point.x, 0.0f, grid->last_inside.x),
                           simd_clamp(point.y, 0.0f, grid->last_inside.y),
                           simd_clamp(point.z, 0.0f, grid->last_inside.z)};
    Cell cell = {.x = convert_intv(inside.x), .y = convert_intv(inside.y), .z = convert_intv(inside.z)};
    cell.index = index_of(grid, cell.x, cell.y, cell.z);
    cell.share = (Vector){inside.x - convert_floatv(cell.x), inside.y - convert_floatv(cell.y),
                          inside.z - convert_floatv(cell.z)};
    return cell;
}

SIMD_INLINE floatv unpack(uintv word, const int position)
{
#if VOXEL_IS_FLOAT
    return as_floatv(word);
#else
    const uintv topmost = word << (32 - VOXEL_BITS * (position + 1));
    return convert_floatv(VOXEL_IS_SIGNED ? as_intv(topmost) >> (32 - VOXEL_BITS)
                                          : as_intv(topmost >> (32 - VOXEL_BITS)));
#endif
}

/* Reads `count` consecutive elements, at most 8, from element `index * stride` in each lane. */
SIMD_INLINE void fetch(global const VOXEL *base, uintv index, const int stride, const int count,
                       floatv *elements)
{
#if WIDTH == 1
#pragma unroll
    for (int i = 0; i < count; i++)
        elements[i] = base[(size_t)index * stride + i];
#else
    uintv words[8];
    simd_gather_quad(base, index, stride * VOXEL_BYTES, words);
    if (count > 4 * VOXELS_PER_WORD)
        simd_gather_quad(base + 4 * VOXELS_PER_WORD, index, stride * VOXEL_BYTES, words + 4);
#pragma unroll
    for (int i = 0; i < count; i++)
        elements[i] = unpack(words[i / VOXELS_PER_WORD], i % VOXELS_PER_WORD);
#endif
}

/* A cell's four rows along x, in the order of a packed cell. */
SIMD_INLINE size_t row_offset(constant Grid *grid, const int row)
{
    return (size_t)(row & 1 ? grid->row : 0) + (row & 2 ? grid->slice : 0);
}

SIMD_INLINE floatv blend_rows(const floatv *rows, Vector share)
{
    return blend(blend(rows[0], rows[1], share.y), blend(rows[2], rows[3], share.y), share.z);
}

/* NaN in any corner that is read makes the value NaN. */
SIMD_INLINE floatv value_in(Volume volume, Cell cell)
{
    floatv read[8], rows[4];
#ifdef NEAREST
    const Vector share = cell.share;
    const uintv nearest = cell.index + index_of(volume.grid, convert_intv(share.x + 0.5f),
                                                convert_intv(share.y + 0.5f), convert_intv(share.z + 0.5f));
    fetch(volume.voxels, nearest, 1, 1, read);
    return read[0];
#else
    if (LAYOUT == CELLS)
        fetch(volume.packed, VOXEL_IS_FLOAT ? cell.index : via_memory(cell.index), 4, 8, read);
#pragma unroll
    for (int row = 0; row < 4; row++) {
        if (LAYOUT != CELLS)
            fetch(volume.voxels + row_offset(volume.grid, row), cell.index, 1, 2, read);
        rows[row] = LAYOUT == CELLS ? blend(read[row], read[4 + row], cell.share.x)
                                    : blend(read[0], read[1], cell.share.x);
    }
    return blend_rows(rows, cell.share);
#endif
}

SIMD_INLINE maskv is_number(floatv value)
{
    return VOXEL_IS_FLOAT ? magnitude(value) < INFINITY : (intv)0 == 0;
}

/* The change over two voxels. Where a neighbour is missing, it is twice the change to the other. */
SIMD_INLINE floatv difference(floatv before, maskv has_before, floatv here, floatv after, maskv has_after)
{
    has_before &= is_number(before);
    has_after &= is_number(after);
    const floatv change = (has_after ? after : here) - (has_before ? before : here);
    return (has_before & has_after) ? change : 2 * change;
}

/* Central differences at the cell's corners, blended. A cell's own corners alone would give facets. */
SIMD_INLINE Vector gradient_from_voxels(Volume volume, Cell cell)
{
    constant Grid *grid = volume.grid;
    const maskv yes = (intv)0 == 0;
    const maskv has_left = cell.x > 0, has_right = cell.x < grid->size.x - 2;
    const maskv has_y[2] = {cell.y > 0, cell.y < grid->size.y - 2},
                has_z[2] = {cell.z > 0, cell.z < grid->size.z - 2};
    floatv corners[4][2], along_x[4], along_y[4], along_z[4];
#pragma unroll
    for (int row = 0; row < 4; row++) {
        floatv run[4];
        fetch(volume.voxels + row_offset(grid, row), has_left ? cell.index - 1 : cell.index, 1, 4, run);
        const floatv first = corners[row][0] = has_left ? run[1] : run[0];
        const floatv second = corners[row][1] = has_left ? run[2] : run[1];
        along_x[row] =
            blend(difference(run[0], has_left, first, second, yes),
                  difference(first, yes, second, has_left ? run[3] : run[2], has_right), cell.share.x);
    }
#pragma unroll
    for (int row = 0; row < 4; row++) {
        const int y = row & 1, z = row >> 1;
        floatv beyond_y[2], beyond_z[2], change_y[2], change_z[2];
        const uintv index = cell.index + (uint)row_offset(grid, row);
        fetch(volume.voxels, has_y[y] ? index + (y ? grid->row : -grid->row) : index, 1, 2, beyond_y);
        fetch(volume.voxels, has_z[z] ? index + (z ? grid->slice : -grid->slice) : index, 1, 2, beyond_z);
#pragma unroll
        for (int x = 0; x < 2; x++) {
            change_y[x] =
                (y ? 1 : -1) * difference(corners[row ^ 1][x], yes, corners[row][x], beyond_y[x], has_y[y]);
            change_z[x] =
                (z ? 1 : -1) * difference(corners[row ^ 2][x], yes, corners[row][x], beyond_z[x], has_z[z]);
        }
        along_y[row] = blend(change_y[0], change_y[1], cell.share.x);
        along_z[row] = blend(change_z[0], change_z[1], cell.share.x);
    }
    return (Vector){blend_rows(along_x, cell.share), blend_rows(along_y, cell.share),
                    blend_rows(along_z, cell.share)};
}

SIMD_INLINE floatv value_and_packed_gradient(Volume volume, Cell cell, Vector *gradient)
{
    const Vector share = cell.share;
    floatv rows[4];
    Vector sum = {-GRADIENT_ZERO, -GRADIENT_ZERO, -GRADIENT_ZERO};
#pragma unroll
    for (int row = 0; row < 4; row++) {
        floatv read[8];
        fetch(volume.packed + 4 * row_offset(volume.grid, row), cell.index, 4, 8, read);
        const floatv weight = (row & 1 ? share.y : 1 - share.y) * (row & 2 ? share.z : 1 - share.z);
        rows[row] = blend(read[0], read[4], share.x);
        sum = advance(sum, (Vector){read[1], read[2], read[3]}, weight * (1 - share.x));
        sum = advance(sum, (Vector){read[5], read[6], read[7]}, weight * share.x);
    }
    *gradient = sum;
    return blend_rows(rows, share);
}

#endif
