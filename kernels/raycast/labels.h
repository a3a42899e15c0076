/* A segmentation, drawn as the surfaces of its labels among the scan's samples. labels.cl prepares it.
 * LABEL_BYTES is the size of a label, and undefined without any. */
#pragma once

#include "face.h"
#include "surfaces.h"

typedef struct {
    global const uchar *map; /* of the space that has no label */
    global const float4 *colours;
    global const SurfaceRun *runs;
    global const char4 *normals;
    Store voxels;
} Labels;

#ifndef LABEL_BYTES
#define LABEL_PARAMETERS
#define LABEL_ARGUMENTS ((Labels){0})
#else
/* What the kernel takes after its other parameters. */
#define LABEL_PARAMETERS \
    , global const uchar *label_map, global const float4 *label_colours, \
        global const SurfaceRun *label_runs, global const char4 *label_normals STORE_PARAMETERS(labels)
#define LABEL_ARGUMENTS ((Labels){label_map, label_colours, label_runs, label_normals, STORE_OF(labels)})

/* Each ray's search for the next surface. */
typedef struct {
    floatv taken; /* steps from the start of the stretch */
    uintv label;  /* that the ray is in */
    floatv share; /* of that label, at the last sample */
} LabelWalk;

SIMD_INLINE floatv corner_weight(Vector share, const int corner)
{
    return (corner & 2 ? share.y : 1 - share.y) * (corner & 4 ? share.z : 1 - share.z) *
           (corner & 1 ? share.x : 1 - share.x);
}

SIMD_INLINE void read_corners(constant Grid *grid, const Labels *labels, Cell cell, uintv *corners)
{
    Address address;
    locate(grid, cell.x, cell.y, cell.z, &address);
    const Place place = place_in(grid, &labels->voxels, LABEL_BYTES, &address);
    EACH_ROW (row) {
#if WIDTH == 1
        global const uchar *pair =
            place.starts[0] + (place.indices[0] + offset_of_row(grid, row)) * LABEL_BYTES;
        corners[2 * row] = LABEL_BYTES == 1 ? pair[0] : ((global const ushort *)pair)[0];
        corners[2 * row + 1] = LABEL_BYTES == 1 ? pair[1] : ((global const ushort *)pair)[1];
#else
        const uint bits = 8 * LABEL_BYTES, mask = (1 << bits) - 1;
        const uintv word = read_word(&place, offset_of_row(grid, row));
        corners[2 * row] = word & mask, corners[2 * row + 1] = word >> bits & mask;
#endif
    }
}

/* How much of a place has `label`; and the other label that is nearest, with its own share. */
SIMD_INLINE floatv share_of(constant Grid *grid, const Labels *labels, Cell cell, uintv label, uintv *rival,
                            floatv *rival_share)
{
    uintv corners[8];
    floatv share = 0.0f, heaviest = -1.0f;
    read_corners(grid, labels, cell, corners);
    *rival = label, *rival_share = 0.0f;
#pragma unroll
    for (int corner = 0; corner < 8; corner++) {
        const floatv weight = corner_weight(cell.share, corner);
        const maskv is_own = corners[corner] == label, leads = !is_own & (weight > heaviest);
        share += is_own ? weight : 0.0f;
        *rival = leads ? corners[corner] : *rival;
        heaviest = leads ? weight : heaviest;
    }
#pragma unroll
    for (int corner = 0; corner < 8; corner++)
        *rival_share += corners[corner] == *rival ? corner_weight(cell.share, corner) : 0.0f;
    return share;
}

/* Where each ray next enters a label, or `end`. One that starts inside a label enters it at `start`. */
SIMD_INLINE floatv next_label(const Scene *scene, const Labels *labels, const Rays *rays, floatv start,
                              floatv end, LabelWalk *walk, Tally *tally)
{
    floatv entry = end;
    for (maskv active = is_alive(tally, end - (start + walk->taken)); simd_any(active);) {
        const floatv position = start + walk->taken;
        uintv rival;
        floatv rival_share;
        const floatv share =
            share_of(scene->grid, labels, cell_on(scene, rays, position), walk->label, &rival, &rival_share);
        const maskv changes = active & (rival != walk->label) & (rival_share > share),
                    enters = changes & (rival != 0);
        const floatv back = simd_clamp((0.5f - share) / (walk->share - share), 0.0f, 1.0f);
        entry = enters ? simd_max(position - back, start) : entry;
        walk->label = changes ? rival : walk->label;
        walk->share = changes ? rival_share : active ? share : walk->share;
        walk->taken += active ? (floatv)1.0f : 0.0f;
        tally->samples += active ? 1 : 0;
        active &= !enters;
        /* A leap goes by the middles of steps, so it starts half a step back. */
        const maskv is_outside = active & (walk->label == 0) & (share > 0.999f);
        if (simd_any(is_outside))
            walk->taken = leap(scene, labels->map, rays, is_outside, start - 0.5f, end + 1, walk->taken);
        active &= start + walk->taken < end;
    }
    return entry;
}

/* The normals at the corners of each lane's cell, blended. */
SIMD_INLINE Vector label_gradient(constant Grid *grid, const Labels *labels, Cell cell)
{
    const simd_words x = {as_uintv(cell.x)}, y = {as_uintv(cell.y)}, z = {as_uintv(cell.z)};
    floatv sums[3] = {0};
#pragma nounroll
    for (int corner = 0; corner < 8; corner++) {
        simd_words normals;
#pragma nounroll
        for (int lane = 0; lane < WIDTH; lane++) {
            const int3 voxel = (int3)(x.lanes[lane] + (corner & 1), y.lanes[lane] + (corner >> 1 & 1),
                                      z.lanes[lane] + (corner >> 2));
            normals.lanes[lane] = as_uint(labels->normals[normal_index(grid, labels->runs, voxel)]);
        }
#pragma unroll
        for (int axis = 0; axis < 3; axis++)
            sums[axis] += corner_weight(cell.share, corner) *
                          convert_floatv(as_intv(normals.vector << (24 - 8 * axis)) >> 24);
    }
    return (Vector){sums[0], sums[1], sums[2]};
}

/* Adds the surface at `entry`, for the rays that have one. `face` is where each crosses a cut. */
SIMD_INLINE void show_label(const Scene *scene, const Labels *labels, const Rays *rays, maskv wanted,
                            uintv label, floatv entry, floatv face, Tally *tally)
{
    constant Frame *frame = scene->frame;
    const simd_words place = {2 * label};
    Vector colour;
    const floatv opacity = look_up(labels->colours, &place, &colour);
    floatv weight = wanted ? tally->transmittance * opacity : 0.0f;
    tally->transmittance -= weight;
    tally->moment += wanted ? weight * entry : 0.0f;
    if (frame->lighting != UNLIT) {
        const Vector point = point_on(frame, rays, wanted ? entry : 0.0f);
        const Vector gradient =
            scale(label_gradient(scene->grid, labels, cell_on(scene, rays, entry)), frame->label_gain);
        Lighting lighting = light_sample(frame, choose(entry == face, face_gradient(frame, point), gradient),
                                         point, rays->heading);
        lighting.shine *= entry == face ? (floatv)FACE_GLOSS : 1.0f;
        add_lighting(frame, lighting, weight, tally);
        weight *= lighting.tint;
    }
    add_scaled(&tally->colour, colour, weight);
}

#endif
