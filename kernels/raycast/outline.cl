/* Lays labels over a slice: a line just inside each one's border, and a tint within. */
#include "rows.h"
#include "vote.h"

static int label_in_plane(constant Grid *grid, const Store *labels, constant Slice *slice, float x, float y)
{
    const float3 point = slice->origin + slice->right * x + slice->down * y;
    const float3 inside = fmin(fmax(point, 0.0f), convert_float3(grid->size - 1));
    if (distance(point, inside) > 1e-3f)
        return 0;
    const int3 cell = convert_int3(inside);
    int corners[8];
    for (int i = 0; i < 8; i++) {
        const int3 voxel = cell + corner_offset(i);
        corners[i] = label_at(grid, labels, voxel.x, voxel.y, voxel.z);
    }
    return vote(corners, inside - convert_float3(cell));
}

/* It goes over the picture's rows. `tint` is the share of a label's own opacity, and `line` is in pixels. */
kernel void outline_labels(global uchar4 *restrict picture, constant Slice *slice, float tint, float line,
                           constant Grid *grid, global const float4 *colours STORE_PARAMETERS(labels))
{
    const Store labels = STORE_OF(labels);
    ALONG_ROW (x, 1, slice->size.x) {
        const int label = label_in_plane(grid, &labels, slice, x, ROW_Y);
        if (label == 0)
            continue;
        bool is_on_line = false;
#pragma nounroll
        for (int side = 0; side < 4 && !is_on_line; side++) {
            const float offset = side & 1 ? line : -line;
            is_on_line = label != label_in_plane(grid, &labels, slice, x + (side & 2 ? offset : 0.0f),
                                                 ROW_Y + (side & 2 ? 0.0f : offset));
        }
        const float4 colour = (float4)(colours[label].xyz, 1.0f) * 255;
        global uchar4 *pixel = picture + (size_t)ROW_Y * slice->size.x + x;
        *pixel = convert_uchar4(
            mix(convert_float4(*pixel), colour, is_on_line ? 1.0f : tint * colours[label].w) + 0.5f);
    }
}
