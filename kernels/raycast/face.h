/* The faces of the clip box and the cutting plane. The gradient at a cut belongs to the tissue's texture and
 * not to the cut, so dense matter there is lit by the face's own normal. Thin matter has no face to show, and
 * keeps its lighting. */
#pragma once

#include "composite.h"
#include "region.h"

/* The brightness of the darkest and of the brightest values on a face that shows them in grey. */
#define FACE_DARKEST 0.2f
#define FACE_BRIGHTEST 1.25f
/* Such a face gets this share of the full light at any angle, so that a slanted one can be read too. */
#define FACE_FILL 0.45f
/* A flat face would catch the whole highlight at once, and hide what it is there to show. */
#define FACE_GLOSS 0.2f

SIMD_INLINE floatv to_faces(floatv place, float low, float high)
{
    return simd_min(magnitude(place - low), magnitude(place - high));
}

/* The gradient that a surface along the nearest face would have. */
SIMD_INLINE Vector face_gradient(constant Frame *frame, Vector point)
{
    constant Region *region = &frame->region;
    const floatv x = to_faces(point.x, region->low.x, region->high.x),
                 y = to_faces(point.y, region->low.y, region->high.y),
                 z = to_faces(point.z, region->low.z, region->high.z);
    const Vector of_box =
        choose(x <= simd_min(y, z), spread(frame->face_gradients[0]),
               choose(y <= z, spread(frame->face_gradients[1]), spread(frame->face_gradients[2])));
    return choose(magnitude(beyond_plane(region, point)) < simd_min(x, simd_min(y, z)),
                  spread(frame->face_gradients[3]), of_box);
}

/* `ramp` has the value that gives 0, and the gain. */
SIMD_INLINE floatv along_ramp(float2 ramp, floatv value)
{
    return simd_clamp((value - ramp.x) * ramp.y, 0.0f, 1.0f);
}

/* Composites from a face for as long as the matter is dense, and returns where each ray has got to. */
SIMD_INLINE floatv composite_face(SCENE_PARAMETER, const Rays *rays, maskv is_on_face, floatv start,
                                  floatv end, Tally *tally)
{
    constant Frame *frame = scene->frame;
    const Vector gradient = face_gradient(frame, point_on(frame, rays, start));
    const float full_tint = frame->lighting == SOFT ? 1.0f : frame->ambient + frame->diffuse;
    floatv taken = 0.0f, share = 1.0f;
    for (maskv active = is_on_face; simd_any(active &= is_alive(tally, end - (start + taken)));) {
        const floatv left = end - (start + taken), position = middle(start + taken, end);
        const floatv value = value_at(SCENE, rays, position);
        Vector colour;
        const floatv opacity = classify(scene->palette, scene->colours, value, &colour);
        share = simd_min(along_ramp(frame->face_density, opacity), share);
        active &= share > 0;
        const floatv weight = absorb(in_proportion(opacity, active ? left : 0.0f), &tally->transmittance);

        Lighting own;
        light_steps(SCENE, rays, &position, 1, &own);
        /* Lit at each step, since holding it across the loop makes Intel's GPUs spill registers. */
        const Lighting face = light_sample(frame, gradient, point_on(frame, rays, position), rays->heading);
        const floatv grey = blend(FACE_DARKEST, FACE_BRIGHTEST, along_ramp(frame->face_greys, value));
        const floatv tint =
            frame->face_greys.y == 0 ? face.tint : grey * blend(face.tint, full_tint, FACE_FILL);
        add_scaled(&tally->colour, colour, active ? weight * blend(own.tint, tint, share) : 0.0f);
        if (frame->lighting == SOFT)
            add_scaled(&tally->normal, advance(scale(own.normal, 1 - share), face.normal, share), weight);
        tally->shine += active ? weight * blend(own.shine, face.shine * FACE_GLOSS, share) : 0.0f;
        tally->moment += active ? weight * position : 0.0f;
        tally->samples += active ? 1 : 0;
        taken += active ? (floatv)1.0f : 0.0f;
    }
    return start + taken;
}
