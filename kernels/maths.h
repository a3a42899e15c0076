/* exp, log, sin, cos, tanh and pow of a floatv, within OpenCL's error bounds and with its special values.
 *
 * A CPU driver's own are calls, some of which go lane by lane. These reduce the argument and evaluate a
 * polynomial in line. The polynomials are minimax fits of the relative error, by Lawson's algorithm. A lane's
 * result does not depend on the other lanes. At WIDTH 1 they have no branch and no call, so a driver can
 * vectorise them across work-items. */
#pragma once
#include "simd.h"

/* The reductions are exact only if each a * b + c is fused and no sum is reordered. Elsewhere, as on a GPU,
 * the built-in functions serve. */
#if defined(__clang__) && (defined(__FMA__) || defined(__aarch64__)) && defined(cl_khr_fp64) && \
    !defined(__FAST_RELAXED_MATH__)
#define MATHS_POLYNOMIALS
#endif

#ifdef MATHS_POLYNOMIALS

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef SIMD(double) maths_doublev;

/* Adding one of these rounds a far smaller number to a whole one, and leaves that in the sum's low bits. */
#define MATHS_ROUNDER 0x1.8p23f
#define MATHS_DOUBLE_ROUNDER 0x1.8p52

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

SIMD_INLINE maths_doublev maths_double_fma(maths_doublev a, maths_doublev b, maths_doublev c)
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
    return maths_fma(whole, 0x1.05c61p-29f, maths_fma(whole, -0x1.62e43p-1f, x));
}

/* exp(r) - 1, for a reduced argument. */
SIMD_INLINE floatv maths_expm1(floatv r)
{
    const floatv square = r * r;
    const floatv high = maths_fma(square, 0.00138706458f, maths_fma(r, 0.00836625881f, 0.0416674353f));
    return maths_fma(square, maths_fma(square, high, maths_fma(r, 0.166665465f, 0.49999997f)), r);
}

