/* What the tensors' generated kernels share. lua/toolkit/clengine/tensor/source/ writes those, and
 * includes the .cl files here once for each type that it needs, with T defined as the type.
 *
 * Every value is a vector of WIDTH lanes, of which the first `live` count. INDEX is the type of an offset. */
#pragma once

#include "maths.h"

/* Oclgrind counts warnings aloud in spite of -w, and clang takes `mask | mask ? a : b` for a slip. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wparentheses"
#pragma clang diagnostic ignored "-Wbitwise-conditional-parentheses"
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef SIMD(double) doublev;
#endif

/* A truth value is a mask, and a half is computed as a float. */
typedef maskv boolv;
typedef floatv halfv;

#define TYPED(name) SIMD_JOIN(name##_, T)
#define VECTOR SIMD_JOIN(T, v)

#if WIDTH == 1
#define CONVERT(type, value) ((type)(value))
#define FIRST_LANE(value) (value)
#else
#define CONVERT(type, value) SIMD(SIMD_JOIN(convert_, type))(value)
#define FIRST_LANE(value) (value).s0
#endif

/* It cannot fault, so it may reach beyond a buffer. */
#if defined(__x86_64__) || defined(__aarch64__)
#define PREFETCH(pointer) __builtin_prefetch((const void *)(ulong)(pointer))
#else
#define PREFETCH(pointer) ((void)0)
#endif

/* Arithmetic that wraps around. A scalar's would be undefined on overflow, even a ushort's. */
#if WIDTH == 1
#define WRAPPING(a, op, b) (sizeof(a) == 8 ? (ulong)(a)op(ulong)(b) : (uint)(a)op(uint)(b))
#else
#define WRAPPING(a, op, b) ((a)op(b))
#endif

/* To the nearest half, as each step on halves must be. Adding a large power of two drops the surplus bits. */
SIMD_INLINE floatv round_to_half(floatv value)
{
    const floatv size = fabs(value);
    const floatv large = simd_max(as_floatv(as_intv(size) & 0x7F800000), 0x1p-14f) * 0x1p13f;
    const floatv sum = size + large;
    return copysign(size >= 65520.0f ? (floatv)INFINITY : sum - large, value);
}
