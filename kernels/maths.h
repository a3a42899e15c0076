/* exp, log, sin, cos, tanh and pow of a floatv, within OpenCL's error bounds and with its special values.
 *
 * A CPU driver's own are calls, some of which go lane by lane. These reduce the argument and evaluate a
 * polynomial in line. The polynomials are minimax fits of the relative error, by Lawson's algorithm. A lane's
 * result does not depend on the other lanes. */
#pragma once
#include "simd.h"

/* The reductions are exact only if each a * b + c is fused and no sum is reordered. Elsewhere, as on a GPU,
 * the built-in functions serve. */
#if defined(__clang__) && (defined(__FMA__) || defined(__aarch64__)) && !defined(__FAST_RELAXED_MATH__)
#define MATHS_POLYNOMIALS
#endif

#ifdef MATHS_POLYNOMIALS

/* Adding this rounds a float below 2^22 to a whole number, and leaves that in the sum's low bits. */
#define MATHS_ROUNDER 0x1.8p23f

/* The first part is short, so its product with an exponent is exact. */
#define MATHS_LN2_HIGH 0x1.62e4p-1f
#define MATHS_LN2_LOW 0x1.7f7d1cp-20f

/* Up to here, three floats of pi reduce an angle well enough. */
#define MATHS_LARGEST_ANGLE 0x1p18f

#if WIDTH == 1
#define MATHS_CONVERT(value, type) ((type)(value))
#else
#define MATHS_CONVERT(value, type) __builtin_convertvector(value, type)
#endif

