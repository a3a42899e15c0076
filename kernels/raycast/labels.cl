/* Prepares a segmentation for labels.h, on the scan's grid. LABEL is the type of its voxels.
 * Each kernel's range is the rows of what it writes by their slices. */

#define LAST_LABEL ((1 << LABEL_BITS) - 1)
#define NORMAL_LIMIT ((1 << (NORMAL_BITS - 1)) - 1)
/* A normal is taken over this many voxels to each side, which smooths their steps away. */
#define REACH 3

static size_t index_in(int3 size, int3 voxel)
{
    return ((size_t)voxel.z * size.y + voxel.y) * size.x + voxel.x;
}

/* Takes the nearest label. Findings are set to 1: the first by any label, the second by a value that is none.
 */
kernel void resample(constant Grid *grid, constant Placement *placement, global const LABEL *restrict source,
                     global ushort *restrict labels, global int *restrict findings)
{
    bool has_label = false, has_other = false;
    for (int3 voxel = (int3)(0, (int)get_global_id(0), (int)get_global_id(1)); voxel.x < grid->size.x;
         voxel.x++) {
        const float3 place = placement->axes[0] * voxel.x + placement->axes[1] * voxel.y +
                             placement->axes[2] * voxel.z + placement->origin + 0.5f;
        const bool is_inside = place.x >= 0 && place.y >= 0 && place.z >= 0 && place.x < placement->size.x &&
                               place.y < placement->size.y && place.z < placement->size.z;
        const float value = is_inside
                                ? source[index_in(placement->size, convert_int3(place))] * placement->slope +
                                      placement->intercept
                                : 0;
        const int label = value > 0 && value < 0x1p30f ? (int)(value + 0.5f) : 0;
        has_label |= label > 0;
        has_other |= fabs(value - label) > 0.01f;
        labels[index_in(grid->size, voxel)] = label > LAST_LABEL ? (label - 1) % LAST_LABEL + 1 : label;
    }
    atomic_or(findings, has_label);
    atomic_or(findings + 1, has_other);
}

static int label_at(int3 size, global const ushort *labels, int x, int y, int z)
{
    const int3 voxel = (int3)(clamp(x, 0, size.x - 1), clamp(y, 0, size.y - 1), clamp(z, 0, size.z - 1));
    return labels[index_in(size, voxel)];
}

/* Across the surface of a label, or of all labels if `own` is none. It points outward from every label. */
static float3 normal_at(int3 size, global const ushort *labels, int3 voxel, int own, int other)
{
    /* Both sides of a surface must agree, so the greater label of the two is the inside. */
    const int inside = max(own, other), is_outermost = min(own, other) == 0;
    float3 sum = 0;
    for (int z = -REACH; z <= REACH; z++)
        for (int y = -REACH; y <= REACH; y++)
            for (int x = -REACH; x <= REACH; x++) {
                const int weight = REACH * REACH + 2 - (x * x + y * y + z * z);
                if (weight <= 0)
                    continue;
                const int label = label_at(size, labels, voxel.x + x, voxel.y + y, voxel.z + z);
                if (is_outermost ? label == 0 : label != inside)
                    sum += (float3)(x, y, z) * weight;
            }
    return sum * NORMAL_LIMIT / fmax(length(sum), 1e-6f);
}

kernel void add_normals(constant Grid *grid, global const ushort *restrict labels,
                        global uint *restrict words)
{
    const int3 size = grid->size;
    const int y = get_global_id(0), z = get_global_id(1);
    for (int x = 0; x < size.x; x++) {
        const int own = label_at(size, labels, x, y, z);
        const int neighbours[6] = {label_at(size, labels, x - 1, y, z), label_at(size, labels, x + 1, y, z),
                                   label_at(size, labels, x, y - 1, z), label_at(size, labels, x, y + 1, z),
                                   label_at(size, labels, x, y, z - 1), label_at(size, labels, x, y, z + 1)};
        int other = INT_MAX;
        for (int i = 0; i < 6; i++)
            other = neighbours[i] != own ? min(other, neighbours[i]) : other;
        uint word = own;
        if (other < INT_MAX) {
            const uint3 normal =
                as_uint3(convert_int3_rte(normal_at(size, labels, (int3)(x, y, z), own, other))) &
                ((1u << NORMAL_BITS) - 1);
            word |= (normal.x | normal.y << NORMAL_BITS | normal.z << 2 * NORMAL_BITS) << LABEL_BITS;
        }
        words[index_in(size, (int3)(x, y, z))] = word;
    }
}

/* Writes each block's distance along x to one with a label, for the ray caster's map_across to widen. */
kernel void map_label_rows(constant Grid *grid, global const ushort *restrict labels,
                           global uchar *restrict map)
{
    const int shift = grid->block_shift, side = 1 << shift;
    const int block_y = get_global_id(0), block_z = get_global_id(1);
    global uchar *row = map + block_y * grid->map_row + block_z * grid->map_slice;
    for (int block = 0; block < grid->map_row; block++)
        row[block] = FARTHEST_LABEL;
    for (int z = block_z << shift; z <= min((block_z << shift) + side, grid->size.z - 1); z++)
        for (int y = block_y << shift; y <= min((block_y << shift) + side, grid->size.y - 1); y++)
            for (int x = 0; x < grid->size.x; x++)
                if (labels[index_in(grid->size, (int3)(x, y, z))])
                    row[min(x, grid->size.x - 2) >> shift] = row[max(x - 1, 0) >> shift] = 0;
    int distance = FARTHEST_LABEL;
    for (int block = 0; block < grid->map_row; block++)
        row[block] = distance = min(distance + 1, (int)row[block]);
    for (int block = grid->map_row - 1; block >= 0; block--)
        row[block] = distance = min(distance + 1, (int)row[block]);
}
