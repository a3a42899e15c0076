/* What the sorting kernels move, and the order that they give it.
 *
 * KEY            the unsigned integer of a key's size
 * INFINITY_BITS  defined if the keys are floating point
 * CARGO_WORD, CARGO_WORDS  defined if a value of that many words travels with each key */
#pragma once
#include "spans.h"

typedef KEY key;

#ifdef CARGO_WORD
typedef struct {
    CARGO_WORD words[CARGO_WORDS];
} cargo;
#define move_cargo(from, to) ((void)(*(to) = *(from)))
#else
typedef uchar cargo;
#define move_cargo(from, to) ((void)0)
#endif

#define KEY_BITS (8 * (uint)sizeof(key))
#define SIGN_BIT ((key)1 << (KEY_BITS - 1))
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

/* A number whose unsigned order is the order wanted. `flip` has the sign bit for signed and floating keys,
 * and is inverted for a descending order. NaNs come last either way. */
SIMD_INLINE key rank_of(key bits, key flip)
{
#ifdef INFINITY_BITS
    const key magnitude = bits & (key)~SIGN_BIT, if_negative = (key)(0 - (bits >> (KEY_BITS - 1))) >> 1;
    return (bits ^ flip ^ if_negative) | (key)(0 - (key)(magnitude > INFINITY_BITS));
#else
    return bits ^ flip;
#endif
}

SIMD_INLINE uint digit_of(key bits, key flip, uint shift)
{
    return (rank_of(bits, flip) >> shift) & (DIGITS - 1);
}