/* a * b + c with one rounding, whatever the program's own FP_CONTRACT. */
SIMD_INLINE floatv maths_fma(floatv a, floatv b, floatv c)
{
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

SIMD_INLINE floatv maths_abs(floatv x)
{
    return as_floatv(as_uintv(x) & 0x7fffffffu);
}

/* Negates the lanes in which `sign` has its top bit set. */
SIMD_INLINE floatv maths_flip(floatv x, uintv sign)
{
    return as_floatv(as_uintv(x) ^ (sign & 0x80000000u));
}

/* For n from -126 to 127. Only its low nine bits count. */
SIMD_INLINE floatv maths_power_of_two(intv n)
{
    return as_floatv((as_uintv(n) << 23) + 0x3f800000u);
}

/* Gives r, where x = n ln 2 + r and |r| is at most about ln 2 / 2. */
SIMD_INLINE floatv maths_reduce_by_ln2(floatv x, intv *n)
{
    const floatv rounded = maths_fma(x, M_LOG2E_F, MATHS_ROUNDER), whole = rounded - MATHS_ROUNDER;
    *n = as_intv(as_uintv(rounded) - as_uint(MATHS_ROUNDER));
    return maths_fma(whole, -MATHS_LN2_LOW, maths_fma(whole, -MATHS_LN2_HIGH, x));
}

/* exp(r) - 1, for a reduced argument. */
SIMD_INLINE floatv maths_expm1(floatv r)
{
    const floatv square = r * r;
    const floatv high = maths_fma(square, 0.00138706458f, maths_fma(r, 0.00836625881f, 0.0416674353f));
    return maths_fma(square, maths_fma(square, high, maths_fma(r, 0.166665465f, 0.49999997f)), r);
}

/* exp(x + tail), where the tail is tiny. */
SIMD_INLINE floatv maths_exp_of_sum(floatv x, floatv tail)
{
    intv n;
    /* In this order, the bounds let a NaN through. Beyond them the result is 0 or infinite. */
    const floatv r = maths_reduce_by_ln2(simd_min(89.0f, simd_max(-104.0f, x)), &n) + tail;
    /* Two factors reach the subnormal numbers and infinity, with one rounding. */
    const floatv first = maths_power_of_two(n >> 1), second = maths_power_of_two(n - (n >> 1));
    return maths_fma(maths_expm1(r), first, first) * second;
}

SIMD_INLINE floatv simd_exp(floatv x)
{
    return maths_exp_of_sum(x, -0.0f); /* unlike +0, adding it compiles to nothing */
}

SIMD_INLINE floatv simd_tanh(floatv x)
{
    intv n;
    const floatv r = maths_reduce_by_ln2(2.0f * simd_min(10.0f, maths_abs(x)), &n);
    const floatv scale = maths_power_of_two(n), grown = maths_fma(maths_expm1(r), scale, scale - 1.0f);
    return maths_flip(grown / (grown + 2.0f), as_uintv(x));
}

/* Gives f, where a positive finite x = 2^exponent (1 + f) and 1 + f is from sqrt(1/2) to sqrt(2). */
SIMD_INLINE floatv maths_split(floatv x, floatv *exponent)
{
    const maskv subnormal = x < FLT_MIN;
    const uintv bits = as_uintv(subnormal ? x * 0x1p23f : x) - as_uint(M_SQRT1_2_F);
    const floatv whole = MATHS_CONVERT(as_intv(bits) >> 23, floatv);
    *exponent = subnormal ? whole - 23.0f : whole;
    return as_floatv((bits & 0x7fffffu) + as_uint(M_SQRT1_2_F)) - 1.0f;
}

/* `usual` for a positive finite x, and otherwise its logarithm. */
SIMD_INLINE floatv maths_special_log(floatv x, floatv usual)
{
    const floatv not_positive = x == 0.0f ? (floatv)-INFINITY : (floatv)NAN;
    return x > 0.0f ? (x < INFINITY ? usual : x) : not_positive;
}

SIMD_INLINE floatv simd_log(floatv x)
{
    floatv exponent;
    const floatv f = maths_split(x, &exponent), square = f * f;
    floatv sum = maths_fma(f, 0.0873768106f, -0.143071741f);
    sum = maths_fma(square, sum, maths_fma(f, 0.149165004f, -0.165703952f));
    sum = maths_fma(square, sum, maths_fma(f, 0.199622348f, -0.250017732f));
    sum = maths_fma(square, sum, maths_fma(f, 0.333339453f, -0.499999911f));
    return maths_special_log(x, maths_fma(exponent, M_LN2_F, maths_fma(square, sum, f)));
}

/* log(x) as the result plus a tail, to about 29 bits. It sums the series of log(1 + f) = 2 atanh(s), where
 * s = f / (2 + f). */
SIMD_INLINE floatv maths_extended_log(floatv x, floatv *tail)
{
    floatv exponent;
    const floatv f = maths_split(x, &exponent), s = f / (2.0f + f), square = s * s;
    /* The division's remainder, times the series' slope over 2 + f. */
    const floatv correction = maths_fma(-s, f, maths_fma(s, -2.0f, f)) * (1.0f - s + square);
    const floatv series = maths_fma(square, maths_fma(square, 0.298710525f, 0.399775773f), 0.666667759f);
    const floatv rest = maths_fma(s * square, series, maths_fma(exponent, MATHS_LN2_LOW, correction));
    /* Each of the two sums keeps its rounding error, as in Dekker's Fast2Sum. */
    const floatv octaves = exponent * MATHS_LN2_HIGH, high = maths_fma(s, 2.0f, octaves);
    const floatv low = maths_fma(s, 2.0f, octaves - high) + rest, sum = high + low;
    *tail = low - (sum - high);
    return maths_special_log(x, sum);
}

SIMD_INLINE floatv simd_pow(floatv x, floatv y)
{
    floatv tail;
    const floatv base = maths_abs(x), logarithm = maths_extended_log(base, &tail), product = y * logarithm;
    tail = maths_fma(y, tail, maths_fma(y, logarithm, -product));
    floatv power = maths_exp_of_sum(product, maths_abs(product) < 128.0f ? tail : 0.0f);
    power = (y == 0.0f) | (x == 1.0f) | ((base == 1.0f) & (maths_abs(y) == INFINITY)) ? 1.0f : power;

    /* From 2^24 on, every float is even. */
    const floatv size = simd_min(maths_abs(y), 0x1p24f);
    const intv whole = MATHS_CONVERT(size, intv);
    const floatv fractional_power = (x < 0.0f) & (x > -INFINITY) ? NAN : power;
    return MATHS_CONVERT(whole, floatv) == size ? maths_flip(power, as_uintv(x) & as_uintv(whole) << 31)
                                                : fractional_power;
}

/* sin(angle - half_turns * pi), where that is at most 1.6 in size. */
SIMD_INLINE floatv maths_reduced_sin(floatv angle, floatv half_turns)
{
    floatv r = maths_fma(half_turns, -0x1.921fb6p1f, angle);
    r = maths_fma(half_turns, 0x1.ee59dap-49f, maths_fma(half_turns, 0x1.777a5cp-24f, r));
    const floatv square = r * r;
    floatv sum = maths_fma(square, 2.59946614e-06f, -0.000198068417f);
    sum = maths_fma(square, maths_fma(square, sum, 0.00833303016f), -0.166666582f);
    return maths_fma(r * square, sum, r);
}

SIMD_INLINE floatv simd_sin(floatv x)
{
    const floatv angle = maths_abs(x), rounded = maths_fma(angle, M_1_PI_F, MATHS_ROUNDER);
    const floatv sine =
        maths_flip(maths_reduced_sin(angle, rounded - MATHS_ROUNDER), as_uintv(x) ^ as_uintv(rounded) << 31);
    const maskv large = angle > MATHS_LARGEST_ANGLE;
    if (__builtin_expect(simd_any(large), 0))
        return large ? sin(x) : sine;
    return sine;
}

SIMD_INLINE floatv simd_cos(floatv x)
{
    const floatv angle = maths_abs(x), rounded = maths_fma(angle, M_1_PI_F, 0.5f) + MATHS_ROUNDER;
    const floatv cosine =
        maths_flip(maths_reduced_sin(angle, rounded - MATHS_ROUNDER - 0.5f), as_uintv(rounded) << 31);
    const maskv large = angle > MATHS_LARGEST_ANGLE;
    if (__builtin_expect(simd_any(large), 0))
        return large ? cos(x) : cosine;
    return cosine;
}

#else

#define MATHS_BUILT_IN(name, built_in) \
    SIMD_INLINE floatv name(floatv x) \
    { \
        return built_in(x); \
    }
MATHS_BUILT_IN(simd_exp, exp)
MATHS_BUILT_IN(simd_log, log)
MATHS_BUILT_IN(simd_sin, sin)
MATHS_BUILT_IN(simd_cos, cos)
MATHS_BUILT_IN(simd_tanh, tanh)

SIMD_INLINE floatv simd_pow(floatv x, floatv y)
{
    return pow(x, y);
}

#endif
