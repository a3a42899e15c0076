/* Values and gradients at any point of a volume, straight from its voxels. Every dimension is at least 2. */
#pragma once

#include "runs.h"

/* The cell that holds a point: its first corner, and how far into it the point lies. */
typedef struct {
    intv x, y, z;
    Vector share;
} Cell;

/* Any point gives a cell inside the volume, NaN too, so an idle lane may read as well. */
SIMD_INLINE Cell cell_at(constant Grid *grid, Vector point)
{
    const Vector inside = {simd_clamp(point.x, 0.0f, grid->last_inside.x),
                           simd_clamp(point.y, 0.0f, grid->last_inside.y),
                           simd_clamp(point.z, 0.0f, grid->last_inside.z)};
    Cell cell = {.x = convert_intv(inside.x), .y = convert_intv(inside.y), .z = convert_intv(inside.z)};
    cell.share = (Vector){inside.x - convert_floatv(cell.x), inside.y - convert_floatv(cell.y),
                          inside.z - convert_floatv(cell.z)};
    return cell;
}

/* A cell has four rows along x: its own, and those at +y, +z and +y+z. */
#define EACH_ROW(row) _Pragma("unroll") for (int row = 0; row < 4; row++)

SIMD_INLINE ptrdiff_t offset_of_row(constant Grid *grid, const int row)
{
    return offset_of(grid, row & 1, row >> 1);
}

SIMD_INLINE floatv blend_rows(const floatv *rows, floatv along_y, floatv along_z)
{
    return blend(blend(rows[0], rows[1], along_y), blend(rows[2], rows[3], along_y), along_z);
}

/* All that it takes to read a value, worked out beforehand. */
typedef struct {
    Address address;
    PairWeights along_x;
    floatv along_y, along_z;
} Lookup;

SIMD_INLINE void prepare_lookup(constant Grid *grid, Cell cell, Lookup *lookup)
{
    locate(grid, cell.x, cell.y, cell.z, &lookup->address);
    lookup->along_x = pair_weights(cell.share.x);
    lookup->along_y = cell.share.y, lookup->along_z = cell.share.z;
}

/* NaN in any corner makes the value NaN. */
SIMD_INLINE floatv blended_value(constant Grid *grid, const Store *voxels, const Lookup *lookup)
{
    const Place place = place_in(grid, voxels, VOXEL_BYTES, &lookup->address);
    floatv rows[4];
    EACH_ROW (row)
        rows[row] = weigh_pair(&place, offset_of_row(grid, row), lookup->along_x);
    const floatv scaled = blend_rows(rows, lookup->along_y, lookup->along_z) * SUM_SCALE;
    return SUM_BIAS == 0 ? scaled : scaled + SUM_BIAS;
}

/* How many voxels further on the first lane's ray is after so many strides. */
SIMD_INLINE ptrdiff_t offset_ahead(constant Grid *grid, Vector stride, float steps)
{
    const simd_words x = {as_uintv(convert_intv(stride.x * steps))},
                     y = {as_uintv(convert_intv(stride.y * steps))},
                     z = {as_uintv(convert_intv(stride.z * steps))};
    return (int)x.lanes[0] + offset_of(grid, y.lanes[0], z.lanes[0]);
}

/* Asks a CPU to cache the cell that lies `offset` past one lane's. Any address will do, since that never
 * faults. OpenCL's own prefetch does nothing on PoCL. */
SIMD_INLINE void fetch_ahead(constant Grid *grid, const Store *voxels, const Address *address, int lane,
                             ptrdiff_t offset)
{
#if WIDTH > 1 && (defined(__x86_64__) || defined(__aarch64__))
    const ulong first = (ulong)start_of(grid, voxels, VOXEL_BYTES, address, lane) + offset * VOXEL_BYTES;
    const ulong index = address->index.lanes[lane];
    EACH_ROW (row)
        __builtin_prefetch(
            (const void *)(first + offset_of_row(grid, row) * VOXEL_BYTES + index * VOXEL_BYTES));
#endif
}

