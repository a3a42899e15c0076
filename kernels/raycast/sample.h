/* Samples the scene along a packet of rays, one in each lane. Positions along a ray count steps.
 *
 * One sample is a long chain of dependent instructions, and a CPU overlaps chains only if they lie close
 * together. So it takes a batch of steps stage by stage, each stage a short loop. A GPU overlaps work-items
 * instead, and takes one step at a time. */
#pragma once

#include "cubic.h"
#include "shade.h"
#include "space.h"

#define BATCH (WIDTH > 1 ? 4 : 1)
#define LONGEST_BATCH (WIDTH == 16 ? 32 : WIDTH > 1 ? 16 : 1)
#if WIDTH > 1
#define EACH_OF(i, count) _Pragma("nounroll") for (int i = 0; i < (count); i++)
/* Compiled once for all its callers, which keeps the first picture quick. */
#define STAGE static __attribute__((noinline))
#else
#define EACH_OF(i, count) for (int i = 0; i < 1; i++)
#define STAGE SIMD_INLINE
#endif

/* Steps. A large volume's voxels take about that long to come from memory. */
#define FETCH_AHEAD 12
/* A ray ends when less than this much light passes. */
#define LEAST_TRANSMITTANCE (1.0f / 512)

typedef struct {
    constant Frame *frame;
    constant Palette *palette;
    constant Grid *grid;
    global const uchar *map;
    global const float4 *colours;
    Store voxels;
    global const uchar *light; /* the planes of light.h, for soft lighting */
} Scene;

/* What few pictures need is left out of the first program, which then builds sooner. */
#ifdef GENERAL
#define IN_GENERAL(condition) (condition)
#else
#define IN_GENERAL(condition) false
#endif
#define TAKES_NEAREST IN_GENERAL(scene->frame->sampling == NEAREST)

/* No struct may hold an image, so it goes beside the scene. */
#ifdef FILTERED
#include "filtered.h"
#define IMAGE_PARAMETER , read_only image3d_t image
#define SCENE scene, image
#else
#define IMAGE_PARAMETER
#define SCENE scene
#endif
#define SCENE_PARAMETER const Scene *restrict scene IMAGE_PARAMETER

typedef struct {
    Vector origin, stride;        /* in voxels; a stride is one step */
    Vector world_origin, heading; /* in mm from the volume's centre; a heading is 1 mm long */
} Rays;

typedef struct {
    Vector colour;
    floatv shine, transmittance;
    intv samples;
    floatv moment; /* the samples' positions, summed by their weights */
    Vector normal; /* the same, for those that soft light has yet to reach */
} Tally;

/* All of a sample's lighting but its tint. */
SIMD_INLINE void add_lighting(constant Frame *frame, Lighting lighting, floatv weight, Tally *tally)
{
    if (frame->lighting == SOFT)
        add_scaled(&tally->normal, lighting.normal, weight);
    else
        tally->shine += weight * lighting.shine;
}

/* The same rays in voxels, with several steps as one. */
SIMD_INLINE Rays striding(const Rays *rays, float steps)
{
    return (Rays){rays->origin, scale(rays->stride, steps)};
}

SIMD_INLINE maskv is_alive(const Tally *tally, floatv left)
{
    return (left > 0) & (tally->transmittance >= LEAST_TRANSMITTANCE);
}

SIMD_INLINE Cell cell_on(const Scene *scene, const Rays *rays, floatv position)
{
    return cell_at(scene->grid, advance(rays->origin, rays->stride, position));
}

SIMD_INLINE Vector point_on(constant Frame *frame, const Rays *rays, floatv position)
{
    return advance(rays->world_origin, rays->heading, position * frame->step);
}

/* Where the step that starts at `position` is sampled: halfway through what is left of it. */
SIMD_INLINE floatv middle(floatv position, floatv end)
{
    return simd_min(position + 0.5f, 0.5f * (position + end));
}

SIMD_INLINE floatv whole_steps(floatv steps)
{
    return convert_floatv(convert_intv(simd_max(steps, 0.0f)));
}

