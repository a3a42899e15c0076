/* What is worked out once for many frames: the packed layout, the map of empty space and the table of
 * colours. */
#include "space.h"

/* The map counts no further than this many blocks. Its rows are padded to a multiple of MAP_RUN, 16. */
#define FARTHEST 24

typedef SIMD_JOIN(VOXEL, 16) VoxelRun;

SIMD_INLINE floatv load_voxels(global const VOXEL *first)
{
    return convert_floatv(simd_load(first));
}

/* The gradients of consecutive voxels. One that is too steep for its type keeps its direction. */
SIMD_INLINE Vector gradients_at(constant Grid *grid, global const VOXEL *here, int first_x, int y, int z)
{
    const intv x = first_x + simd_lane();
    const floatv value = load_voxels(here);
    /* Nothing lies before the first voxel, so there the lanes are shifted instead. */
    float shifted[WIDTH + 1] = {0};
    simd_store(value, shifted + 1);
    const floatv left = first_x > 0 ? load_voxels(here - 1) : simd_load(shifted);
    const bool has_y[2] = {y > 0, y < grid->size.y - 1}, has_z[2] = {z > 0, z < grid->size.z - 1};
    const Vector gradient = {
        difference(left, x > 0, value, load_voxels(here + 1), x < grid->size.x - 1),
        difference(load_voxels(here - (has_y[0] ? grid->row : 0)), (intv)has_y[0] != 0, value,
                   load_voxels(here + (has_y[1] ? grid->row : 0)), (intv)has_y[1] != 0),
        difference(load_voxels(here - (has_z[0] ? grid->slice : 0)), (intv)has_z[0] != 0, value,
                   load_voxels(here + (has_z[1] ? grid->slice : 0)), (intv)has_z[1] != 0)};
#if VOXEL_IS_FLOAT
    return gradient;
#else
    const floatv shrink = GRADIENT_LIMIT / simd_max(longest_component(gradient), GRADIENT_LIMIT);
    return advance(spread(GRADIENT_ZERO), gradient, shrink);
#endif
}

SIMD_INLINE uintv to_bits(floatv element)
{
#if VOXEL_IS_FLOAT
    return as_uintv(element);
#else
    /* The offset makes truncation round to nearest. */
    return as_uintv(convert_intv(element + 65536.5f)) & ((1u << VOXEL_BITS) - 1);
#endif
}

/* Fills `packed` for one row. Range: the volume's rows by its slices. */
kernel void pack(constant Grid *grid, global const VOXEL *restrict voxels, global VOXEL *restrict packed)
{
    const int y = get_global_id(0), z = get_global_id(1);
    const size_t up = y < grid->size.y - 1 ? grid->row : 0, over = z < grid->size.z - 1 ? grid->slice : 0;
    const size_t row = (size_t)z * grid->slice + (size_t)y * grid->row;
    for (int x = 0; x < grid->size.x; x += WIDTH) {
        global const VOXEL *here = voxels + row + x;
        const Vector others = LAYOUT == GRADIENTS ? gradients_at(grid, here, x, y, z)
                                                  : (Vector){load_voxels(here + up), load_voxels(here + over),
                                                             load_voxels(here + up + over)};
        const floatv elements[4] = {load_voxels(here), others.x, others.y, others.z};
        simd_words words[VOXEL_BYTES] = {{0}};
#pragma unroll
        for (int i = 0; i < 4; i++)
            words[i / VOXELS_PER_WORD].vector |= to_bits(elements[i]) << (i % VOXELS_PER_WORD * VOXEL_BITS);
        global uint *target = (global uint *)packed + (row + x) * VOXEL_BYTES;
        const int count = min(WIDTH, grid->size.x - x);
        if (VOXEL_BYTES == 1 && count == WIDTH)
            simd_store(words[0].vector, target);
        else
            for (int lane = 0; lane < count; lane++)
                for (int word = 0; word < VOXEL_BYTES; word++)
                    target[lane * VOXEL_BYTES + word] = words[word].lanes[lane];
    }
}

