/* Soft light: a sky that nearby matter occludes, a fill light at the eye, and a key light that casts soft
 * shadows. A ray's samples are lit together, at their mean position and by their mean normal. */
#pragma once

#include "light.h"
#include "sample.h"

/* Shares of the frame's ambient, diffuse and specular strengths. */
#define SKY_SHARE 1.6f
#define FILL_SHARE 0.48f
#define KEY_SHARE 0.68f
#define GLOSS_SHARE 0.4f
/* Cells above the surface at which the light is taken, so that no surface shades itself. */
#define SKY_LIFT 1.0f
#define SHADOW_LIFT 2.0f
/* What is left of the sky and the fill in the deepest hollow. */
#define BOUNCED 0.16f
/* Makes up for the cones that graze a plane. */
#define SKY_GAIN 1.22f
#define SHADOW_TAPS 11
#define SHADOW_GROWTH 1.42f

/* What has been lit so far, and the tally's state at that time. */
typedef struct {
    Vector colour;
    floatv moment, transmittance;
} Softened;

typedef struct {
    uintv index;
    Vector share;
} LatticePlace;

SIMD_INLINE LatticePlace lattice_place(constant Lattice *lattice, Vector cells)
{
    const int3 size = lattice->size;
    const Vector inside = {simd_clamp(cells.x, 0.0f, size.x - 1.001f),
                           simd_clamp(cells.y, 0.0f, size.y - 1.001f),
                           simd_clamp(cells.z, 0.0f, size.z - 1.001f)};
    const intv x = convert_intv(inside.x), y = convert_intv(inside.y), z = convert_intv(inside.z);
    return (LatticePlace){
        as_uintv((z * size.y + y) * size.x + x),
        advance(inside, (Vector){convert_floatv(x), convert_floatv(y), convert_floatv(z)}, -1.0f)};
}

/* From 0 to 1. */
SIMD_INLINE floatv plane_at(const Scene *scene, int plane, LatticePlace place)
{
    floatv rows[4];
    EACH_ROW (row) {
        const int first = index_in(&scene->frame->lattice, plane, (int3)(0, row & 1, row >> 1));
#if WIDTH == 1
        global const uchar *pair = scene->light + first + place.index;
        rows[row] = blend(pair[0], pair[1], place.share.x);
#else
        const intv pair = as_intv(simd_gather_bits(scene->light + first, place.index, 1));
        rows[row] = blend(convert_floatv(pair & 0xff), convert_floatv(pair >> 8 & 0xff), place.share.x);
#endif
    }
    return blend_rows(rows, place.share.y, place.share.z) * (1.0f / 255);
}

/* How much of the sky a surface sees: 1 on a plane, and less in a hollow. */
SIMD_INLINE floatv openness(const Scene *scene, Vector cells, Vector normal)
{
    const LatticePlace place = lattice_place(&scene->frame->lattice, advance(cells, normal, SKY_LIFT));
    floatv sky[4];
#pragma nounroll
    for (int i = 0; i < 4; i++)
        sky[i] = plane_at(scene, SKY_PLANE + i, place);
    const floatv irradiance = sky[0] + inner((Vector){sky[1] - 0.5f, sky[2] - 0.5f, sky[3] - 0.5f}, normal);
    return simd_clamp(irradiance * SKY_GAIN, 0.0f, 1.0f);
}

/* How much of the key light arrives, along a cone that widens through the blurs. */
SIMD_INLINE floatv unshadowed(const Scene *scene, Vector cells, Vector normal, Vector to_light, maskv wanted)
{
    constant Lattice *lattice = &scene->frame->lattice;
    const Vector start = advance(cells, normal, SHADOW_LIFT);
    floatv depth = 0.0f;
    float distance = 1.5f;
#pragma nounroll
    for (int tap = 0; tap < SHADOW_TAPS; tap++, distance *= SHADOW_GROWTH) {
        const Vector point = advance(start, to_light, distance);
        wanted &= is_within(point, 0.0f, convert_float3(lattice->size - 1)) & (depth < 4);
        if (!simd_any(wanted))
            break;
        const int plane = 1 + (tap > 3) + (tap > 6);
        const floatv density = plane_at(scene, plane, lattice_place(lattice, point));
        depth += wanted ? density * (0.6f * SOLID_DEPTH * (SHADOW_GROWTH - 1) * distance) : 0.0f;
    }
    return passing(depth);
}

