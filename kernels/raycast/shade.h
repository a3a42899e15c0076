/* Phong shading with one white light. Surfaces are lit from whichever side the ray meets them.
 * A frame's lighting is UNLIT, AT_EYE (with no attenuation), PLACED, or SOFT, which is left to soft.h. */
#pragma once

#include "vector.h"

/* A sample's colour becomes colour * tint + shine. */
typedef struct {
    floatv tint, shine;
    Vector normal; /* for soft light: of unit length, on the eye's side */
} Lighting;

/* `heading` is the ray's unit direction. With no gradient there is no surface, and the sample faces the
 * light. */
SIMD_INLINE Lighting light_sample(constant Frame *frame, Vector gradient, Vector point, Vector heading)
{
    const Vector normal = transform(frame->to_normal, gradient);
    const floatv square = inner(normal, normal);
    const maskv has_surface = square > frame->least_square;
    const floatv to_unit = inverse_root(square);
    const floatv along_ray = inner(normal, heading) * to_unit;
    if (frame->lighting == SOFT) {
        const Vector facing = scale(normal, along_ray > 0 ? -to_unit : to_unit);
        return (Lighting){1.0f, 0.0f, choose(has_surface, facing, scale(heading, -1.0f))};
    }
    const floatv to_eye = magnitude(along_ray);
    floatv to_light = to_eye, mirrored = 2 * to_eye * to_eye - 1, strength = 1.0f;
    if (frame->lighting == PLACED) {
        const Vector from_light = advance(point, spread(frame->light), -1.0f);
        const floatv distance = native_sqrt(simd_max(inner(from_light, from_light), 1e-12f));
        const floatv along_light = inner(normal, from_light) * to_unit / distance;
        to_light = simd_max(along_ray < 0 ? -along_light : along_light, 0.0f);
        mirrored = to_light > 0 ? 2 * to_light * to_eye - inner(from_light, heading) / distance : 0.0f;
        strength =
            1 / (frame->attenuation.x + distance * (frame->attenuation.y + distance * frame->attenuation.z));
    }
    const floatv highlight = same_power(simd_clamp(mirrored, 0.0f, 1.0f), frame->exponent);
    return (Lighting){frame->ambient + frame->diffuse * strength * (has_surface ? to_light : 1.0f),
                      (has_surface & (mirrored > 0)) ? frame->specular * strength * highlight : 0.0f};
}
