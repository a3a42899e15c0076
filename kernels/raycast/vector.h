/* Three-dimensional vectors with one in each lane, and quicker forms of what the inner loop needs. */
#pragma once

#include "simd.h"

/* A driver that gives Clang no optimising to do, such as rusticl, inlines later by itself. Inlining sooner
 * leaves every struct in memory there, and the build takes minutes. No function here has a barrier. */
#if WIDTH == 1 && defined(__clang__) && !defined(__OPTIMIZE__)
#undef SIMD_INLINE
#define SIMD_INLINE static inline
#endif

/* rusticl keeps a struct that is copied in memory, and a vector in registers. */
#if WIDTH == 1
typedef float3 Vector;
#else
typedef struct {
    floatv x, y, z;
} Vector;
#endif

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

SIMD_INLINE void add_scaled(Vector *sum, Vector term, floatv factor)
{
    *sum = advance(*sum, term, factor);
}

SIMD_INLINE Vector scale(Vector v, floatv factor)
{
    return (Vector){v.x * factor, v.y * factor, v.z * factor};
}

SIMD_INLINE Vector choose(maskv mask, Vector if_true, Vector if_false)
{
    return (Vector){mask ? if_true.x : if_false.x, mask ? if_true.y : if_false.y,
                    mask ? if_true.z : if_false.z};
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

/* The change over two voxels, blended between `first` and `second`. Where the neighbour of either is missing,
 * its change is twice that between them. */
SIMD_INLINE floatv central_difference(floatv before, maskv has_before, floatv first, floatv second,
                                      floatv after, maskv has_after, floatv share)
{
    const floatv doubled = 2 * (second - first);
    return blend(has_before ? second - before : doubled, has_after ? after - first : doubled, share);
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

/* The same for one exponent in all lanes. A small whole one takes a few squarings. */
SIMD_INLINE floatv same_power(floatv base, float exponent)
{
    const int whole = (int)exponent;
    if (whole != exponent || whole >= 32)
        return power(base, exponent);
    base = simd_max(base, 0.0625f * (whole >= 8)); /* so that no power is a slow denormal */
    floatv result = whole & 1 ? base : 1.0f;
#pragma unroll
    for (int bit = 1; bit < 5; bit++) {
        base *= base;
        if (whole >> bit & 1)
            result *= base;
    }
    return result;
}

/* 1 / sqrt(x), to about six digits. On a CPU, native_rsqrt is a root and then a division, both slow. */
SIMD_INLINE floatv inverse_root(floatv x)
{
#if WIDTH == 1
    return native_rsqrt(x);
#else
#if WIDTH == 8 && defined(__AVX__)
    const floatv root = __builtin_ia32_rsqrtps256(x);
#else
    /* Halving the exponent gives a guess, and each of Newton's steps doubles its digits. */
    floatv root = as_floatv(0x5f1ffff9 - (as_intv(x) >> 1));
    root *= 1.68191391f - 0.703952253f * x * root * root;
#endif
    return root * (1.5f - 0.5f * x * root * root);
#endif
}

SIMD_INLINE float least_lane(floatv lanes)
{
#if WIDTH == 16
    lanes = simd_min(lanes, (floatv)(lanes.hi, lanes.lo));
#endif
#if WIDTH >= 8
    lanes.s0123 = lanes.s0123 < lanes.s4567 ? lanes.s0123 : lanes.s4567;
#endif
#if WIDTH >= 4
    const float2 two = lanes.s01 < lanes.s23 ? lanes.s01 : lanes.s23;
    return two.x < two.y ? two.x : two.y;
#else
    return lanes;
#endif
}

/* The same mask, kept in whole lanes. For AVX2, LLVM would narrow one that lives through a loop, and widen it
 * again at each use. */
SIMD_INLINE maskv unnarrowed(maskv mask)
{
#if WIDTH == 8 && defined(__AVX2__) && !defined(__AVX512F__)
    __asm__("" : "+x"(mask));
#endif
    return mask;
}

#if WIDTH > 1
#define STORED(words, lane) ((volatile const uint *)(words).lanes)[lane]
#else
#define STORED(words, lane) (words).vector
#endif
#define STORED_LANE(lane) STORED(*words, lane)

/* Indices for a gather go through memory. Taking each out of a register would occupy the vector units, which
 * are the bottleneck. */
SIMD_INLINE void store_lanes(uintv indices, simd_words *words)
{
#if WIDTH == 16
    /* A load from the upper half of a 64-byte store would wait for that store to complete. */
    ((volatile uint8 *)words)[0] = indices.lo, ((volatile uint8 *)words)[1] = indices.hi;
#else
    words->vector = indices;
#endif
}

SIMD_INLINE uintv stored_lanes(const simd_words *words)
{
    return (uintv)(SIMD_LANES(STORED_LANE));
}
