/* Lays a volume's values in a plane over a picture. It goes over the picture's rows, each of which is a ray.
 */
#include "pixels.h"
#include "region.h"
#include "rows.h"
#include "sample.h"
#include "table.h"

/* Voxels. Rounding must not lose the volume's outermost slices. */
#define SLACK 1e-3f

/* Of the frame, only its sampling counts, and whether it adds. */
kernel void blend_slice(global uchar4 *restrict picture, constant Slice *slice, constant Frame *frame,
                        constant Grid *grid, constant Palette *palette, global const uchar *map,
                        global const float4 *colours STORE_PARAMETERS(voxels))
{
    const Scene scene = {frame, palette, grid, map, colours, STORE_OF(voxels)};
    const Rays rays = {spread(slice->origin + slice->down * ROW_Y), spread(slice->right)};
    global uint *row = (global uint *)picture + (size_t)ROW_Y * slice->size.x;
    ALONG_ROW (x, WIDTH, slice->size.x) {
        const int count = min(WIDTH, slice->size.x - x);
        const floatv columns = convert_floatv(x + simd_lane());
        const maskv is_inside = is_within(advance(rays.origin, rays.stride, columns), -SLACK,
                                          convert_float3(grid->size - 1) + SLACK);
        Vector colour;
        const floatv shown = classify(palette, colours, value_at(&scene, &rays, columns), &colour);
        simd_words pixels = {0};
        for (int lane = 0; lane < count; lane++)
            pixels.lanes[lane] = row[x + lane];
        const floatv opacity = is_inside ? shown : 0.0f;
        pixels.vector = frame->adds ? brighten(pixels.vector, scale(colour, opacity), opacity)
                                    : cover(pixels.vector, colour, opacity);
        for (int lane = 0; lane < count; lane++)
            row[x + lane] = pixels.lanes[lane];
    }
}
