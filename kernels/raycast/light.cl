/* Makes the other planes of light.h from the first. Every cell looks at the same offsets from itself, so a
 * row is read as vectors, and the result has no noise. Both kernels go over the lattice's rows. */
#include "light.h"
#include "rows.h"

/* A row's first cell. Rows beyond the lattice are empty, and so is the lattice's own first row in its first
 * plane. */
SIMD_INLINE int row_at(constant Lattice *lattice, int plane, int y, int z)
{
    const bool is_inside = (uint)y < (uint)lattice->size.y && (uint)z < (uint)lattice->size.z;
    return is_inside ? index_in(lattice, plane, (int3)(0, y, z)) : index_in(lattice, 0, (int3)0);
}

/* Cells from 0 to 255. Those beyond the row's ends are empty. */
SIMD_INLINE floatv cells_at(constant Lattice *lattice, global const uchar *row, int x)
{
    const floatv cells = load_cells(row + x);
    return as_uintv(x + simd_lane()) < (uint)lattice->size.x ? cells : 0.0f;
}

/* Writes a plane from the one before it. */
kernel void blur_density(constant Lattice *lattice, global uchar *planes, int plane)
{
    const int apart = 1 << (plane - 1);
    int rows[9];
#pragma unroll
    for (int i = 0; i < 9; i++)
        rows[i] = row_at(lattice, plane - 1, ROW_Y + (i % 3 - 1) * apart, ROW_Z + (i / 3 - 1) * apart);
    ALONG_ROW (x, WIDTH, lattice->size.x) {
        floatv sum = 0.0f;
#pragma unroll
        for (int along = -1; along <= 1; along++) {
            floatv across = 0.0f;
#pragma unroll
            for (int i = 0; i < 9; i++)
                across += (float)((1 + (i % 3 == 1)) * (1 + (i / 3 == 1))) *
                          cells_at(lattice, planes + rows[i], x + along * apart);
            sum += (along == 0 ? 2.0f : 1.0f) * across;
        }
        store_cells(sum * (1.0f / (64 * 255)), planes + index_in(lattice, plane, (int3)(x, ROW_Y, ROW_Z)));
    }
}

/* Whether some cells are so far from all matter that their sky counts as open. */
SIMD_INLINE bool are_unseen(constant Lattice *lattice, global const uchar *planes, int x)
{
    const floatv around = load_cells(planes + index_in(lattice, BLURS - 1, (int3)(x, ROW_Y, ROW_Z)));
    return simd_all(around == 0);
}

SIMD_INLINE int tapped_row(constant Lattice *lattice, global const Cone *cone, int tap)
{
    return row_at(lattice, cone->taps[tap].w, ROW_Y + cone->taps[tap].y, ROW_Z + cone->taps[tap].z);
}

/* Sends cones in all directions, each through CONE_TAPS ever more blurred cells. */
kernel void measure_sky(constant Lattice *lattice, global uchar *planes, global const Cone *cones)
{
    /* A CPU's work-item has the whole row, so it pays to keep these. */
    int rows[WIDTH > 1 ? CONES : 1][CONE_TAPS];
    for (int cone = 0; WIDTH > 1 && cone < CONES; cone++)
        for (int i = 0; i < CONE_TAPS; i++)
            rows[cone][i] = tapped_row(lattice, cones + cone, i);
    ALONG_ROW (x, WIDTH, lattice->size.x) {
        const int count = are_unseen(lattice, planes, x) ? 0 : CONES;
        floatv mean = CONES - count;
        Vector toward = spread(0.0f);
#pragma nounroll
        for (int cone = 0; cone < count; cone++) {
            floatv depth = 0.0f;
#pragma unroll
            for (int i = 0; i < CONE_TAPS; i++) {
                const int row = WIDTH > 1 ? rows[cone][i] : tapped_row(lattice, cones + cone, i);
                depth += cones[cone].lengths[i] * cells_at(lattice, planes + row, x + cones[cone].taps[i].x);
            }
            const floatv open = passing(depth * (SOLID_DEPTH / 255));
            mean += open;
            add_scaled(&toward, spread(cones[cone].direction), open);
        }
        /* A mean of directions lies within a quarter of 0. */
        const int3 first = (int3)(x, ROW_Y, ROW_Z);
        toward = advance(spread(0.5f), toward, 2.0f / CONES);
        store_cells(mean * (1.0f / CONES), planes + index_in(lattice, SKY_PLANE, first));
        store_cells(toward.x, planes + index_in(lattice, SKY_PLANE + 1, first));
        store_cells(toward.y, planes + index_in(lattice, SKY_PLANE + 2, first));
        store_cells(toward.z, planes + index_in(lattice, SKY_PLANE + 3, first));
    }
}