/* Whether anything may be visible in each of 16 columns of cells, one block across. Reading on into
 * the next row only widens a column's range of values. */
SIMD_INLINE int16 may_show(constant Grid *grid, float4 bands, global const VOXEL *voxels, int3 first)
{
    const int side = 1 << grid->block_shift;
    VoxelRun low =
        VOXEL_IS_FLOAT
            ? (VoxelRun)(VOXEL)MAXFLOAT
            : vload16(0, voxels + first.x + (size_t)first.y * grid->row + (size_t)first.z * grid->slice);
    VoxelRun high = VOXEL_IS_FLOAT ? -low : low;
    for (int z = first.z; z <= min(first.z + side, grid->size.z - 1); z++)
        for (int y = first.y; y <= min(first.y + side, grid->size.y - 1); y++)
#pragma unroll
            for (int x = first.x; x <= first.x + 1; x++) {
                const VoxelRun run = vload16(0, voxels + x + (size_t)y * grid->row + (size_t)z * grid->slice);
                low = run < low ? run : low;
                high = run > high ? run : high;
            }
    const float16 least = convert_float16(low), most = convert_float16(high);
    return ((most > bands.s0) & (least < bands.s1)) | ((most > bands.s2) & (least < bands.s3));
}

/* Writes each block's distance along x to one that may show. Range: the map's rows by its slices. */
kernel void map_rows(constant Grid *grid, constant Palette *palette, global const VOXEL *restrict voxels,
                     global uchar *restrict map)
{
    const int shift = grid->block_shift;
    const int y = get_global_id(0), z = get_global_id(1);
    global uchar *row = map + y * grid->map_row + z * grid->map_slice;
    for (int block = 0; block < grid->map_row; block++)
        row[block] = FARTHEST;
    for (int x = 0; x < grid->size.x - 1; x += 16) {
        int shows[16];
        vstore16(may_show(grid, palette->bands, voxels, (int3)(x, y << shift, z << shift)), 0, shows);
        for (int i = 0; i < min(16, grid->size.x - 1 - x); i++)
            row[(x + i) >> shift] &= ~shows[i];
    }
    int distance = FARTHEST;
    for (int block = 0; block < grid->map_row; block++)
        row[block] = distance = min(distance + 1, (int)row[block]);
    for (int block = grid->map_row - 1; block >= 0; block--)
        row[block] = distance = min(distance + 1, (int)row[block]);
}

/* Widens the distances to take in one more axis, 1 or 2. Range: the map's rows by its slices. */
kernel void map_across(constant Grid *grid, int axis, global const uchar *restrict narrow,
                       global uchar *restrict wide)
{
    const int position = get_global_id(axis - 1), last = get_global_size(axis - 1) - 1;
    const int stride = axis == 1 ? grid->map_row : grid->map_slice;
    const int row = get_global_id(0) * grid->map_row + get_global_id(1) * grid->map_slice;
    for (int first = row; first < row + grid->map_row; first += MAP_RUN) {
        uchar16 nearest = FARTHEST;
        for (int other = max(position - FARTHEST, 0); other <= min(position + FARTHEST, last); other++)
            nearest = min(nearest, max(vload16(0, narrow + first + (other - position) * stride),
                                       (uchar16)(uchar)abs(other - position)));
        vstore16(nearest, 0, wide + first);
    }
}

/* An entry that lies just outside a band stands for values inside it, so it takes the band's edge. */
static float into_bands(float4 bands, float4 edges, float value)
{
    const bool is_second = bands.s2 < bands.s3 && value - edges.s1 > edges.s2 - value;
    return is_second ? fmin(fmax(value, edges.s2), edges.s3) : fmin(fmax(value, edges.s0), edges.s1);
}

/* Range: the table's entries. Where two knots share a value, the more opaque one has it. */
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
    colours[entry] = (float4)(colour.xyz, opacity);
}
