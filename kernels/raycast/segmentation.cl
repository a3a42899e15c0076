/* Reads a segmentation's own voxels, of the type SOURCE, a slab at a time. A slab comes with the slices on
 * either side of it. Labels that are LAST_LABEL apart are folded into one. */
#include "rows.h"
#include "vote.h"

/* Labels that come within this many voxels of each other are neighbours. */
#define NEAR 3

SIMD_INLINE float source_value(constant Placement *placement, global const SOURCE *source, int3 voxel)
{
    const int z = clamp(voxel.z, placement->held.x, placement->held.y - 1) - placement->held.x;
    const size_t row = (size_t)z * placement->size.y + within(voxel.y, placement->size.y);
    return source[row * placement->size.x + within(voxel.x, placement->size.x)] * placement->slope +
           placement->intercept;
}

SIMD_INLINE int to_label(float value)
{
    return value > 0 && value < 0x1p30f ? (int)(value + 0.5f) : 0;
}

SIMD_INLINE int fold(int label)
{
    return label > LAST_LABEL ? (label - 1) % LAST_LABEL + 1 : label;
}

/* Goes over the slab's rows. `numbers` gets each label before it was folded, or at 0, a 1 for a value that is
 * no label. `touches` gets a bit for each pair of neighbours. Most are known already, and reading is cheaper.
 */
kernel void list_labels(constant Placement *placement, global const SOURCE *restrict source,
                        global int *restrict numbers, global uint *restrict touches)
{
    ALONG_ROW (x, 1, placement->size.x) {
        const int3 voxel = (int3)(x, ROW_Y, placement->slab.x + ROW_Z);
        const float value = source_value(placement, source, voxel);
        const int number = to_label(value), label = fold(number);
        if (fabs(value - number) > 0.01f)
            numbers[0] = 1;
        if (label == 0)
            continue;
        if (numbers[label] < number)
            atomic_max(numbers + label, number);
        for (int i = 0; i < 6; i++) {
            const int3 offset = corner_offset(1 << i / 2) * (i & 1 ? NEAR : 1);
            const int other = fold(to_label(source_value(placement, source, voxel + offset)));
            const uint pair = label * (LAST_LABEL + 1) + other, bit = 1u << pair % 32;
            if (other != label && !(touches[pair / 32] & bit))
                atomic_or(touches + pair / 32, bit);
        }
    }
}

/* Goes over the scan's rows, and gives those voxels that lie in the slab their label, unless that is hidden.
 * `labels` is one part, whose own slices start at `own_slice`, and the range's start at `first_slice`.
 * `has_label` is set by any label. */
kernel void resample(constant Grid *grid, constant Placement *placement, global const SOURCE *restrict source,
                     global const uchar *restrict is_shown, int first_slice, int own_slice,
                     global VOXEL *restrict labels, global int *restrict has_label)
{
    const int3 size = placement->size;
    const int z = first_slice + ROW_Z, slab_start = placement->slab.x, slab_end = placement->slab.y;
    const float3 start = placement->axes[1] * ROW_Y + placement->axes[2] * z + placement->origin + 0.5f;
    const float last_z = start.z + placement->axes[0].z * grid->size.x;
    if (max(start.z, last_z) < slab_start - 1 || min(start.z, last_z) > slab_end + 1)
        return;
    global VOXEL *row = labels + grid->lead + offset_of(grid, ROW_Y, z - own_slice);
    int any_label = 0;
    ALONG_ROW (x, 1, grid->size.x) {
        const float3 place = start + placement->axes[0] * x;
        if (!(place.x >= 0 && place.y >= 0 && place.z >= slab_start && place.x < size.x && place.y < size.y &&
              place.z < slab_end))
            continue;
        int label = to_label(source_value(placement, source, convert_int3(place)));
        if (placement->is_coarser) {
            const int3 cell = convert_int3(place + 0.5f) - 1;
            int corners[8];
            for (int i = 0; i < 8; i++)
                corners[i] = to_label(source_value(placement, source, cell + corner_offset(i)));
            label = vote(corners, place - 0.5f - convert_float3(cell));
        }
        any_label |= label;
        row[x] = is_shown[fold(label)] ? fold(label) : 0;
    }
    if (any_label)
        *has_label = 1;
}
