/* Three-dimensional vectors with one in each lane, and quicker forms of what the inner loop needs. */
#ifndef RAYCAST_VECTOR_H
#define RAYCAST_VECTOR_H

#include "simd.h"

typedef struct {
    floatv x, y, z;
} Vector;

SIMD_INLINE Vector spread(float3 v)
{
    return (Vector){v.x, v.y, v.z};
}

/* origin + distance * direction */
SIMD_INLINE Vector advance(Vector origin, Vector direction, floatv distance)
{
    return (Vector){origin.x + distance * direction.x, origin.y + distance * direction.y,
                    origin.z + distance * direction.z};
}

SIMD_INLINE Vector scale(Vector v, floatv factor)
{
    return (Vector){v.x * factor, v.y * factor, v.z * factor};
}

SIMD_INLINE floatv inner(Vector a, Vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

SIMD_INLINE Vector transform(constant float3 *rows, Vector v)
{
    return (Vector){inner(spread(rows[0]), v), inner(spread(rows[1]), v), inner(spread(rows[2]), v)};
}

SIMD_INLINE floatv magnitude(floatv x)
{
    return as_floatv(as_uintv(x) & 0x7fffffffu);
}

SIMD_INLINE floatv longest_component(Vector v)
{
    return simd_max(magnitude(v.x), simd_max(magnitude(v.y), magnitude(v.z)));
}

/* Exact when a and b are equal, which keeps a constant region constant. */
SIMD_INLINE floatv blend(floatv a, floatv b, floatv share)
{
    return a + share * (b - a);
}

/* base^exponent for a base from 0 to 1 and an exponent of 0 or more, to about five digits. */
SIMD_INLINE floatv power(floatv base, floatv exponent)
{
    /* base = 2^octave * (1 + m) with 1 + m between the square roots of 1/2 and 2. */
    const intv octave = (as_intv(base) - 0x3f3504f3) >> 23;
    const floatv m = as_floatv(as_intv(base) - (octave << 23)) - 1.0f;
    const floatv log2_base =
        convert_floatv(octave) +
        m * (1.44270180f +
             m * (-0.72120847f +
                  m * (0.47979388f + m * (-0.36641326f + m * (0.31840712f + m * -0.20685812f)))));

    const floatv log2_result = simd_max(exponent * log2_base, -100.0f);
    const intv whole = convert_intv(log2_result); /* rounds up, since it is negative */
    const floatv f = log2_result - convert_floatv(whole);
    const floatv fraction =
        1.0f + f * (0.69313910f + f * (0.23996378f + f * (0.05415403f + f * 0.00733697f)));
    return as_floatv(as_intv(fraction) + (whole << 23));
}

/* 1 / sqrt(x), to about six digits. On a CPU, native_rsqrt is a root and then a division, both slow. */
SIMD_INLINE floatv inverse_root(floatv x)
{
#if WIDTH == 1
    return native_rsqrt(x);
#else
    /* Halving the exponent gives a guess, and two of Newton's steps refine it. */
    floatv root = as_floatv(0x5f1ffff9 - (as_intv(x) >> 1));
    root *= 1.68191391f - 0.703952253f * x * root * root;
    return root * (1.5f - 0.5f * x * root * root);
#endif
}

#define STORED_LANE(lane) stored.lanes[lane]

/* The same indices, for one gather. Taking each out of a register would occupy the vector units, which are
 * the bottleneck; this way it takes a load. Gathers that share their indices are faster without it. */
SIMD_INLINE uintv via_memory(uintv index)
{
#if WIDTH >= 8
    /* A load from the upper half of a 64-byte store would wait for that store to complete. */
    volatile union {
        uint8 parts[WIDTH / 8];
        uint lanes[WIDTH];
    } stored;
#if WIDTH == 16
    stored.parts[0] = index.lo, stored.parts[1] = index.hi;
#else
    stored.parts[0] = index;
#endif
    return (uintv)(SIMD_LANES(STORED_LANE));
#else
    return index;
#endif
}

#endif
