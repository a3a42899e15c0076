/* One kernel source for any vector width.
 *
 * A GPU runs one lane for each work-item. A CPU driver does not vectorise a divergent loop across
 * work-items, so there a work-item should run a whole register of lanes itself. Code that is written
 * over the types below does both. WIDTH is 1, 4, 8 or 16, and suits the device unless it is defined.
 *
 * Comparisons give a maskv. Combine masks with & | and !, and choose with `mask ? a : b`. A true lane
 * is -1 in a vector and 1 in a scalar, so never count on its value. */
#ifndef CLENGINE_SIMD_H
#define CLENGINE_SIMD_H

#ifndef WIDTH
#define WIDTH CLENGINE_WIDTH
#endif

#define SIMD_PASTE(a, b) a##b
#define SIMD_JOIN(a, b) SIMD_PASTE(a, b)

/* A call would pass vectors through memory. */
#define SIMD_INLINE static inline __attribute__((always_inline))

#ifdef __clang__
#pragma clang diagnostic ignored "-Wpsabi"
#endif

/* SIMD(name) adds the width to a type's or a built-in function's name. SIMD_LANES(F) lists F(0), F(1) and so
 * on. */
#if WIDTH == 1
#define SIMD(name) name
#define SIMD_LANES(F) F(0)
#elif WIDTH == 4
#define SIMD(name) SIMD_JOIN(name, 4)
#define SIMD_LANES(F) F(0), F(1), F(2), F(3)
#elif WIDTH == 8
#define SIMD(name) SIMD_JOIN(name, 8)
#define SIMD_LANES(F) F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7)
#elif WIDTH == 16
#define SIMD(name) SIMD_JOIN(name, 16)
#define SIMD_LANES(F) \
    F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7), F(8), F(9), F(10), F(11), F(12), F(13), F(14), F(15)
#else
#error "WIDTH must be 1, 4, 8 or 16"
#endif

typedef SIMD(char) charv;
typedef SIMD(uchar) ucharv;
typedef SIMD(short) shortv;
typedef SIMD(ushort) ushortv;
typedef SIMD(int) intv;
typedef SIMD(uint) uintv;
typedef SIMD(long) longv;
typedef SIMD(ulong) ulongv;
typedef SIMD(float) floatv;
typedef intv maskv; /* of 32-bit lanes */

#define convert_intv SIMD(convert_int)
#define convert_uintv SIMD(convert_uint)
#define convert_floatv SIMD(convert_float)
#define as_intv SIMD(as_int)
#define as_uintv SIMD(as_uint)
#define as_floatv SIMD(as_float)

/* WIDTH consecutive elements, at any element's address in any address space. */
#if WIDTH == 1
#define simd_load(pointer) (*(pointer))
#define simd_store(value, pointer) ((void)(*(pointer) = (value)))
#else
#define simd_load(pointer) SIMD(vload)(0, pointer)
#define simd_store(value, pointer) SIMD(vstore)(value, 0, pointer)
#endif

/* Unlike fmin and fmax, these are one instruction on a CPU. If `a` is NaN they give `b`. */
SIMD_INLINE floatv simd_min(floatv a, floatv b)
{
    return a < b ? a : b;
}

SIMD_INLINE floatv simd_max(floatv a, floatv b)
{
    return a > b ? a : b;
}

SIMD_INLINE floatv simd_clamp(floatv value, floatv low, floatv high)
{
    return simd_min(simd_max(value, low), high);
}

/* 0, 1, 2 and so on. */
SIMD_INLINE intv simd_lane(void)
{
    return (intv)(SIMD_LANES());
}

/* Folds the lanes of a variable into one with an operator such as + or |. */
#define SIMD_FOLD1(v, op) (v)
#define SIMD_FOLD2(v, op) ((v).lo op(v).hi)
#define SIMD_FOLD4(v, op) SIMD_FOLD2(SIMD_FOLD2(v, op), op)
#define SIMD_FOLD8(v, op) SIMD_FOLD4(SIMD_FOLD2(v, op), op)
#define SIMD_FOLD16(v, op) SIMD_FOLD8(SIMD_FOLD2(v, op), op)
#define simd_fold(vector, op) SIMD_JOIN(SIMD_FOLD, WIDTH)(vector, op)