SIMD_INLINE floatv nearest_value(constant Grid *grid, const Store *voxels, Cell cell)
{
    Address address;
    locate(grid, cell.x + convert_intv(cell.share.x + 0.5f), cell.y + convert_intv(cell.share.y + 0.5f),
           cell.z + convert_intv(cell.share.z + 0.5f), &address);
    const Place place = place_in(grid, voxels, VOXEL_BYTES, &address);
    return read_voxel(&place, 0);
}

#if VOXEL_IS_FLOAT
/* For beyond_face: a voxel that is NaN goes on as the two before it do. */
SIMD_INLINE floatv beside_holes(const Place *place, ptrdiff_t near, ptrdiff_t outward, ptrdiff_t apart,
                                floatv along_x, floatv share)
{
    floatv sum = 0.0f;
#pragma nounroll
    for (int corner = 0; corner < 4; corner++) {
        const ptrdiff_t inner = near + (corner & 1) + (corner >> 1) * apart;
        const floatv outer = read_voxel(place, inner + outward);
        sum += (corner & 1 ? along_x : 1 - along_x) * (corner & 2 ? share : 1 - share) *
               (is_number(outer) ? outer : 2 * read_voxel(place, inner) - read_voxel(place, inner - outward));
    }
    return sum;
}
#endif

/* The blend of the two rows beyond a cell's face. `near` is a row of the face, and `outward` leads from it.
 */
SIMD_INLINE floatv beyond_face(const Place *place, ptrdiff_t near, ptrdiff_t outward, ptrdiff_t apart,
                               PairWeights weights, floatv share, const bool minds_holes)
{
    const floatv value = blend(weigh_pair(place, near + outward, weights),
                               weigh_pair(place, near + outward + apart, weights), share);
#if VOXEL_IS_FLOAT
    if (minds_holes && !simd_all(is_number(value)))
        return is_number(value) ? value : beside_holes(place, near, outward, apart, weights, share);
#endif
    return value;
}

/* Central differences at the cell's corners, blended. A cell's own corners alone would give facets. */
SIMD_INLINE Vector differences_in(constant Grid *grid, const Store *voxels, const Cell *cell,
                                  const Address *address, const bool minds_holes)
{
    const Place place = place_in(grid, voxels, VOXEL_BYTES, address);
    const Vector share = cell->share;
    const QuadWeights wide = quad_weights(share.x, cell->x > 0, cell->x < grid->size.x - 2);
    floatv rows[4], changes[4];
    EACH_ROW (row) {
        const RowSample sample = weigh_quad(&place, offset_of_row(grid, row) - 1, wide, minds_holes);
        rows[row] = sample.value, changes[row] = sample.change;
    }

    const PairWeights weights = pair_weights(share.x);
    const ptrdiff_t row = grid->row, slice = grid->slice;
    const floatv front = beyond_face(&place, 0, -row, slice, weights, share.z, minds_holes),
                 back = beyond_face(&place, row, row, slice, weights, share.z, minds_holes),
                 below = beyond_face(&place, 0, -slice, row, weights, share.y, minds_holes),
                 above = beyond_face(&place, slice, slice, row, weights, share.y, minds_holes);
    const Vector sums = {
        blend_rows(changes, share.y, share.z),
        central_difference(front, cell->y > 0, blend(rows[0], rows[2], share.z),
                           blend(rows[1], rows[3], share.z), back, cell->y < grid->size.y - 2, share.y),
        central_difference(below, cell->z > 0, blend(rows[0], rows[1], share.y),
                           blend(rows[2], rows[3], share.y), above, cell->z < grid->size.z - 2, share.z)};
    return scale(sums, SUM_SCALE);
}

/* Holes, the voxels that are NaN, are rare. So a CPU looks for them only if one has spoilt the result. */
SIMD_INLINE Vector gradient_in(constant Grid *grid, const Store *voxels, const Cell *cell,
                               const Address *address)
{
#if VOXEL_IS_FLOAT && WIDTH > 1
    const Vector gradient = differences_in(grid, voxels, cell, address, false);
    if (simd_all(is_number(gradient.x + gradient.y + gradient.z)))
        return gradient;
#endif
    return differences_in(grid, voxels, cell, address, VOXEL_IS_FLOAT);
}
