/* Lays a further volume over a frame. Each ray takes the colour of the value that is farthest beyond the
 * threshold, so the colour bar holds everywhere. Under the scan's surface, values count less and less. */
#include "pixels.h"
#include "rays.h"
#include "table.h"

/* The share of its reach to which an overlay shows at full strength. */
#define UNDIMMED_SHARE 0.3f
/* How much of its brightness an overlay keeps under a surface that is in the dark. */
#define DARKEST 0.3f

typedef struct {
    floatv score, value, position;
    floatv seen; /* the most of any value */
} Strongest;

/* `surface` is the position of the scan's, and `hiding` its opacity. */
SIMD_INLINE void search_stretch(const Scene *scene, constant Overlay *overlay, const Rays *rays,
                                Stretch stretch, floatv surface, floatv hiding, Strongest *strongest)
{
    const float step = scene->frame->step;
    /* A cut shows the values on it, as a slice does. */
    const maskv is_on_face = magnitude(surface - stretch.face) * step < overlay->face_reach;
    const floatv reach = is_on_face ? (floatv)0.01f : overlay->reach / step;
    surface = is_on_face ? stretch.face + 0.5f : surface;
    const floatv start = stretch.from,
                 end = hiding > 0.99f ? simd_min(surface + reach, stretch.to) : stretch.to;
    floatv taken = 0.0f;
    for (maskv active, shows = 0; simd_any(active = start + taken < end); taken += BATCH) {
        if (!simd_any(shows))
            taken = leap(scene, scene->map, rays, active, start, end, taken);
        floatv values[BATCH];
        sample_steps(scene, rays, start, taken, end, BATCH, values);
        shows = 0;
        EACH_OF (i, BATCH) {
            const floatv from = start + (taken + i), position = middle(from, end);
            const floatv under = simd_clamp(
                ((position - surface) / reach - UNDIMMED_SHARE) / (1 - UNDIMMED_SHARE), 0.0f, 1.0f);
            const maskv is_shown = (from < end) & is_visible(scene->palette, values[i]);
            const floatv seen = is_shown ? 1 - hiding * under * under * (3 - 2 * under) : 0.0f;
            const floatv score = seen * magnitude(values[i] * overlay->slope + overlay->intercept);
            const maskv leads = score > strongest->score;
            *strongest = (Strongest){leads ? score : strongest->score, leads ? values[i] : strongest->value,
                                     leads ? position : strongest->position, simd_max(seen, strongest->seen)};
            shows |= is_shown;
        }
    }
}

/* It has the range of the kernel `render`, whose depths it reads. */
kernel void blend_overlay(global uchar4 *restrict picture, global const uint *restrict depths,
                          constant Overlay *overlay, constant Frame *frame, constant Grid *grid,
                          constant Palette *palette, global const uchar *map,
                          global const float4 *colours STORE_PARAMETERS(voxels))
{
    const Scene scene = {frame, palette, grid, map, colours, STORE_OF(voxels)};
#pragma nounroll
    for (int packet = 0; packet < WIDTH; packet++) {
        const int2 corner = packet_corner(packet);
        Rays rays;
        const Course course = cast(frame, columns_from(corner), rows_from(corner), &rays);
        if (!simd_any(course.start < course.end))
            continue;
        const uintv pixels = load_packet((global const uint *)picture, frame->size, corner),
                    depth = load_packet(depths, frame->size, corner);
        const floatv surface = (as_floatv(depth) + frame->nearest_depth) * course.steps_per_depth;
        const floatv hiding = level_of(pixels, 3);
        Strongest strongest = {.value = NAN};
#pragma nounroll
        EACH_STRETCH (index, frame)
            search_stretch(&scene, overlay, &rays, stretch_of(frame, &course, index), surface, hiding,
                           &strongest);
        if (!simd_any(strongest.seen > 0))
            continue;

        Vector colour;
        const floatv opacity = classify(palette, colours, strongest.value, &colour) * strongest.seen;
        const floatv lit = simd_min(blend(DARKEST, 1.2f, level_of(depth, 0)), 1.0f);
        const floatv is_under = simd_clamp(strongest.position - surface + 3, 0.0f, 1.0f);
        colour = scale(colour, blend(1.0f, lit, hiding * is_under));
        store_packet((global uint *)picture, frame->size, corner, cover(pixels, colour, opacity));
    }
}