/* Where the volume ends in the middle of the subject, gradients belong to its texture. The side's own normal
 * takes their place. */
SIMD_INLINE Vector with_sides(constant Frame *frame, const Rays *rays, floatv position, Vector normal)
{
    const Vector voxel = advance(rays->origin, rays->stride, position);
    const floatv places[3] = {voxel.x, voxel.y, voxel.z},
                 strides[3] = {rays->stride.x, rays->stride.y, rays->stride.z};
    const float lasts[3] = {frame->last_voxel.x, frame->last_voxel.y, frame->last_voxel.z};
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const float3 across = frame->to_voxels[axis];
        const floatv depth = strides[axis] > 0 ? places[axis] : lasts[axis] - places[axis];
        const floatv share = simd_clamp(
            3 - 2.5f * depth * frame->step / (magnitude(strides[axis]) * frame->voxel), 0.0f, 1.0f);
        const floatv outward = (strides[axis] > 0 ? -share : share) * native_rsqrt(dot(across, across));
        normal = advance(scale(normal, 1 - share), spread(across), outward);
    }
    return normal;
}

STAGE void light_softly(const Scene *scene, const Rays *restrict rays, Softened *restrict softened,
                        Tally *restrict tally)
{
    constant Frame *frame = scene->frame;
    const floatv weight = softened->transmittance - tally->transmittance, share = 1 / simd_max(weight, 1e-5f);
    const floatv position = (tally->moment - softened->moment) * share;
    const Vector point = point_on(frame, rays, position);
    const Vector cells = scale(advance(point, spread(frame->lattice.origin), -1.0f), 1 / frame->lattice.cell);
    const Vector normal = with_sides(frame, rays, position, scale(tally->normal, share));
    const Vector way = advance(spread(frame->light), point, -1.0f);
    const Vector to_light = scale(way, inverse_root(simd_max(inner(way, way), 1e-30f)));

    const floatv to_key = simd_max(inner(normal, to_light), 0.0f), to_eye = -inner(normal, rays->heading);
    const floatv open = openness(scene, cells, normal),
                 sky = blend(BOUNCED, 1.0f, open * (0.5f + 0.5f * open));
    const floatv key =
        unshadowed(scene, cells, normal, to_light, (weight > 0) & (to_key > 0)) * (0.6f + 0.4f * open);
    const floatv tint = sky * (SKY_SHARE * frame->ambient + FILL_SHARE * frame->diffuse * to_eye) +
                        KEY_SHARE * frame->diffuse * to_key * key;
    const floatv mirrored = 2 * to_key * to_eye + inner(to_light, rays->heading);
    const floatv highlight = same_power(simd_clamp(mirrored, 0.0f, 1.0f), frame->exponent);

    add_scaled(&softened->colour, tally->colour, tint);
    tally->shine +=
        ((mirrored > 0) & (to_key > 0)) ? GLOSS_SHARE * frame->specular * highlight * key * weight : 0.0f;
    softened->moment = tally->moment, softened->transmittance = tally->transmittance;
    tally->colour = tally->normal = spread(0.0f);
}

/* Moves what the tally has gained into `softened`, lit. */
SIMD_INLINE void soften(const Scene *scene, const Rays *rays, Softened *softened, Tally *tally)
{
    if (scene->frame->lighting == SOFT && simd_any(tally->transmittance < softened->transmittance))
        light_softly(scene, rays, softened, tally);
}
