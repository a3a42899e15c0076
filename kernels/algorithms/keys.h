/* What the sorting kernels move, and the order that they give it.
 *
 * KEY                          the unsigned integer of a key's size
 * INFINITY_BITS                defined if the keys are floating point
 * PAYLOAD_WORD, PAYLOAD_WORDS  defined if a value of that many words travels with each key */
#pragma once
#include "spans.h"

#define CLENGINE_UNCHECKED_POINTERS /* keys of any type are read as their bits */
typedef KEY key;

#ifdef PAYLOAD_WORD
typedef struct {
    PAYLOAD_WORD words[PAYLOAD_WORDS];
} payload;
#define move_payload(from, to) ((void)(*(to) = *(from)))
#else
typedef uchar payload;
#define move_payload(from, to) ((void)0)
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

#define SPLITTER_BITS 16
#define BY_SPLITTERS 64 /* in place of a shift */

/* A sample sort's splitters, as a table from a rank to its bucket. They serve where the highest digit would
 * crowd the keys into a few buckets, as floats' does. */
typedef struct {
    ulong least, shift;
    uchar buckets[1 << SPLITTER_BITS];
} splitters;

SIMD_INLINE uint splitter_slot(key rank, key least, uint shift)
{
    const ulong place = (ulong)((rank > least ? rank : least) - least) >> shift,
                last = (1 << SPLITTER_BITS) - 1;
    return place < last ? place : last;
}

/* How a pass finds a key's digit. */
typedef struct {
    key flip, least;
    uint shift;
    global const uchar *buckets; /* the splitters', or none */
} rule;

SIMD_INLINE rule rule_for(key flip, uint shift, global const splitters *table)
{
#ifdef ON_CPU
    if (shift == BY_SPLITTERS)
        return (rule){flip, table->least, table->shift, table->buckets};
#endif
    return (rule){flip, 0, shift, 0};
}

SIMD_INLINE uint digit_of(key bits, rule by)
{
    const key rank = rank_of(bits, by.flip);
    return by.buckets ? by.buckets[splitter_slot(rank, by.least, by.shift)] : rank >> by.shift & (DIGITS - 1);
}

#define BATCH 64

/* Finding digits apart from using them lets a CPU's compiler vectorise the finding. */
SIMD_INLINE void find_digits(global const key *keys, uint size, rule by, uint *digits)
{
    for (uint line = 0; line < BATCH * sizeof *keys; line += 64)
        fetch_ahead(keys, READ_AHEAD + line);
    if (!by.buckets) {
        for (uint at = 0; at < size; at++)
            digits[at] = digit_of(keys[at], by);
        return;
    }
    for (uint at = 0; at < size; at++)
        digits[at] = splitter_slot(rank_of(keys[at], by.flip), by.least, by.shift);
#pragma unroll 4
    for (uint at = 0; at < size; at++)
        digits[at] = by.buckets[digits[at]];
}
