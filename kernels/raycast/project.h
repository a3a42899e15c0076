/* Projections: each ray gives one value, its greatest visible one or its mean, and takes that value's colour.
 * Values are multiplied by the frame's sign meanwhile, so that they rise as the rescaled ones do, or for a
 * minimum fall. */
#pragma once

#include "composite.h"

typedef struct {
    floatv greatest, sum, steps;
} Projection;

#define EMPTY_PROJECTION ((Projection){.greatest = -INFINITY})

/* Up to `clear` nothing is visible. For a mean the map has no empty space, since every value counts. */
SIMD_INLINE void project(SCENE_PARAMETER, const Rays *rays, floatv start, floatv end, floatv clear,
                         Projection *projection, Tally *tally)
{
    constant Frame *frame = scene->frame;
    floatv taken = whole_steps(simd_min(clear - 0.5f, end) - start);
    for (maskv active; simd_any(active = start + taken < end);) {
        floatv values[BATCH];
        maskv shows = 0;
        sample_steps(SCENE, rays, start, taken, end, BATCH, values);
        EACH_OF (i, BATCH) {
            const floatv left = end - (start + (taken + i)), rising = values[i] * frame->sign;
            const maskv counts = (left > 0) & is_number(values[i]);
            const maskv is_shown = counts & is_visible(scene->palette, values[i]);
            const floatv weight = counts ? simd_min(left, 1.0f) : 0.0f;
            projection->greatest = is_shown ? simd_max(rising, projection->greatest) : projection->greatest;
            projection->sum += counts ? weight * simd_max(rising, frame->least_value) : 0.0f;
            projection->steps += weight;
            tally->samples += left > 0 ? 1 : 0;
            shows |= is_shown;
        }
        taken += BATCH;
        if (!frame->averages && !simd_any(shows))
            taken = leap(scene, scene->map, rays, active, start, end, taken);
    }
}

/* A projection is opaque, and lies behind whatever the tally holds. */
SIMD_INLINE void show_projection(const Scene *scene, Projection projection, Tally *tally)
{
    const floatv value = scene->frame->sign *
                         (scene->frame->averages ? projection.sum / projection.steps : projection.greatest);
    const floatv weight = is_visible(scene->palette, value) ? tally->transmittance : 0.0f;
    Vector colour;
    classify(scene->palette, scene->colours, value, &colour);
    add_scaled(&tally->colour, colour, weight);
    tally->transmittance -= weight;
}
