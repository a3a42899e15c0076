/* Gives a white picture one of its three colours, from that colour's own volume. It is read a little under
 * each ray's mean depth, since voxels on a surface are part background. */
#include "pixels.h"
#include "rays.h"
#include "table.h"

/* Voxels. */
#define TINT_DEPTH 0.75f

/* It has the range of the kernel `render`, whose depths it reads. `pure` is the channel's colour. */
kernel void tint_by_channel(global uchar4 *restrict picture, global const uint *restrict depths,
                            constant Frame *frame, constant Grid *grid, constant Palette *palette,
                            global const uchar *map, global const float4 *colours STORE_PARAMETERS(voxels),
                            float3 pure)
{
    const Scene scene = {frame, palette, grid, map, colours, STORE_OF(voxels)};
#pragma nounroll
    for (int packet = 0; packet < WIDTH; packet++) {
        const int2 corner = packet_corner(packet);
        const uintv pixels = load_packet((global const uint *)picture, frame->size, corner);
        if (!simd_any(pixels != 0))
            continue;
        Rays rays;
        const floatv steps_per_depth =
            aim(frame, columns_from(corner), rows_from(corner), &rays) / frame->step;
        const floatv depth = as_floatv(load_packet(depths, frame->size, corner)) + frame->nearest_depth;
        Vector own;
        classify(palette, colours,
                 value_at(&scene, &rays, (depth + TINT_DEPTH * frame->voxel) * steps_per_depth), &own);
        const Vector gain = advance(own, spread(1 - pure), 1.0f);
        const Vector tinted = {level_of(pixels, 0) * gain.x, level_of(pixels, 1) * gain.y,
                               level_of(pixels, 2) * gain.z};
        store_packet((global uint *)picture, frame->size, corner, to_pixels(tinted, level_of(pixels, 3)));
    }
}
