/* Normals for the few voxels that lie on a label's surface. Each run of SURFACE_RUN voxels along x has a bit
 * for every such voxel, and the place of their normals in one list. */
#pragma once

typedef uint2 SurfaceRun;

static size_t run_index(constant Grid *grid, int3 voxel)
{
    const int runs_in_row = (grid->size.x + SURFACE_RUN - 1) / SURFACE_RUN;
    return ((size_t)voxel.z * grid->size.y + voxel.y) * runs_in_row + (uint)voxel.x / SURFACE_RUN;
}

/* Where a voxel's normal is in the list, whose first is 0 and stands for none. */
static uint normal_index(constant Grid *grid, global const SurfaceRun *runs, int3 voxel)
{
    const SurfaceRun run = runs[run_index(grid, voxel)];
    const uint bit = 1u << (uint)voxel.x % SURFACE_RUN;
    return run.x & bit ? 1 + run.y + popcount(run.x & (bit - 1)) : 0;
}
