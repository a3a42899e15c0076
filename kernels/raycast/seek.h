/* A ray first seeks its first visible value. Compositing then starts exactly where that value begins.
 * Starting at a fixed sample instead would draw depth contours, like wood grain. */
#pragma once

#include "sample.h"

/* A transparent sample, and the next one, on the way to which something is visible. */
typedef struct {
    floatv before, before_value, after, after_value;
} Crossing;

/* Where visible values begin. If they pass through their whole band in less than a step, they are a shell. */
typedef struct {
    floatv position;
    floatv shell_steps, shell_value; /* 0 steps unless it is one */
} Edge;

SIMD_INLINE floatv share_to(floatv value, Crossing at)
{
    return simd_clamp((value - at.before_value) / (at.after_value - at.before_value), 0.0f, 1.0f);
}

SIMD_INLINE Edge find_edge(SCENE_PARAMETER, const Rays *rays, maskv wanted, Crossing at, floatv otherwise,
                           Tally *tally)
{
    const bool values_jump = TAKES_NEAREST;
    const int refinements = values_jump ? 5 : scene->frame->seek_steps > 1 ? 2 : 1;
    const float4 bands = scene->palette->bands;
    const maskv rises = at.after_value > at.before_value;
    const maskv is_second =
        values_jump ? at.after_value >= bands.s1 : at.before_value >= (rises ? (floatv)bands.s1 : bands.s3);
    const floatv low = is_second ? (floatv)bands.s2 : bands.s0,
                 high = is_second ? (floatv)bands.s3 : bands.s1;
    const floatv edge_value = rises ? low : high;
    const floatv band_steps =
        (high - low) * (at.after - at.before) / magnitude(at.after_value - at.before_value);
    tally->samples += wanted ? 1 + refinements : 0;
    for (int i = 0; i < refinements; i++) {
        const floatv guess =
            blend(at.before, at.after, values_jump ? (floatv)0.5f : share_to(edge_value, at));
        const floatv value = value_at(SCENE, rays, guess);
        const maskv is_past = rises ? value > low : value < high;
        at.before = is_past ? at.before : guess;
        at.before_value = is_past ? at.before_value : value;
        at.after = is_past ? guess : at.after;
        at.after_value = is_past ? value : at.after_value;
    }
    const floatv position = values_jump ? at.after : blend(at.before, at.after, share_to(edge_value, at));
    const maskv is_shell = values_jump ? (maskv)0 : wanted & (band_steps * scene->frame->seek_steps < 1);
    return (Edge){wanted ? position : otherwise, is_shell ? band_steps : 0.0f, 0.5f * low + 0.5f * high};
}

SIMD_INLINE floatv number_or_nan(floatv value)
{
    return is_number(value) ? value : NAN;
}

/* Whether anything may be visible on the way from one value through a batch of others. */
SIMD_INLINE maskv batch_may_show(constant Palette *palette, floatv before, const floatv *values)
{
    floatv least = simd_min(before, INFINITY), most = simd_max(before, -INFINITY);
#pragma unroll
    for (int i = 0; i < BATCH; i++)
        least = simd_min(values[i], least), most = simd_max(values[i], most);
    return may_show_between(palette, least, most);
}

/* The edge is past `end` if nothing is visible. Up to `clear` nothing is.
 * A leap always ends on a transparent sample, so no edge lies behind the first one after it. */
SIMD_INLINE Edge seek_by_steps(SCENE_PARAMETER, const Rays *rays, floatv start, floatv end, floatv clear,
                               Tally *tally)
{
    floatv taken = whole_steps(simd_min(clear - 0.5f, end) - start);
    Crossing crossing = {.before_value = NAN};
    maskv seeking = start + taken < end;
    /* A packet starts where its beam stopped, so its first batch is likely to find something. */
    for (bool looks = WIDTH == 1; simd_any(seeking); looks = true) {
        if (looks) {
            const floatv taken_before = taken;
            taken = leap(scene, scene->map, rays, seeking, start, end, taken);
            crossing.before_value = taken == taken_before ? crossing.before_value : NAN;
            seeking &= start + taken < end;
            if (!simd_any(seeking))
                break;
        }
        floatv values[BATCH];
        sample_steps(SCENE, rays, start, taken, end, BATCH, values);
        if (BATCH > 1 && !simd_any(seeking & batch_may_show(scene->palette, crossing.before_value, values))) {
            const intv steps = seeking ? steps_within(BATCH, end - (start + taken)) : 0;
            crossing.before_value = seeking ? number_or_nan(values[BATCH - 1]) : crossing.before_value;
            tally->samples += steps;
            taken += convert_floatv(steps);
            seeking = unnarrowed(seeking & (start + taken < end));
            continue;
        }
        EACH_OF (i, BATCH) {
            const floatv other = TAKES_NEAREST ? values[i] : crossing.before_value;
            crossing.after_value = seeking ? values[i] : crossing.after_value;
            seeking &=
                !may_show_between(scene->palette, simd_min(other, values[i]), simd_max(other, values[i]));
            crossing.before_value = seeking ? number_or_nan(values[i]) : crossing.before_value;
            tally->samples += seeking ? 1 : 0;
            taken += seeking ? (floatv)1.0f : 0.0f;
            seeking = unnarrowed(seeking & (start + taken < end));
        }
    }
    const floatv position = start + taken;
    const maskv has_edge =
        (position < end) & (crossing.before_value == crossing.before_value) & is_number(crossing.after_value);
    if (!simd_any(has_edge))
        return (Edge){.position = position};
    crossing.before = position - 0.5f;
    crossing.after = middle(position, end);
    return find_edge(SCENE, rays, has_edge, crossing, position, tally);
}

/* The same, in strides of several steps. They are a power of two, so positions convert exactly. */
SIMD_INLINE Edge seek(SCENE_PARAMETER, const Rays *rays, floatv start, floatv end, floatv clear, Tally *tally)
{
    const float steps = scene->frame->seek_steps, strides = 1 / steps;
    const Rays strided = striding(rays, steps);
    Edge edge = seek_by_steps(SCENE, &strided, start * strides, end * strides, clear * strides, tally);
    edge.position *= steps, edge.shell_steps *= steps;
    return edge;
}
