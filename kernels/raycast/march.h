/* Marches a packet of rays, one in each lane.
 *
 * A ray first seeks its first visible value, reading values alone. Compositing then starts exactly where
 * that value begins. Starting at a fixed sample instead would draw depth contours, like wood grain.
 * Positions along a ray count steps. Leaps over empty space are whole steps, so they move no sample. */
#ifndef RAYCAST_MARCH_H
#define RAYCAST_MARCH_H

#include "shade.h"
#include "space.h"

/* A ray ends when less than this much light passes. */
#define LEAST_TRANSMITTANCE (1.0f / 512)
/* Steps that are taken together, stage by stage. One sample is a long chain of dependent instructions,
 * and a CPU overlaps chains only if they lie close together. A GPU overlaps work-items instead. */
#define BATCH (WIDTH > 1 ? 4 : 1)
#define EACH_STEP(i) _Pragma("unroll") for (int i = 0; i < BATCH; i++)
/* Whether values change without passing through those between. */
#ifdef NEAREST
#define VALUES_JUMP true
#else
#define VALUES_JUMP false
#endif
/* Extra samples that place the start of the visible values. */
#define REFINEMENTS (VALUES_JUMP ? 5 : 1)

typedef struct {
    constant Frame *frame;
    constant Palette *palette;
    Volume volume;
    global const uchar *map;
    global const float4 *colours;
} Scene;

typedef struct {
    Vector origin, stride;        /* in voxels; a stride is one step */
    Vector world_origin, heading; /* in mm from the volume's centre; a heading is 1 mm long */
} Rays;

typedef struct {
    Vector colour;
    floatv shine, transmittance;
    intv samples;
} Tally;

SIMD_INLINE Cell cell_on(Scene scene, Rays rays, floatv position)
{
    return cell_at(scene.volume.grid, advance(rays.origin, rays.stride, position));
}

/* Where the step that starts at `position` is sampled: halfway through what is left of it. */
SIMD_INLINE floatv middle(floatv position, floatv end)
{
    return position + 0.5f * simd_min(end - position, 1.0f);
}

SIMD_INLINE floatv whole_steps(floatv steps)
{
    return convert_floatv(convert_intv(simd_max(steps, 0.0f)));
}

/* Adds to `taken` the steps from `start` that are sure to be empty. */
SIMD_INLINE floatv leap(Scene scene, Rays rays, maskv active, floatv start, floatv end, floatv taken)
{
    const floatv steps_per_voxel = 1 / longest_component(rays.stride);
    for (;;) {
        const Cell cell = cell_on(scene, rays, middle(start + taken, end));
        const floatv empty = whole_steps(clearance(scene.volume.grid, scene.map, cell) * steps_per_voxel);
        taken += active ? empty : 0.0f;
        active &= start + taken < end;
        if (!simd_any(active) || simd_any(active & (empty < 1)))
            return taken;
    }
}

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

SIMD_INLINE Edge find_edge(Scene scene, Rays rays, maskv wanted, Crossing at, floatv otherwise, Tally *tally)
{
    const float4 bands = scene.palette->bands;
    const maskv rises = at.after_value > at.before_value;
    const maskv is_second =
        VALUES_JUMP ? at.after_value >= bands.s1 : at.before_value >= (rises ? (floatv)bands.s1 : bands.s3);
    const floatv low = is_second ? (floatv)bands.s2 : bands.s0,
                 high = is_second ? (floatv)bands.s3 : bands.s1;
    const floatv edge_value = rises ? low : high;
    const floatv band_steps =
        (high - low) * (at.after - at.before) / magnitude(at.after_value - at.before_value);
    tally->samples += wanted ? 1 + REFINEMENTS : 0;
    for (int i = 0; i < REFINEMENTS; i++) {
        const floatv guess =
            blend(at.before, at.after, VALUES_JUMP ? (floatv)0.5f : share_to(edge_value, at));
        const floatv value = value_in(scene.volume, cell_on(scene, rays, guess));
        const maskv is_past = rises ? value > low : value < high;
        at = (Crossing){is_past ? at.before : guess, is_past ? at.before_value : value,
                        is_past ? guess : at.after, is_past ? value : at.after_value};
    }
    const floatv position = VALUES_JUMP ? at.after : blend(at.before, at.after, share_to(edge_value, at));
    const maskv is_shell = VALUES_JUMP ? (maskv)0 : wanted & (band_steps < 1);
    return (Edge){wanted ? position : otherwise, is_shell ? band_steps : 0.0f, 0.5f * low + 0.5f * high};
}

