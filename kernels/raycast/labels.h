/* A segmentation, drawn as the surfaces of its labels among the scan's samples. labels.cl prepares it:
 * a word for each voxel of the scan, with the label in its low LABEL_BITS and then a normal's three
 * components. */
#ifndef RAYCAST_LABELS_H
#define RAYCAST_LABELS_H

#include "face.h"

typedef struct {
    global const uint *words;
    global const uchar *map; /* of the space that has no label */
    global const float4 *colours;
} Labels;

#ifndef LABELS
#define LABEL_PARAMETERS
#define LABEL_ARGUMENTS \
    { \
        0 \
    }
#else
/* What the kernel takes after its other parameters. */
#define LABEL_PARAMETERS \
    , global const uint *label_words, global const uchar *label_map, global const float4 *label_colours
#define LABEL_ARGUMENTS \
    { \
        label_words, label_map, label_colours \
    }

#define LABEL_MASK ((1u << LABEL_BITS) - 1)

/* Each ray's search for the next surface. */
typedef struct {
    floatv taken; /* steps from the start of the stretch */
    uintv label;  /* that the ray is in */
    floatv share; /* of that label, at the last sample */
} LabelWalk;

SIMD_INLINE Scene label_space(Scene scene, Labels labels)
{
    scene.map = labels.map;
    return scene;
}

SIMD_INLINE void read_corners(constant Grid *grid, Labels labels, Cell cell, uintv *words, floatv *weights)
{
#pragma unroll
    for (int row = 0; row < 4; row++) {
        uintv run[4];
        simd_gather_quad(labels.words + row_offset(grid, row), cell.index, 4, run);
        words[2 * row] = run[0], words[2 * row + 1] = run[1];
        const floatv weight =
            (row & 1 ? cell.share.y : 1 - cell.share.y) * (row & 2 ? cell.share.z : 1 - cell.share.z);
        weights[2 * row] = weight * (1 - cell.share.x);
        weights[2 * row + 1] = weight * cell.share.x;
    }
}

/* How much of a place has `label`; and the other label that is nearest, with its own share. */
SIMD_INLINE floatv share_of(constant Grid *grid, Labels labels, Cell cell, uintv label, uintv *rival,
                            floatv *rival_share)
{
    uintv words[8];
    floatv weights[8], share = 0.0f, heaviest = -1.0f;
    read_corners(grid, labels, cell, words, weights);
    *rival = label, *rival_share = 0.0f;
#pragma unroll
    for (int corner = 0; corner < 8; corner++) {
        const maskv is_own = (words[corner] & LABEL_MASK) == label,
                    leads = !is_own & (weights[corner] > heaviest);
        share += is_own ? weights[corner] : 0.0f;
        *rival = leads ? words[corner] & LABEL_MASK : *rival;
        heaviest = leads ? weights[corner] : heaviest;
    }
#pragma unroll
    for (int corner = 0; corner < 8; corner++)
        *rival_share += (words[corner] & LABEL_MASK) == *rival ? weights[corner] : 0.0f;
    return share;
}

/* Where each ray next enters a label, or `end`. One that starts inside a label enters it at `start`. */
SIMD_INLINE floatv next_label(Scene scene, Labels labels, Rays rays, floatv start, floatv end,
                              LabelWalk *walk, Tally *tally)
{
    floatv entry = end;
    for (maskv active = is_alive(tally, end - (start + walk->taken)); simd_any(active);) {
        const floatv position = start + walk->taken;
        uintv rival;
        floatv rival_share;
        const floatv share = share_of(scene.volume.grid, labels, cell_on(scene, rays, position), walk->label,
                                      &rival, &rival_share);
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
            walk->taken =
                leap(label_space(scene, labels), rays, is_outside, start - 0.5f, end + 1, walk->taken);
        active &= start + walk->taken < end;
    }
    return entry;
}

SIMD_INLINE floatv normal_component(uintv word, const int axis)
{
    return convert_floatv(as_intv(word << (32 - LABEL_BITS - (axis + 1) * NORMAL_BITS)) >>
                          (32 - NORMAL_BITS));
}

SIMD_INLINE Vector label_gradient(constant Grid *grid, Labels labels, Cell cell)
{
    uintv words[8];
    floatv weights[8];
    read_corners(grid, labels, cell, words, weights);
    Vector sum = {0.0f, 0.0f, 0.0f};
#pragma unroll
    for (int corner = 0; corner < 8; corner++) {
        const uintv word = words[corner];
        sum = advance(
            sum, (Vector){normal_component(word, 0), normal_component(word, 1), normal_component(word, 2)},
            weights[corner]);
    }
    return sum;
}

/* Adds the surface at `entry`, for the rays that have one. `face` is where each crosses the clip box. */
SIMD_INLINE void show_label(Scene scene, Labels labels, Rays rays, maskv wanted, uintv label, floatv entry,
                            floatv face, Tally *tally)
{
    constant Frame *frame = scene.frame;
    uintv channels[4];
    simd_gather_quad(labels.colours, label, sizeof(float4), channels);
    const Vector colour = {as_floatv(channels[0]), as_floatv(channels[1]), as_floatv(channels[2])};
    floatv weight = wanted ? tally->transmittance * frame->label_opacity : 0.0f;
    tally->transmittance -= weight;
#if LIGHT != UNLIT
    const Vector point = point_on(frame, rays, wanted ? entry : 0.0f);
    const Vector gradient =
        scale(label_gradient(scene.volume.grid, labels, cell_on(scene, rays, entry)), frame->label_gain);
    const Lighting lighting = light_sample(
        frame, choose(entry == face, face_gradient(frame, point), gradient), point, rays.heading);
    tally->shine += weight * lighting.shine * (entry == face ? (floatv)FACE_GLOSS : 1.0f);
    weight *= lighting.tint;
#endif
    tally->colour = advance(tally->colour, colour, weight);
}

#endif
#endif
