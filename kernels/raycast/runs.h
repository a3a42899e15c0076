/* Weighted sums of neighbouring voxels along x.
 *
 * VOXEL is char, uchar, short, ushort or float, and VOXEL_BYTES its size. A CPU weighs integer voxels two at
 * a time in 16-bit fixed point, which is one instruction where unpacking them to floats would be six. */
#pragma once

#include "store.h"

#define VOXEL_IS_FLOAT (VOXEL_BYTES == 4)
#define VOXEL_IS_SIGNED ((VOXEL)-1 < 0)

SIMD_INLINE maskv is_number(floatv value)
{
    return VOXEL_IS_FLOAT ? magnitude(value) < INFINITY : (intv)0 == 0;
}

/* The value and the central difference between the middle two of four voxels, as sums. */
typedef struct {
    floatv value, change;
} RowSample;

#if VOXEL_IS_FLOAT || WIDTH == 1

/* From a sum to a value. */
#define SUM_SCALE 1.0f
#define SUM_BIAS 0.0f

typedef floatv PairWeights;

typedef struct {
    floatv share;
    maskv has_before, has_after;
} QuadWeights;

SIMD_INLINE floatv read_voxel(const Place *place, ptrdiff_t offset)
{
#if WIDTH == 1
    return *(global const VOXEL *)LANE_POINTER(0);
#else
    return as_floatv(read_word(place, offset));
#endif
}

SIMD_INLINE void read_pair(const Place *place, ptrdiff_t offset, floatv *first, floatv *second)
{
#if WIDTH == 1
    *first = read_voxel(place, offset), *second = read_voxel(place, offset + 1);
#else
    uintv words[2];
    read_two_words(place, offset, words);
    *first = as_floatv(words[0]), *second = as_floatv(words[1]);
#endif
}

SIMD_INLINE PairWeights pair_weights(floatv share)
{
    return share;
}

SIMD_INLINE floatv weigh_pair(const Place *place, ptrdiff_t offset, PairWeights share)
{
    floatv first, second;
    read_pair(place, offset, &first, &second);
    return blend(first, second, share);
}

SIMD_INLINE QuadWeights quad_weights(floatv share, maskv has_before, maskv has_after)
{
    return (QuadWeights){share, has_before, has_after};
}

SIMD_INLINE RowSample weigh_quad(const Place *place, ptrdiff_t offset, QuadWeights weights,
                                 const bool minds_holes)
{
    floatv before, first, second, after;
    read_pair(place, offset, &before, &first);
    read_pair(place, offset + 2, &second, &after);
    if (minds_holes)
        weights.has_before &= is_number(before), weights.has_after &= is_number(after);
    return (RowSample){blend(first, second, weights.share),
                       central_difference(before, weights.has_before, first, second, after, weights.has_after,
                                          weights.share)};
}

#else

/* A weight of 1. Twice that must fit a short. */
#define UNIT_WEIGHT (1 << 13)
#define SUM_SCALE (1.0f / UNIT_WEIGHT)
/* Flipping the top bit makes a ushort a short, or a char a uchar. The bias undoes it. */
#define SUM_BIAS (VOXEL_BYTES == 2 ? (VOXEL_IS_SIGNED ? 0.0f : 32768.0f) : (VOXEL_IS_SIGNED ? -128.0f : 0.0f))
#define FLIPPED_BITS (SUM_BIAS == 0 ? 0 : VOXEL_BYTES == 2 ? 0x80008000u : 0x80808080u)

/* Two shorts in each lane. */
typedef intv PairWeights;

typedef struct {
    PairWeights value[2], change[2];
} QuadWeights;

typedef short Halves __attribute__((ext_vector_type(2 * WIDTH)));
typedef uchar Bytes __attribute__((ext_vector_type(4 * WIDTH)));

SIMD_INLINE intv dot_pairs(intv a, intv b)
{
#if WIDTH == 16 && defined(__AVX512BW__)
    return __builtin_ia32_pmaddwd512(__builtin_astype(a, Halves), __builtin_astype(b, Halves));
#elif WIDTH == 8 && defined(__AVX2__)
    return __builtin_ia32_pmaddwd256(as_short16(a), as_short16(b));
#elif WIDTH == 4 && defined(__SSE2__)
    return __builtin_ia32_pmaddwd128(as_short8(a), as_short8(b));
#else
    return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif
}

#define FIRST_BYTES(lane) 4 * lane, 4 * WIDTH, 4 * lane + 1, 4 * WIDTH
#define LAST_BYTES(lane) 4 * lane + 2, 4 * WIDTH, 4 * lane + 3, 4 * WIDTH
#define WIDEN(word, order) \
    __builtin_astype(__builtin_shufflevector(__builtin_astype(word, Bytes), (Bytes)0, SIMD_LANES(order)), \
                     intv)

SIMD_INLINE intv read_pair(const Place *place, ptrdiff_t offset)
{
    const uintv word = read_word(place, offset) ^ FLIPPED_BITS;
    return VOXEL_BYTES == 2 ? as_intv(word) : WIDEN(word, FIRST_BYTES);
}

SIMD_INLINE void read_two_pairs(const Place *place, ptrdiff_t offset, intv *pairs)
{
#if VOXEL_BYTES == 2
    uintv words[2];
    read_two_words(place, offset, words);
    pairs[0] = as_intv(words[0] ^ FLIPPED_BITS), pairs[1] = as_intv(words[1] ^ FLIPPED_BITS);
#else
    const uintv word = read_word(place, offset) ^ FLIPPED_BITS;
    pairs[0] = WIDEN(word, FIRST_BYTES), pairs[1] = WIDEN(word, LAST_BYTES);
#endif
}

SIMD_INLINE floatv read_voxel(const Place *place, ptrdiff_t offset)
{
    return convert_floatv(read_pair(place, offset) << 16 >> 16) + SUM_BIAS;
}

SIMD_INLINE intv to_weight(floatv share)
{
    /* From 1024 on, a float's last bit is worth 1 / UNIT_WEIGHT. */
    return as_intv(share + 1024.0f) - as_int(1024.0f);
}

SIMD_INLINE intv pair_of(intv first, intv second)
{
    return (first & 0xffff) | second << 16;
}

SIMD_INLINE PairWeights pair_weights(floatv share)
{
    const intv second = to_weight(share);
    return (UNIT_WEIGHT - second) | second << 16;
}

SIMD_INLINE floatv weigh_pair(const Place *place, ptrdiff_t offset, PairWeights weights)
{
    return convert_floatv(dot_pairs(read_pair(place, offset), weights));
}

/* The terms of central_difference. */
SIMD_INLINE QuadWeights quad_weights(floatv share, maskv has_before, maskv has_after)
{
    const intv second = to_weight(share), first = UNIT_WEIGHT - second;
    const intv before = has_before ? first : 0, after = has_after ? second : 0;
    const intv inner = 2 * (UNIT_WEIGHT - before - after);
    return (QuadWeights){{first << 16, second},
                         {pair_of(-before, -after - inner), pair_of(before + inner, after)}};
}

SIMD_INLINE RowSample weigh_quad(const Place *place, ptrdiff_t offset, QuadWeights weights,
                                 const bool minds_holes)
{
    intv pairs[2];
    read_two_pairs(place, offset, pairs);
    return (RowSample){
        convert_floatv(dot_pairs(pairs[0], weights.value[0]) + dot_pairs(pairs[1], weights.value[1])),
        convert_floatv(dot_pairs(pairs[0], weights.change[0]) + dot_pairs(pairs[1], weights.change[1]))};
}

#endif
