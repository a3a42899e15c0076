/* A stable radix sort. A pass counts one digit in each span, and then moves every key to its place in a
 * second buffer. The macros are those of keys.h. */
#include "keys.h"
#ifdef ON_CPU
#include "buckets.h"
#else
#include "scatter.h"
#endif

/* Gives for each span the bits in which any of its ranks differs from that of the very first key. */
GROUP_KERNEL void find_varying_bits(global const key *keys, ulong count, ulong span, ulong flip,
                                    global ulong *varying)
{
    local key found[GROUP];
    const key first = rank_of(keys[0], flip);
    const ulong end = span_end(span, count);
    key bits = 0;
    for (ulong at = span_begin(span) + ITEM; at < end; at += GROUP)
        bits |= rank_of(keys[at], flip) ^ first;
    found[ITEM] = bits;
    group_barrier();
    if (ITEM == 0) {
        for (uint item = 1; item < GROUP; item++)
            bits |= found[item];
        varying[SPAN_INDEX] = bits;
    }
}

/* On a CPU, `counts` gets a row of DIGITS for each span. Elsewhere it gets a row of spans for each digit, so
 * that its scan is where each span's keys go. */
GROUP_KERNEL void count_digits(global const key *keys, ulong count, ulong span, ulong flip, uint shift,
                               global const splitters *table, global uint *counts)
{
    const rule by = rule_for(flip, shift, table);
    local uint own[DIGITS];
    for (uint digit = ITEM; digit < DIGITS; digit += GROUP)
        own[digit] = 0;
    group_barrier();
    const ulong end = span_end(span, count);
#ifdef ON_CPU
    for (ulong batch = span_begin(span); batch < end; batch += BATCH) {
        const uint size = min(end - batch, (ulong)BATCH);
        uint digits[BATCH];
        find_digits(keys + batch, size, by, digits);
#pragma unroll 8
        for (uint at = 0; at < size; at++)
            own[digits[at]]++;
    }
    for (uint digit = 0; digit < DIGITS; digit++)
        counts[SPAN_INDEX * DIGITS + digit] = own[digit];
#else
#pragma unroll 4
    for (ulong at = span_begin(span) + ITEM; at < end; at += GROUP)
        atomic_inc(own + digit_of(keys[at], by));
    group_barrier();
    for (uint digit = ITEM; digit < DIGITS; digit += GROUP)
        counts[digit * span_count(span, count) + SPAN_INDEX] = own[digit];
#endif
}

#ifdef ON_CPU
/* Where this span's first key of each digit goes: after all lesser digits, and after its like in earlier
 * spans. */
SIMD_INLINE void find_places(global const uint *counts, local ulong *places)
{
    ulong lesser = 0;
    for (uint digit = 0; digit < DIGITS; digit++) {
        for (uint row = 0; row < get_num_groups(0); row++) {
            if (row == SPAN_INDEX)
                places[digit] = lesser;
            lesser += counts[row * DIGITS + digit];
        }
    }
}

GROUP_KERNEL void move_by_digit(global const key *keys, ulong count, ulong span, ulong flip, uint shift,
                                global const splitters *table, global const uint *counts,
                                global key *moved_keys, global const payload *values,
                                global payload *moved_values)
{
    local ulong places[DIGITS];
    const rule by = rule_for(flip, shift, table);
    find_places(counts, places);
    const ulong end = span_end(span, count);
    for (ulong batch = span_begin(span); batch < end; batch += BATCH) {
        const uint size = min(end - batch, (ulong)BATCH);
        uint digits[BATCH];
        find_digits(keys + batch, size, by, digits);
#pragma unroll 4
        for (uint at = 0; at < size; at++) {
            const ulong place = places[digits[at]]++;
            moved_keys[place] = keys[batch + at];
            move_payload(values + batch + at, moved_values + place);
            /* A processor foresees a few streams of writes, but not one for each digit. */
            fetch_next_line(moved_keys + place);
#ifdef PAYLOAD_WORD
            fetch_next_line(moved_values + place);
#endif
        }
    }
}
#endif