/* These two paths are for compilers that target x86 directly, as PoCL does. */
#if WIDTH == 16 && defined(__AVX512DQ__)
#define SIMD_SIGN_BITS(mask) __builtin_ia32_cvtd2mask512(mask)
#elif WIDTH == 8 && defined(__AVX__)
#define SIMD_SIGN_BITS(mask) __builtin_ia32_movmskps256(as_float8(mask))
#endif

SIMD_INLINE bool simd_any(maskv mask)
{
#ifdef SIMD_SIGN_BITS
    return SIMD_SIGN_BITS(mask) != 0;
#else
    return simd_fold(mask, |) != 0;
#endif
}

SIMD_INLINE bool simd_all(maskv mask)
{
    return !simd_any(!mask);
}

typedef struct __attribute__((packed)) {
    uint bits;
} simd_loose_word;

typedef struct __attribute__((packed)) {
    ulong bits;
} simd_loose_pair;

typedef union {
    uintv vector;
    uint lanes[WIDTH];
} simd_words;

/* With AVX-512 the processor's own gather wins. Elsewhere, a load for each lane does. */
#if WIDTH == 16 && defined(__AVX512F__)
#define SIMD_GATHER_BY(builtin, none, base, index, stride) \
    builtin(none, (const void *)(ulong)(base), index, -1, stride)
/* Its indices are signed, and its stride is a constant up to 8. */
#define SIMD_GATHER(builtin, none, base, index, stride) \
    (stride == 1   ? SIMD_GATHER_BY(builtin, none, base, index, 1) \
     : stride == 2 ? SIMD_GATHER_BY(builtin, none, base, index, 2) \
     : stride == 4 ? SIMD_GATHER_BY(builtin, none, base, index, 4) \
                   : SIMD_GATHER_BY(builtin, none, base, (index) * (int)(stride / 8), 8))
#endif

#ifndef SIMD_LONG_INDICES
#define SIMD_LONG_INDICES 0
#endif

#define SIMD_AT(type, lane) \
    ((global const type *)((global const uchar *)base + (size_t)at.lanes[lane] * stride))->bits
#define SIMD_WORD_AT(lane) SIMD_AT(simd_loose_word, lane)
#define SIMD_PAIR_AT(lane) SIMD_AT(simd_loose_pair, lane)

/* For each lane, the 32 bits at `base + index * stride` bytes, which need no alignment. The stride is a power
 * of two. Define SIMD_LONG_INDICES as 1 if the index, or the offset over 8, can reach 2^31. */
SIMD_INLINE uintv simd_gather_bits(global const void *base, uintv index, const uint stride)
{
#if defined(SIMD_GATHER) && !SIMD_LONG_INDICES
    return as_uint16(SIMD_GATHER(__builtin_ia32_gathersiv16si, (int16)0, base, as_int16(index), stride));
#else
    const simd_words at = {index};
    return (uintv)(SIMD_LANES(SIMD_WORD_AT));
#endif
}

/* The same for two consecutive words, at about the price of one. */
SIMD_INLINE void simd_gather_pair(global const void *base, uintv index, const uint stride, uintv *first,
                                  uintv *second)
{
#if defined(SIMD_GATHER) && !SIMD_LONG_INDICES
    const long16 pairs = (long16)(as_long8(SIMD_GATHER(__builtin_ia32_gathersiv8di, (long8)0, base,
                                                       as_int8(index.lo), stride)),
                                  as_long8(SIMD_GATHER(__builtin_ia32_gathersiv8di, (long8)0, base,
                                                       as_int8(index.hi), stride)));
#else
    const simd_words at = {index};
    const ulongv pairs = (ulongv)(SIMD_LANES(SIMD_PAIR_AT));
#endif
#if WIDTH == 1
    *first = (uint)pairs;
    *second = (uint)(pairs >> 32);
#else
    *first = (uintv)(as_uintv(pairs.lo).even, as_uintv(pairs.hi).even);
    *second = (uintv)(as_uintv(pairs.lo).odd, as_uintv(pairs.hi).odd);
#endif
}

/* table[index] for each lane, from a global table of int, uint or float. */
#define simd_gather_uint(table, index) simd_gather_bits(table, as_uintv(index), 4)
#define simd_gather_int(table, index) as_intv(simd_gather_uint(table, index))
#define simd_gather_float(table, index) as_floatv(simd_gather_uint(table, index))

#endif
