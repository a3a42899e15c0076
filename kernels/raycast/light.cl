/* Makes the other planes of light.h from the first. Every cell looks at the same offsets from itself, so a
 * row is read as vectors, and the result has no noise. Both kernels go over the lattice's rows. */
#include "light.h"
#include "rows.h"

/* Cells from 0 to 255. Those beyond the lattice are empty. */
SIMD_INLINE floatv cells_at(constant Lattice *lattice, global const uchar *planes, int plane, int3 first)
{
    if ((uint)first.y >= (uint)lattice->size.y || (uint)first.z >= (uint)lattice->size.z)
        return 0.0f;
    const floatv cells = load_cells(planes + index_in(lattice, plane, first));
    return as_uintv(first.x + simd_lane()) < (uint)lattice->size.x ? cells : 0.0f;
}

/* Writes a plane from the one before it. */
kernel void blur_density(constant Lattice *lattice, global uchar *planes, int plane)
{
    const int apart = 1 << (plane - 1);
    ALONG_ROW (x, WIDTH, lattice->size.x) {
        const int3 first = (int3)(x, ROW_Y, ROW_Z);
        floatv sum = 0.0f;
#pragma nounroll
        for (int row = 0; row < 9; row++) {
            const int y = row % 3 - 1, z = row / 3 - 1;
#pragma unroll
            for (int along = -1; along <= 1; along++)
                sum += (float)((2 - along * along) * (2 - y * y) * (2 - z * z)) *
                       cells_at(lattice, planes, plane - 1, first + (int3)(along, y, z) * apart);
        }
        store_cells(sum / (64 * 255), planes + index_in(lattice, plane, first));
    }
}

/* Sends cones in all directions, each through CONE_TAPS ever more blurred cells. */
kernel void measure_sky(constant Lattice *lattice, global uchar *planes, global const Cone *cones, int count)
{
    ALONG_ROW (x, WIDTH, lattice->size.x) {
        const int3 first = (int3)(x, ROW_Y, ROW_Z);
        floatv mean = 0.0f;
        Vector toward = spread(0.0f);
#pragma nounroll
        for (global const Cone *cone = cones; cone < cones + count; cone++) {
            floatv depth = 0.0f;
#pragma unroll
            for (int i = 0; i < CONE_TAPS; i++)
                depth +=
                    cone->lengths[i] * cells_at(lattice, planes, cone->taps[i].w, first + cone->taps[i].xyz);
            const floatv open = passing(depth * (SOLID_DEPTH / 255));
            mean += open;
            add_scaled(&toward, spread(cone->direction), open);
        }
        /* A mean of directions lies within a quarter of 0. */
        const float share = 1.0f / count;
        toward = advance(spread(0.5f), toward, 2 * share);
        store_cells(mean * share, planes + index_in(lattice, SKY_PLANE, first));
        store_cells(toward.x, planes + index_in(lattice, SKY_PLANE + 1, first));
        store_cells(toward.y, planes + index_in(lattice, SKY_PLANE + 2, first));
        store_cells(toward.z, planes + index_in(lattice, SKY_PLANE + 3, first));
    }
}
