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

/* PoCL splits a vstore into several instructions, down to one for each byte. A copy stays whole. */
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define SIMD_STORE(width, value, pointer) \
    ({ \
        const __typeof__(SIMD_JOIN(vload, width)(0, pointer)) simd_stored = (value); \
        (void)__builtin_memcpy(pointer, &simd_stored, sizeof simd_stored); \
    })
#else
#define SIMD_STORE(width, value, pointer) SIMD_JOIN(vstore, width)(value, 0, pointer)
#endif

/* WIDTH consecutive elements, at any element's address in any address space; or 16, whatever the width. */
#if WIDTH == 1
#define simd_load(pointer) (*(pointer))
#define simd_store(value, pointer) ((void)(*(pointer) = (value)))
#else
#define simd_load(pointer) SIMD(vload)(0, pointer)
#define simd_store(value, pointer) SIMD_STORE(WIDTH, value, pointer)
#endif
#define simd_store16(value, pointer) SIMD_STORE(16, value, pointer)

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
    uint4 bits;
} simd_loose_quad;

typedef union {
    uintv vector;
    uint lanes[WIDTH];
} simd_words;

#define SIMD_WORD_AT(lane) \
    ((global const simd_loose_word *)((global const uchar *)base + (size_t)at.lanes[lane] * stride))->bits
#define SIMD_NATIVE_GATHER(stride) \
    as_uint16(__builtin_ia32_gathersiv16si((int16)0, (const void *)(ulong)base, as_int16(index), -1, stride))

/* For each lane, the word at `base + index * stride` bytes, which needs no alignment. An index is below 2^31.
 */
SIMD_INLINE uintv simd_gather_bits(global const void *base, uintv index, const uint stride)
{
#if WIDTH == 16 && defined(__AVX512F__)
    switch (stride) {
    case 1: return SIMD_NATIVE_GATHER(1);
    case 2: return SIMD_NATIVE_GATHER(2);
    case 4: return SIMD_NATIVE_GATHER(4);
    case 8: return SIMD_NATIVE_GATHER(8);
    }
#endif
    const simd_words at = {index};
    return (uintv)(SIMD_LANES(SIMD_WORD_AT));
}

/* A register is made of 128-bit parts, and shuffles within them are the cheap ones. */
#if WIDTH == 4
#define SIMD_PARTS(F, lane) F(lane)
#elif WIDTH == 8
#define SIMD_PARTS(F, lane) F(lane), F(lane + 4)
#else
#define SIMD_PARTS(F, lane) F(lane), F(lane + 4), F(lane + 8), F(lane + 12)
#endif
#define SIMD_ALTERNATE_WORDS(first) first, WIDTH + first, first + 1, WIDTH + first + 1
#define SIMD_ALTERNATE_PAIRS(first) first, first + 1, WIDTH + first, WIDTH + first + 1
#define SIMD_INTERLEAVE(a, b, order, first) __builtin_shufflevector(a, b, SIMD_PARTS(order, first))
#define SIMD_QUAD_AT(lane) \
    ((global const simd_loose_quad *)((global const uchar *)base + (size_t)at.lanes[lane] * stride))->bits

/* For each lane, the four words at `base + index * stride` bytes, which need no alignment. They cost about as
 * much as one does, so keep what is read together side by side. All 16 bytes must lie in the buffer. */
SIMD_INLINE void simd_gather_quad(global const void *base, uintv index, const uint stride, uintv words[4])
{
    const simd_words at = {index};
#if WIDTH == 1
    vstore4(SIMD_QUAD_AT(0), 0, words);
#else
    const uintv rows[4] = {(uintv)(SIMD_PARTS(SIMD_QUAD_AT, 0)), (uintv)(SIMD_PARTS(SIMD_QUAD_AT, 1)),
                           (uintv)(SIMD_PARTS(SIMD_QUAD_AT, 2)), (uintv)(SIMD_PARTS(SIMD_QUAD_AT, 3))};
    const uintv low[2] = {SIMD_INTERLEAVE(rows[0], rows[1], SIMD_ALTERNATE_WORDS, 0),
                          SIMD_INTERLEAVE(rows[2], rows[3], SIMD_ALTERNATE_WORDS, 0)};
    const uintv high[2] = {SIMD_INTERLEAVE(rows[0], rows[1], SIMD_ALTERNATE_WORDS, 2),
                           SIMD_INTERLEAVE(rows[2], rows[3], SIMD_ALTERNATE_WORDS, 2)};
    words[0] = SIMD_INTERLEAVE(low[0], low[1], SIMD_ALTERNATE_PAIRS, 0);
    words[1] = SIMD_INTERLEAVE(low[0], low[1], SIMD_ALTERNATE_PAIRS, 2);
    words[2] = SIMD_INTERLEAVE(high[0], high[1], SIMD_ALTERNATE_PAIRS, 0);
    words[3] = SIMD_INTERLEAVE(high[0], high[1], SIMD_ALTERNATE_PAIRS, 2);
#endif
}

/* table[index] for each lane, from a global table of int, uint or float. */
#define simd_gather_uint(table, index) simd_gather_bits(table, as_uintv(index), 4)
#define simd_gather_int(table, index) as_intv(simd_gather_uint(table, index))
#define simd_gather_float(table, index) as_floatv(simd_gather_uint(table, index))

#endif
