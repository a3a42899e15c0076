/* Fills a buffer from consecutive Philox blocks. An element depends only on its offset, and never on the
 * width.
 *
 * ELEMENT, STORAGE  the output's type, and its storage as in spans.h
 * VALUE             the same type, or float for half
 * PER_BLOCK         how many elements a block makes: 1, 2 or 4
 * BITS, RANGE, UNIFORM or NORMAL  the distribution
 * PARAMETER         the type of its two parameters */
#include "philox.h"
#include "spans.h"

typedef SIMD(VALUE) valuev;

SIMD_INLINE ulongv long_word(philox_block block, int which)
{
    return SIMD(convert_ulong)(block.words[2 * which]) | SIMD(convert_ulong)(block.words[2 * which + 1])
                                                             << 32;
}

#if defined(BITS)
SIMD_INLINE valuev draw(philox_block block, int which, ulong unused, ulong unused_too)
{
#if PER_BLOCK == 4
    return convert_lanes(VALUE, block.words[which]);
#else
    return convert_lanes(VALUE, long_word(block, which));
#endif
}
#elif defined(RANGE)
/* Scales a fraction of at least twice the element's bits, so no value is favoured by more than a part in
 * 2^32. */
SIMD_INLINE valuev draw(philox_block block, int which, ulong low, ulong choices)
{
#if PER_BLOCK == 2
    const ulongv fraction = long_word(block, which);
    const ulongv chosen = ((fraction >> 32) * choices + ((fraction & 0xFFFFFFFFul) * choices >> 32)) >> 32;
#else
    const ulongv upper = long_word(block, 1), carried = mul_hi(long_word(block, 0), (ulongv)choices);
    const ulongv chosen =
        mul_hi(upper, (ulongv)choices) + (upper * choices + carried < carried ? (ulongv)1 : (ulongv)0);
#endif
    return convert_lanes(VALUE, low + chosen);
}
#else
#if PER_BLOCK == 4
#define fraction(block, which) philox_float((block).words[which])
#define positive_fraction(block, which) ((convert_floatv((block).words[which]) + 0.5f) * 0x1p-32f)
#define TWO_PI (2 * M_PI_F)
#else
#define fraction(block, which) (SIMD(convert_double)(long_word(block, which) >> 11) * 0x1p-53)
#define positive_fraction(block, which) (fraction(block, which) + 0x1p-53)
#define TWO_PI (2 * M_PI)
#endif

#ifdef UNIFORM
/* high - low could overflow. fma rounds once, so every device gives the same bits. */
SIMD_INLINE valuev draw(philox_block block, int which, VALUE low, VALUE high)
{
    const valuev part = fraction(block, which);
    const valuev value = fma(part, (valuev)high, fma(-part, (valuev)low, (valuev)low));
    return ((value >= low) & (value < high)) ? value : (valuev)low;
}

/* Rounding to the nearest half could reach the upper bound. */
#undef store_one_half
#undef store_lanes_half
#define store_one_half(value, pointer) vstore_half_rtn(value, 0, pointer)
#define store_lanes_half(value, pointer) SIMD_JOIN(SIMD(vstore_half), _rtn)(value, 0, pointer)
#else
/* The Box-Muller transform, which makes two elements from two fractions. */
SIMD_INLINE void draw_pair(philox_block block, int which, VALUE mean, VALUE deviation, valuev *pair)
{
    const valuev radius = sqrt(-2 * log(positive_fraction(block, which)));
    const valuev angle = TWO_PI * fraction(block, which + 1);
    pair[0] = mean + deviation * (radius * cos(angle));
    pair[1] = mean + deviation * (radius * sin(angle));
}
#endif
#endif

typedef union {
    valuev vectors[PER_BLOCK];
    VALUE lanes[PER_BLOCK * WIDTH];
} drawn;

#define IN_BUFFER_ORDER(lane) \
    values.lanes[(vector * WIDTH + lane) % PER_BLOCK * WIDTH + (vector * WIDTH + lane) / PER_BLOCK]

/* Each item makes WIDTH blocks. */
kernel void fill_random(global ELEMENT *output, ulong count, ulong seed, ulong stream, ulong first_block,
                        PARAMETER first, PARAMETER second)
{
    const ulong own_block = get_global_id(0) * WIDTH, at = own_block * PER_BLOCK;
    if (at >= count)
        return;
    const philox_block block =
        philox(seed, stream, first_block + own_block + SIMD(convert_ulong)(simd_lane()));
    drawn values, ordered;
#ifdef NORMAL
#pragma unroll
    for (int which = 0; which < PER_BLOCK; which += 2)
        draw_pair(block, which, first, second, values.vectors + which);
#else
#pragma unroll
    for (int which = 0; which < PER_BLOCK; which++)
        values.vectors[which] = draw(block, which, first, second);
#endif
#pragma unroll
    for (int vector = 0; vector < PER_BLOCK; vector++)
        ordered.vectors[vector] = (valuev)(SIMD_LANES(IN_BUFFER_ORDER));

    if (at + PER_BLOCK * WIDTH <= count) {
#pragma unroll
        for (int vector = 0; vector < PER_BLOCK; vector++)
            store_lanes(STORAGE, ordered.vectors[vector], output + at + vector * WIDTH);
        return;
    }
#pragma unroll 1
    for (uint lane = 0; at + lane < count; lane++)
        store_one(STORAGE, ordered.lanes[lane], output + at + lane);
}