SIMD_INLINE floatv simd_exp(floatv x)
{
    intv n;
    /* In this order, the bounds let a NaN through. Beyond them the result is 0 or infinite. */
    const floatv r = maths_reduce_by_ln2(simd_min(89.0f, simd_max(-104.0f, x)), &n);
    /* Two factors reach the subnormal numbers and infinity, with one rounding. */
    const floatv first = maths_power_of_two(n >> 1), second = maths_power_of_two(n - (n >> 1));
    return maths_fma(maths_expm1(r), first, first) * second;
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

/* It sums the series of log(1 + f) = 2 atanh(s), where s = f / (2 + f). */
SIMD_INLINE maths_doublev maths_double_log2(floatv x)
{
    floatv exponent;
    const maths_doublev f = MATHS_CONVERT(maths_split(x, &exponent), maths_doublev);
    const maths_doublev s = f / (2.0 + f), square = s * s;
    maths_doublev sum = maths_double_fma(square, 0.340738967351, 0.411672275123);
    sum = maths_double_fma(square, sum, 0.577083591041);
    sum = maths_double_fma(square, maths_double_fma(square, sum, 0.96179667333), 2.88539008179);
    return maths_double_fma(s, sum, MATHS_CONVERT(maths_special_log(x, exponent), maths_doublev));
}

/* To a little more than a float's precision and range. */
SIMD_INLINE maths_doublev maths_double_exp2(maths_doublev x)
{
    x = x < -200.0 ? -200.0 : x;
    x = x > 200.0 ? 200.0 : x;
    const maths_doublev rounded = x + MATHS_DOUBLE_ROUNDER, r = x - (rounded - MATHS_DOUBLE_ROUNDER);
    const maths_doublev scale = SIMD(as_double)((SIMD(as_ulong)(rounded) << 52) + as_ulong(1.0)),
                        square = r * r;
    maths_doublev sum = maths_double_fma(r, 0.000153533609757, 0.00133988743902);
    sum = maths_double_fma(square, sum, maths_double_fma(r, 0.00961843736109, 0.0555033247121));
    sum = maths_double_fma(square, sum, maths_double_fma(r, 0.240226479136, 0.693147202855));
    return maths_double_fma(r * scale, sum, scale);
}

/* Doubles keep the error so near to half an ulp that a result which is a float, such as pow(10, 3), is exact.
 */
SIMD_INLINE floatv simd_pow(floatv x, floatv y)
{
    const floatv base = maths_abs(x);
    floatv power =
        MATHS_CONVERT(maths_double_exp2(MATHS_CONVERT(y, maths_doublev) * maths_double_log2(base)), floatv);
    power = (y == 0.0f) | (x == 1.0f) | ((base == 1.0f) & (maths_abs(y) == INFINITY)) ? 1.0f : power;

    /* From 2^24 on, every float is even. */
    const floatv size = simd_min(maths_abs(y), 0x1p24f);
    const intv whole = MATHS_CONVERT(size, intv);
    const floatv fractional_power = ((x < 0.0f) & (x > -INFINITY)) ? NAN : power;
    return MATHS_CONVERT(whole, floatv) == size ? maths_flip(power, as_uintv(x) & as_uintv(whole) << 31)
                                                : fractional_power;
}

/* For |r| up to 1.6. */
SIMD_INLINE floatv maths_reduced_sin(floatv r)
{
    const floatv square = r * r;
    floatv sum = maths_fma(square, 2.59946614e-06f, -0.000198068417f);
    sum = maths_fma(square, maths_fma(square, sum, 0.00833303016f), -0.166666582f);
    return maths_fma(r * square, sum, r);
}

/* Payne and Hanek's reduction: gives r with sin(r) = sin(angle + quarters * pi / 2), for any angle that is
 * not negative. A large angle is a multiple of a power of two, so the leading bits of 1 / (2 pi) add only
 * whole turns. Each range of angles takes two doubles from the bits that follow. */
SIMD_INLINE floatv maths_reduce_any_angle(floatv angle, const int quarters)
{
    const maths_doublev x = MATHS_CONVERT(angle, maths_doublev);
    maths_doublev high = 0x1.45f306dc9c883p-3, low = -0x1.6b01ec5417056p-57;
    high = x >= 0x1p50 ? -0x1.1b1bbead603d9p-30 : high;
    low = x >= 0x1p50 ? 0x1.5f47d4d377037p-84 : low;
    high = x >= 0x1p77 ? 0x1.4a7f09d5f47d5p-56 : high;
    low = x >= 0x1p77 ? -0x1.6447e493ad4cep-111 : low;
    high = x >= 0x1p104 ? -0x1.505c1596447e5p-83 : high;
    low = x >= 0x1p104 ? 0x1.b14acc9e21c82p-137 : low;
    const double phase = 0.25 * quarters;
    const maths_doublev whole =
        maths_double_fma(x, high, phase) + MATHS_DOUBLE_ROUNDER - MATHS_DOUBLE_ROUNDER;
    const maths_doublev turns = maths_double_fma(x, low, maths_double_fma(x, high, phase - whole));
    /* The sine is symmetric about a quarter of a turn, either way. */
    const maths_doublev above = 0.5 - turns, below = -0.5 - turns, least = turns < above ? turns : above;
    return MATHS_CONVERT((least > below ? least : below) * (2 * M_PI), floatv);
}

/* sin(angle + quarters * pi / 2), where the angle is not negative and `quarters` is 0 or 1. */
SIMD_INLINE floatv maths_shifted_sin(floatv angle, const int quarters)
{
#if WIDTH == 1
    return maths_reduced_sin(maths_reduce_any_angle(angle, quarters));
#else
    /* Cody and Waite's reduction, which is several times faster. */
    const floatv rounded = quarters ? maths_fma(angle, M_1_PI_F, 0.5f) + MATHS_ROUNDER
                                    : maths_fma(angle, M_1_PI_F, MATHS_ROUNDER);
    const floatv half_turns = rounded - MATHS_ROUNDER - 0.5f * quarters;
    floatv r = maths_fma(half_turns, -0x1.921fb6p1f, angle);
    r = maths_fma(half_turns, 0x1.ee59dap-49f, maths_fma(half_turns, 0x1.777a5cp-24f, r));
    const floatv sine = maths_flip(maths_reduced_sin(r), as_uintv(rounded) << 31);
    const maskv large = angle > MATHS_LARGEST_ANGLE;
    if (__builtin_expect(simd_any(large), 0))
        return large ? maths_reduced_sin(maths_reduce_any_angle(angle, quarters)) : sine;
    return sine;
#endif
}

SIMD_INLINE floatv simd_sin(floatv x)
{
    return maths_flip(maths_shifted_sin(maths_abs(x), 0), as_uintv(x));
}

SIMD_INLINE floatv simd_cos(floatv x)
{
    return maths_shifted_sin(maths_abs(x), 1);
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