/* The edge is past `end` if nothing is visible. Up to `clear` nothing is.
 * A leap always ends on a transparent sample, so no edge lies behind the first one after it. */
SIMD_INLINE Edge seek(Scene scene, Rays rays, floatv start, floatv end, floatv clear, Tally *tally)
{
    floatv taken = whole_steps(simd_min(clear - 0.5f, end) - start);
    Crossing crossing = {.before_value = NAN};
    maskv seeking = start + taken < end;
    /* A packet has been scouted, so its first batch is likely to find something. */
    for (bool looks = WIDTH == 1; simd_any(seeking); looks = true) {
        if (looks) {
            const floatv taken_before = taken;
            taken = leap(scene, rays, seeking, start, end, taken);
            crossing.before_value = taken == taken_before ? crossing.before_value : NAN;
            seeking &= start + taken < end;
            if (!simd_any(seeking))
                break;
        }
        Cell cells[BATCH];
        floatv values[BATCH];
        EACH_STEP (i)
            cells[i] = cell_on(scene, rays, middle(start + (taken + i), end));
        EACH_STEP (i)
            values[i] = value_in(scene.volume, cells[i]);
        EACH_STEP (i) {
            const floatv other = VALUES_JUMP ? values[i] : crossing.before_value;
            crossing.after_value = seeking ? values[i] : crossing.after_value;
            seeking &=
                !may_show_between(scene.palette, simd_min(other, values[i]), simd_max(other, values[i]));
            crossing.before_value =
                seeking ? (is_number(values[i]) ? values[i] : NAN) : crossing.before_value;
            tally->samples += seeking ? 1 : 0;
            taken += seeking ? (floatv)1.0f : 0.0f;
            seeking &= start + taken < end;
        }
    }
    const floatv position = start + taken;
    const maskv has_edge =
        (position < end) & (crossing.before_value == crossing.before_value) & is_number(crossing.after_value);
    if (!simd_any(has_edge))
        return (Edge){.position = position};
    crossing.before = position - 0.5f;
    crossing.after = middle(position, end);
    return find_edge(scene, rays, has_edge, crossing, position, tally);
}

/* An entry is red, green, blue and the opacity of a whole step. */
SIMD_INLINE floatv look_up(Scene scene, floatv value, Vector *colour)
{
    constant Palette *palette = scene.palette;
    const floatv entry = simd_clamp((value - palette->first_value) * palette->entries_per_value + 0.5f, 0.0f,
                                    palette->last_entry);
    uintv words[4];
    /* An address scales its index by 8 for free, but not by 16. */
    simd_gather_quad(scene.colours, via_memory(2 * as_uintv(convert_intv(entry))), sizeof(float2), words);
    *colour = (Vector){as_floatv(words[0]), as_floatv(words[1]), as_floatv(words[2])};
    return as_floatv(words[3]);
}

/* One step of each ray. */
typedef struct {
    floatv left; /* of the ray, in steps, from where this one starts */
    Cell cell;
    floatv value, opacity;
    Vector gradient, colour;
    Lighting lighting;
} Sample;

SIMD_INLINE maskv is_alive(const Tally *tally, floatv left)
{
    return (left > 0) & (tally->transmittance >= LEAST_TRANSMITTANCE);
}

