/* Fills the first plane of light.h. */
#include "light.h"
#include "region.h"
#include "rows.h"
#include "table.h"

#define CELL_SAMPLES 8

/* Adds a volume's opacity, from a table whose step is a cell. It goes over the lattice's rows. */
kernel void add_density(constant Lattice *lattice, global uchar *restrict planes, constant Region *region,
                        int takes_nearest, constant Grid *grid, constant Palette *palette,
                        global const uchar *map, global const float4 *colours STORE_PARAMETERS(voxels))
{
    const Store voxels = STORE_OF(voxels);
    if (ROW_Y == 0 && ROW_Z == 0)
        return; /* light.cl needs an empty row */
    const float3 last_voxel = convert_float3(grid->size - 1);
    ALONG_ROW (x, WIDTH, lattice->size.x) {
        const Vector cells = {convert_floatv(x + simd_lane()), (float)ROW_Y, (float)ROW_Z};
        const Vector centre = advance(spread(lattice->origin), cells, lattice->cell);
        const Vector in_voxels = advance(transform(lattice->to_voxels, centre), spread(last_voxel), 0.5f);
        if (simd_all(clearance(grid, map, cell_at(grid, in_voxels)) >= lattice->reach))
            continue;
        floatv sum = 0.0f;
#pragma nounroll
        for (int i = 0; i < CELL_SAMPLES; i++) {
            /* No two samples share a coordinate, or a surface near an axis would get terraces. */
            const float3 offset = (float3)(i, 3 * i % CELL_SAMPLES, (5 * i + 2) % CELL_SAMPLES) + 0.5f;
            const Vector point = advance(centre, spread(offset / CELL_SAMPLES - 0.5f), lattice->cell);
            const Vector voxel = advance(transform(lattice->to_voxels, point), spread(last_voxel), 0.5f);
            const Cell cell = cell_at(grid, voxel);
            Lookup lookup;
            prepare_lookup(grid, cell, &lookup);
            const floatv value =
                takes_nearest ? nearest_value(grid, &voxels, cell) : blended_value(grid, &voxels, &lookup);
            Vector colour;
            const floatv opacity = classify(palette, colours, value, &colour);
            sum += (is_kept(region, point) & is_within(voxel, 0.0f, last_voxel)) ? opacity : 0.0f;
        }
        global uchar *first = planes + index_in(lattice, 0, (int3)(x, ROW_Y, ROW_Z));
        store_cells(simd_max(sum / CELL_SAMPLES, load_cells(first) / 255), first);
    }
}
