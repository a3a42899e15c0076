/* What is worked out once for many frames: the map of empty space and the table of colours. */
#include "rows.h"
#include "runs.h"

/* The columns of cells that a work-item looks at together. A CPU's register holds 16 narrow voxels at any
 * width. */
#if WIDTH == 1
#define COLUMNS 1
#define RUN_OF(name) name
#define LOAD_RUN(pointer) (*(pointer))
#else
#define COLUMNS 16
#define RUN_OF(name) SIMD_JOIN(name, 16)
#define LOAD_RUN(pointer) vload16(0, pointer)
#endif
typedef RUN_OF(VOXEL) VoxelRun;

SIMD_INLINE VoxelRun load_run(constant Grid *grid, const Store *voxels, int3 first)
{
    return LOAD_RUN((global const VOXEL *)row_in(grid, voxels, VOXEL_BYTES, first.y, first.z) + first.x);
}

/* Whether anything may be visible in each of COLUMNS columns of cells, one block across. Reading on into
 * the next row only widens a column's range of values. */
SIMD_INLINE RUN_OF(int) may_show(constant Grid *grid, float4 bands, const Store *voxels, int3 first)
{
    const int side = 1 << grid->block_shift;
    VoxelRun low = VOXEL_IS_FLOAT ? (VoxelRun)(VOXEL)MAXFLOAT : load_run(grid, voxels, first);
    VoxelRun high = VOXEL_IS_FLOAT ? -low : low;
    for (int z = first.z; z <= min(first.z + side, grid->size.z - 1); z++)
        for (int y = first.y; y <= min(first.y + side, grid->size.y - 1); y++)
#pragma unroll
            for (int x = first.x; x <= first.x + 1; x++) {
                const VoxelRun run = load_run(grid, voxels, (int3)(x, y, z));
                low = run < low ? run : low;
                high = run > high ? run : high;
            }
    const RUN_OF(float) least = RUN_OF(convert_float)(low), most = RUN_OF(convert_float)(high);
    return ((most > bands.s0) & (least < bands.s1)) | ((most > bands.s2) & (least < bands.s3));
}

/* Writes 0 for each block that may show, over the map's rows. */
kernel void mark_blocks(constant Grid *grid, constant Palette *palette,
                        global uchar *restrict map STORE_PARAMETERS(voxels))
{
    const Store voxels = STORE_OF(voxels);
    const int shift = grid->block_shift;
    global uchar *row = map + ROW_Y * grid->map_row + ROW_Z * grid->map_slice;
    ALONG_ROW (x, COLUMNS, grid->size.x - 1) {
        const union {
            RUN_OF(int) run;
            int lanes[COLUMNS];
        } shows = {may_show(grid, palette->bands, &voxels, (int3)(x, ROW_Y << shift, ROW_Z << shift))};
#pragma unroll
        for (int i = 0; i < COLUMNS; i++)
            if (shows.lanes[i] && x + i < grid->size.x - 1)
                row[(x + i) >> shift] = 0;
    }
}

/* Widens the distances to take in one more axis, which has `length` blocks. They count no further than
 * FARTHEST. The map's rows are padded to a multiple of MAP_RUN, 16. */
kernel void widen_map(constant Grid *grid, int axis, int length, global const uchar *restrict narrow,
                      global uchar *restrict wide)
{
    const uchar16 lanes = (uchar16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const int stride = axis == 1 ? grid->map_row : grid->map_slice;
    const int row = ROW_Y * grid->map_row + ROW_Z * grid->map_slice;
    ALONG_ROW (x, MAP_RUN, grid->map_row) {
        const int position = axis == 0 ? x : axis == 1 ? ROW_Y : ROW_Z;
        const int first = max(-FARTHEST, -position);
        const int last = min(FARTHEST + (axis == 0 ? MAP_RUN - 1 : 0), length - 1 - position);
        global const uchar *here = narrow + row + x;
        uchar16 nearest = FARTHEST;
        if (axis == 0) {
            for (int offset = first; offset <= last; offset++) {
                const char16 apart = as_char16(lanes) - (char)offset;
                nearest = min(nearest, max((uchar16)here[offset], as_uchar16(max(apart, -apart))));
            }
        } else {
            for (int offset = first; offset <= last; offset++)
                nearest = min(nearest, max(vload16(0, here + offset * stride), (uchar16)(uchar)abs(offset)));
        }
        simd_store16(nearest, wide + row + x);
    }
}

/* An entry that lies just outside a band stands for values inside it, so it takes the band's edge. */
static float into_bands(float4 bands, float4 edges, float value)
{
    const bool is_second = bands.s2 < bands.s3 && value - edges.s1 > edges.s2 - value;
    return is_second ? fmin(fmax(value, edges.s2), edges.s3) : fmin(fmax(value, edges.s0), edges.s1);
}

/* Range: the table's entries after its first, which stays transparent. Where two knots share a value, the
 * more opaque one has it. */
kernel void tabulate(constant Palette *palette, global const Knot *knots, global float4 *colours)
{
    const int entry = get_global_id(0);
    const float value =
        into_bands(palette->bands, palette->edges, palette->first_value + entry / palette->entries_per_value);
    int after = 0;
    for (int limit = palette->knot_count - 1; after < limit;) {
        const int halfway = (after + limit) / 2;
        if (knots[halfway].value < value)
            after = halfway + 1;
        else
            limit = halfway;
    }
    const Knot high = knots[after], low = knots[max(after - 1, 0)];
    float4 colour = value < high.value && value > low.value
                        ? mix(low.colour, high.colour, (value - low.value) / (high.value - low.value))
                        : high.colour;
    for (int tied = after + 1; tied < palette->knot_count && knots[tied].value <= value; tied++)
        colour = knots[tied].colour.w >= colour.w || knots[tied].value < value ? knots[tied].colour : colour;

    const float opacity = -expm1(palette->step * log1p(-fmin(colour.w, 1.0f)));
    colours[entry + 1] = (float4)(colour.xyz, opacity);
}
