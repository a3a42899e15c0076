/* A head made of rounded shapes, in Hounsfield units. Each shape is a signed distance in mm, negative inside.
 * A work-item fills WIDTH voxels of a row, which are SPACING mm apart. */
#include "vector.h"

#define AIR -1000.0f
#define FLESH 50.0f
#define BRAIN 35.0f
#define FLUID 5.0f
#define BONE 1000.0f

/* The head is symmetric, so a centre with x above 0 makes a pair. */
SIMD_INLINE floatv ellipsoid(Vector p, float x, float y, float z, float width, float depth, float height)
{
    const Vector unit = {(magnitude(p.x) - x) / width, (p.y - y) / depth, (p.z - z) / height};
    const Vector slope = {unit.x / width, unit.y / depth, unit.z / height};
    const floatv radius = native_sqrt(inner(unit, unit) + 1e-9f);
    return radius * (radius - 1) * native_rsqrt(inner(slope, slope) + 1e-13f);
}

/* A rod with round ends, mirrored like an ellipsoid. */
SIMD_INLINE floatv rod(Vector p, float3 from, float3 to, float radius)
{
    const Vector offset = {magnitude(p.x) - from.x, p.y - from.y, p.z - from.z}, axis = spread(to - from);
    const Vector away =
        advance(offset, axis, -simd_clamp(inner(offset, axis) / inner(axis, axis), 0.0f, 1.0f));
    return native_sqrt(inner(away, away)) - radius;
}

/* A union with a fillet of the given size. */
SIMD_INLINE floatv join(floatv a, floatv b, float fillet)
{
    const floatv overlap = simd_max(fillet - magnitude(a - b), 0.0f);
    return simd_min(a, b) - overlap * overlap / (4 * fillet);
}

SIMD_INLINE floatv carve(floatv shape, floatv hole, float fillet)
{
    return -join(-shape, hole, fillet);
}

SIMD_INLINE floatv teeth(Vector p)
{
    floatv nearest = INFINITY;
#pragma unroll
    for (int tooth = 0; tooth < 7; tooth++) {
        const float turn = 0.13f + 0.26f * tooth;
        const float x = 26 * sin(turn), y = 47 + 33 * cos(turn);
        nearest = simd_min(nearest, ellipsoid(p, x, y, -54, 3.7f, 4.2f, 7));
        nearest = simd_min(nearest, ellipsoid(p, 0.95f * x, y - 2, -68, 3.5f, 4, 6.5f));
    }
    return nearest;
}

SIMD_INLINE floatv jaw(Vector p)
{
    const float3 chin = {10, 70, -87}, side = {25, 52, -83}, corner = {44, 12, -72}, hinge = {52, 4, -18};
    floatv shape = join(rod(p, (float3)(0, 73, -87), chin, 9), rod(p, chin, side, 8), 4);
    shape = join(shape, rod(p, side, corner, 7), 4);
    shape = join(shape, ellipsoid(p, 0, 50, -76, 27, 30, 7), 8);
    shape = carve(shape, ellipsoid(p, 0, 38, -76, 19, 31, 30), 3);
    shape = join(shape, rod(p, corner, hinge, 5), 6);
    return join(shape, rod(p, (float3)(36, 33, -74), (float3)(48, 24, -36), 4), 16);
}

SIMD_INLINE floatv skull(Vector p)
{
    floatv shape = join(ellipsoid(p, 0, -14, 36, 70, 86, 66), ellipsoid(p, 0, 26, 42, 56, 56, 52), 14);
    shape = join(shape, ellipsoid(p, 0, -8, -4, 56, 50, 26), 14);
    shape = join(shape, ellipsoid(p, 0, 48, -4, 50, 30, 34), 10);
    shape = join(shape, ellipsoid(p, 0, 52, -38, 28, 30, 15), 12);
    shape = carve(shape, ellipsoid(p, 74, 34, 8, 22, 28, 34), 12);
    shape = join(shape, rod(p, (float3)(8, 77, 27), (float3)(44, 62, 25), 5), 9);
    shape = join(shape, rod(p, (float3)(40, 60, -17), (float3)(59, 36, -15), 6), 9);
    shape = join(shape, rod(p, (float3)(59, 36, -15), (float3)(53, -8, -4), 4), 5);
    shape = join(shape, rod(p, (float3)(0, 76, 14), (float3)(0, 85, -4), 5), 6);
    shape = carve(shape, ellipsoid(p, 27, 68, 5, 18, 34, 17), 5);
    shape = carve(shape, ellipsoid(p, 4, 74, -22, 8, 30, 13), 3);
    return join(join(shape, jaw(p), 2), teeth(p), 1);
}

SIMD_INLINE floatv skin(Vector p, floatv bone)
{
    floatv shape = join(bone - 7, ellipsoid(p, 0, 32, -36, 57, 52, 58), 14);
    shape = join(shape, rod(p, (float3)(0, -14, -20), (float3)(0, -22, -140), 46), 16);
    shape = join(shape, rod(p, (float3)(0, 82, 6), (float3)(0, 100, -24), 8), 10);
    shape = join(shape, ellipsoid(p, 28, 62, 4, 17, 15, 14), 6);
    return join(shape, ellipsoid(p, 74, -12, -4, 7, 15, 27), 5);
}

/* Edges are blurred over four voxels, as a scanner's are. */
SIMD_INLINE floatv paint(floatv under, floatv shape, float value)
{
    const floatv t = simd_clamp(0.5f - shape / (4 * SPACING), 0.0f, 1.0f);
    return blend(under, value, t * t * (3 - 2 * t));
}

/* Range: the volume's size, with its width divided by WIDTH. */
kernel void phantom(global short *voxels)
{
    const int3 size = {WIDTH * get_global_size(0), get_global_size(1), get_global_size(2)};
    const int3 first = {WIDTH * get_global_id(0), get_global_id(1), get_global_id(2)};
    const float3 place = (convert_float3(first) - 0.5f * convert_float3(size - 1)) * SPACING;
    const Vector p = {place.x + convert_floatv(simd_lane()) * SPACING, place.y, place.z};

    const floatv bone = skull(p);
    floatv value = paint(AIR, skin(p, bone), FLESH);
    value = paint(value, bone, BONE);
    value = paint(value, ellipsoid(p, 0, -14, 44, 59, 76, 51), BRAIN);
    value = paint(value, ellipsoid(p, 11, -10, 42, 6, 30, 10), FLUID);
    simd_store(SIMD(convert_short)(value), voxels + ((size_t)first.z * size.y + first.y) * size.x + first.x);
}