/* How many of `count` steps begin within what is left of a ray, which is more than none. */
SIMD_INLINE intv steps_within(int count, floatv left)
{
    const floatv within = simd_min(left, count);
    const intv whole = convert_intv(within);
    return convert_floatv(whole) < within ? whole + 1 : whole;
}

/* The values of `count` steps, of which the first starts at `start + taken`. */
STAGE void sample_steps(SCENE_PARAMETER, const Rays *restrict rays, floatv start, floatv taken, floatv end,
                        int count, floatv *restrict values)
{
    if (IN_GENERAL(scene->frame->sampling != TRILINEAR)) {
        EACH_OF (i, count) {
            const Cell cell = cell_on(scene, rays, middle(start + (taken + i), end));
            values[i] = TAKES_NEAREST ? nearest_value(scene->grid, &scene->voxels, cell)
                                      : cubic_value(scene->grid, &scene->voxels, cell);
        }
        return;
    }
#ifdef FILTERED
    const Vector point = advance(rays->origin, rays->stride, middle(start + taken, end));
    values[0] = filtered_value(image, point);
#else
    Lookup lookups[LONGEST_BATCH];
    EACH_OF (i, count) {
        prepare_lookup(scene->grid, cell_on(scene, rays, middle(start + taken, end)), &lookups[i]);
        taken += 1.0f;
    }
    const ptrdiff_t ahead = offset_ahead(scene->grid, rays->stride, FETCH_AHEAD);
    EACH_OF (i, count) {
        values[i] = blended_value(scene->grid, &scene->voxels, &lookups[i]);
        /* Opposite corners of the packet take turns. */
        if (scene->grid->is_large)
            fetch_ahead(scene->grid, &scene->voxels, &lookups[i].address, i % 2 * (WIDTH - 1), ahead);
    }
#endif
}

SIMD_INLINE floatv value_at(SCENE_PARAMETER, const Rays *rays, floatv position)
{
    floatv value;
    sample_steps(SCENE, rays, position, -0.5f, INFINITY, 1, &value);
    return value;
}

STAGE void light_steps(SCENE_PARAMETER, const Rays *restrict rays, const floatv *restrict positions,
                       int count, Lighting *restrict lightings)
{
    Vector gradients[LONGEST_BATCH];
#ifdef FILTERED
    const Vector point = advance(rays->origin, rays->stride, positions[0]);
    gradients[0] = filtered_gradient(scene->grid, image, point);
#else
    Cell cells[LONGEST_BATCH];
    Address addresses[LONGEST_BATCH];
    EACH_OF (i, count) {
        cells[i] = cell_on(scene, rays, positions[i]);
        locate(scene->grid, cells[i].x, cells[i].y, cells[i].z, &addresses[i]);
    }
    EACH_OF (i, count)
        gradients[i] = gradient_in(scene->grid, &scene->voxels, &cells[i], &addresses[i]);
#endif
    EACH_OF (i, count)
        lightings[i] = light_sample(scene->frame, gradients[i], point_on(scene->frame, rays, positions[i]),
                                    rays->heading);
}

/* How many whole steps from a position are sure to be as empty as that position. */
SIMD_INLINE floatv clear_steps(const Scene *scene, global const uchar *map, const Rays *rays, floatv position)
{
    return whole_steps(clearance(scene->grid, map, cell_on(scene, rays, position)) /
                       longest_component(rays->stride));
}

/* Adds to `taken` the steps from `start` that are sure to be empty. They are whole, so no sample moves. */
STAGE floatv leap(const Scene *scene, global const uchar *map, const Rays *rays, maskv active, floatv start,
                  floatv end, floatv taken)
{
    for (;;) {
        const floatv empty = clear_steps(scene, map, rays, middle(start + taken, end));
        taken += active ? empty : 0.0f;
        active &= start + taken < end;
        if (!simd_any(active) || simd_any(active & (empty < 1)))
            return taken;
    }
}