SIMD_INLINE void accumulate(Scene scene, const Sample *sample, Tally *tally)
{
    const maskv alive = is_alive(tally, sample->left);
    const maskv shows = alive & is_visible(scene.palette, sample->value);
    floatv weight = shows ? tally->transmittance * sample->opacity : 0.0f;
    tally->samples += alive ? 1 : 0;
    tally->transmittance -= weight;
#if LIGHT != UNLIT
    tally->shine += weight * sample->lighting.shine;
    weight *= sample->lighting.tint;
#endif
    tally->colour = advance(tally->colour, sample->colour, weight);
}

SIMD_INLINE floatv read_sample(Scene scene, Sample *sample)
{
    return LAYOUT == GRADIENTS ? value_and_packed_gradient(scene.volume, sample->cell, &sample->gradient)
                               : value_in(scene.volume, sample->cell);
}

/* The opacity of what is left of a step. */
SIMD_INLINE floatv in_proportion(floatv opacity, floatv left)
{
    return left < 1 ? 1 - power(1 - opacity, simd_clamp(left, 0.0f, 1.0f)) : opacity;
}

SIMD_INLINE void light_samples(Scene scene, Rays rays, floatv end, Sample *samples, const int count)
{
    if (LAYOUT != GRADIENTS)
        for (int i = 0; i < count; i++)
            samples[i].gradient = gradient_from_voxels(scene.volume, samples[i].cell);
#pragma unroll
    for (int i = 0; i < count; i++) {
        const Vector point =
            advance(rays.world_origin, rays.heading, middle(end - samples[i].left, end) * scene.frame->step);
        samples[i].lighting = light_sample(scene.frame, samples[i].gradient, point, rays.heading);
    }
}

/* A shell is one short step with the value in the middle of its band. Ordinary steps would miss it on some
 * rays. */
SIMD_INLINE void composite_shell(Scene scene, Rays rays, Edge edge, Tally *tally)
{
    const floatv end = edge.position + edge.shell_steps;
    Sample shell = {.left = edge.shell_steps,
                    .cell = cell_on(scene, rays, middle(edge.position, end)),
                    .value = edge.shell_value};
    shell.opacity = in_proportion(look_up(scene, shell.value, &shell.colour), shell.left);
    if (LIGHT != UNLIT) {
        read_sample(scene, &shell);
        light_samples(scene, rays, end, &shell, 1);
    }
    accumulate(scene, &shell, tally);
}

/* Front to back. */
SIMD_INLINE void composite(Scene scene, Rays rays, floatv start, floatv end, Tally *tally)
{
    floatv taken = 0.0f;
    for (maskv alive; simd_any(alive = is_alive(tally, end - (start + taken)));) {
        Sample batch[BATCH];
        maskv shows = 0;
        EACH_STEP (i) {
            const floatv position = start + (taken + i);
            batch[i].left = end - position;
            batch[i].cell = cell_on(scene, rays, middle(position, end));
        }
        EACH_STEP (i) {
            batch[i].value = read_sample(scene, &batch[i]);
            shows |= is_visible(scene.palette, batch[i].value);
        }
        taken += BATCH;
        if (!simd_any(alive & shows)) {
            EACH_STEP (i)
                tally->samples += is_alive(tally, batch[i].left) ? 1 : 0;
            taken = leap(scene, rays, alive, start, end, taken);
            continue;
        }

        EACH_STEP (i)
            batch[i].opacity = look_up(scene, batch[i].value, &batch[i].colour);
        if (simd_any(alive & (batch[BATCH - 1].left < 1)))
            EACH_STEP (i)
                batch[i].opacity = in_proportion(batch[i].opacity, batch[i].left);
        if (LIGHT != UNLIT)
            light_samples(scene, rays, end, batch, BATCH);
        EACH_STEP (i)
            accumulate(scene, &batch[i], tally);
    }
}

#endif
