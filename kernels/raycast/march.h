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
/* Extra samples that place the start of the visible values. */
#ifdef NEAREST
#define REFINEMENTS 5
#else
#define REFINEMENTS 1
#endif

typedef struct {
    constant Frame *frame;
    constant Palette *palette;
    Volume volume;
    global const uchar *map;
    global const uint2 *colours;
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

/* A transparent sample and the visible one after it. The first one's value is NaN if it was leapt over. */
typedef struct {
    floatv outside, outside_value, inside, inside_value;
} Crossing;

/* Finds where the visible values begin. `otherwise` stands if the values could pass through their whole
 * band within a step: starting at its edge would then miss it on every ray. */
SIMD_INLINE floatv find_edge(Scene scene, Rays rays, maskv wanted, Crossing at, floatv otherwise,
                             Tally *tally)
{
    const maskv is_unknown = wanted & (at.outside_value != at.outside_value);
    if (simd_any(is_unknown)) {
        at.outside_value = value_in(scene.volume, cell_on(scene, rays, at.outside));
        tally->samples += is_unknown ? 1 : 0;
    }
    const float4 bands = scene.palette->bands;
    const floatv low = at.inside_value < bands.s1 ? (floatv)bands.s0 : bands.s2;
    const floatv high = at.inside_value < bands.s1 ? (floatv)bands.s1 : bands.s3;
    const floatv edge_value = at.outside_value <= low ? low : high;
    wanted &= magnitude(at.inside_value - at.outside_value) < high - low;
    tally->samples += wanted ? 1 + REFINEMENTS : 0;
    for (int i = 0;; i++) {
#ifdef NEAREST
        const floatv share = i < REFINEMENTS ? 0.5f : 1.0f;
#else
        const floatv share =
            simd_clamp((edge_value - at.outside_value) / (at.inside_value - at.outside_value), 0.0f, 1.0f);
#endif
        const floatv guess = blend(at.outside, at.inside, share);
        if (i == REFINEMENTS)
            return wanted ? guess : otherwise;
        const floatv value = value_in(scene.volume, cell_on(scene, rays, guess));
        const maskv is_inside = (value > low) & (value < high);
        at = (Crossing){is_inside ? at.outside : guess, is_inside ? at.outside_value : value,
                        is_inside ? guess : at.inside, is_inside ? value : at.inside_value};
    }
}

/* Returns where compositing starts, which is past `end` if nothing is visible. Up to `clear` nothing is. */
SIMD_INLINE floatv seek(Scene scene, Rays rays, floatv start, floatv end, floatv clear, Tally *tally)
{
    floatv taken = whole_steps(simd_min(clear, end) - start);
    Crossing crossing = {.outside_value = NAN};
    maskv seeking = start + taken < end;
    /* A packet has been scouted, so its first batch is likely to find something. */
    for (bool looks = WIDTH == 1; simd_any(seeking); looks = true) {
        if (looks) {
            const floatv before = taken;
            taken = leap(scene, rays, seeking, start, end, taken);
            crossing.outside_value = taken == before ? crossing.outside_value : NAN;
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
            crossing.inside_value = seeking ? values[i] : crossing.inside_value;
            seeking &= !is_visible(scene.palette, values[i]);
            crossing.outside_value = seeking ? values[i] : crossing.outside_value;
            tally->samples += seeking ? 1 : 0;
            taken += seeking ? (floatv)1.0f : 0.0f;
            seeking &= start + taken < end;
        }
    }
    const floatv position = start + taken;
    const maskv has_edge = (position < end) & (taken > 0);
    if (!simd_any(has_edge))
        return position;
    crossing.outside = position - 0.5f;
    crossing.inside = middle(position, end);
    return find_edge(scene, rays, has_edge, crossing, position, tally);
}

/* An entry has 10 bits for each of red, green and blue, and then the opacity of a whole step. */
SIMD_INLINE floatv look_up(Scene scene, floatv value, Vector *colour)
{
    constant Palette *palette = scene.palette;
    const floatv entry = simd_clamp((value - palette->first_value) * palette->entries_per_value + 0.5f, 0.0f,
                                    palette->last_entry);
    uintv channels, opacity;
#if WIDTH == 1
    const uint2 read = scene.colours[(int)entry];
    channels = read.x, opacity = read.y;
#else
    simd_gather_pair(scene.colours, as_uintv(convert_intv(entry)), sizeof(uint2), &channels, &opacity);
#endif
    *colour =
        (Vector){convert_floatv(as_intv(channels & 0x3ffu)), convert_floatv(as_intv(channels & 0xffc00u)),
                 convert_floatv(as_intv(channels & 0x3ff00000u))};
    return as_floatv(opacity);
}

/* What look_up's unshifted channels are multiplied by, once at the end. */
#define CHANNEL_SCALE ((float3)(1.0f, 0x1p-10f, 0x1p-20f) / 1023)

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

SIMD_INLINE void light_batch(Scene scene, Rays rays, floatv end, Sample *batch)
{
    if (LAYOUT != GRADIENTS)
        for (int i = 0; i < BATCH; i++)
            batch[i].gradient = gradient_from_voxels(scene.volume, batch[i].cell);
    EACH_STEP (i) {
        const Vector point =
            advance(rays.world_origin, rays.heading, middle(end - batch[i].left, end) * scene.frame->step);
        batch[i].lighting = light_sample(scene.frame, batch[i].gradient, point, rays.heading);
    }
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
            batch[i].value = LAYOUT == GRADIENTS
                                 ? value_and_packed_gradient(scene.volume, batch[i].cell, &batch[i].gradient)
                                 : value_in(scene.volume, batch[i].cell);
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
                batch[i].opacity =
                    batch[i].left < 1 ? 1 - power(1 - batch[i].opacity, simd_clamp(batch[i].left, 0.0f, 1.0f))
                                      : batch[i].opacity;
        if (LIGHT != UNLIT)
            light_batch(scene, rays, end, batch);
        EACH_STEP (i)
            accumulate(scene, &batch[i], tally);
    }
}

#endif
