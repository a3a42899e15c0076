/* A stable radix sort. A pass counts one digit in each span, and then moves every key to its place in a
 * second buffer. The macros are those of keys.h. */
#include "keys.h"
#if GROUP == 1
#include "buckets.h"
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
        varying[get_group_id(0)] = bits;
    }
}

/* `counts` gets a row of DIGITS for each span. */
GROUP_KERNEL void count_digits(global const key *keys, ulong count, ulong span, ulong flip, uint shift,
                               global const chart *drawn, global uint *counts)
{
    const rule by = rule_for(flip, shift, drawn);
    local uint own[DIGITS];
    for (uint digit = ITEM; digit < DIGITS; digit += GROUP)
        own[digit] = 0;
    group_barrier();
    const ulong end = span_end(span, count);
#if GROUP == 1
    for (ulong batch = span_begin(span); batch < end; batch += BATCH) {
        const uint size = min(end - batch, (ulong)BATCH);
        uint digits[BATCH];
        find_digits(keys + batch, size, by, digits);
#pragma unroll 8
        for (uint at = 0; at < size; at++)
            own[digits[at]]++;
    }
#else
    for (ulong at = span_begin(span) + ITEM; at < end; at += GROUP)
        atomic_inc(own + digit_of(keys[at], by));
#endif
    group_barrier();
    for (uint digit = ITEM; digit < DIGITS; digit += GROUP)
        counts[get_group_id(0) * DIGITS + digit] = own[digit];
}

/* Where this span's first key of each digit goes: after all lesser digits, and after its like in earlier
 * spans. */
SIMD_INLINE void find_places(global const uint *counts, local ulong *places, local ulong *sizes)
{
    for (uint digit = ITEM; digit < DIGITS; digit += GROUP) {
        ulong size = 0;
        for (uint row = 0; row < get_num_groups(0); row++) {
            if (row == get_group_id(0))
                places[digit] = size;
            size += counts[row * DIGITS + digit];
        }
        sizes[digit] = size;
    }
    group_barrier();
    if (ITEM == 0) {
        ulong lesser = 0;
        for (uint digit = 0; digit < DIGITS; digit++) {
            places[digit] += lesser;
            lesser += sizes[digit];
        }
    }
    group_barrier();
}

#define MASK_WORDS ((GROUP + 31) / 32)

/* The items of a tile that hold one digit mark themselves in its mask, so that each can count those before
 * it. */
SIMD_INLINE uint marks_below(local const uint *mask, uint item)
{
    uint marks = 0;
    for (uint word = 0; word < item / 32; word++)
        marks += popcount(mask[word]);
    return item % 32 ? marks + popcount(mask[item / 32] << (32 - item % 32)) : marks;
}

GROUP_KERNEL void move_by_digit(global const key *keys, ulong count, ulong span, ulong flip, uint shift,
                                global const chart *drawn, global const uint *counts, global key *moved_keys,
                                global const cargo *values, global cargo *moved_values)
{
    local ulong places[DIGITS], sizes[DIGITS];
    const rule by = rule_for(flip, shift, drawn);
    find_places(counts, places, sizes);
    const ulong end = span_end(span, count);
#if GROUP == 1
    for (ulong batch = span_begin(span); batch < end; batch += BATCH) {
        const uint size = min(end - batch, (ulong)BATCH);
        uint digits[BATCH];
        find_digits(keys + batch, size, by, digits);
#pragma unroll 4
        for (uint at = 0; at < size; at++) {
            const ulong place = places[digits[at]]++;
            moved_keys[place] = keys[batch + at];
            move_cargo(values + batch + at, moved_values + place);
            /* A processor foresees a few streams of writes, but not one for each digit. */
            fetch_next_line(moved_keys + place);
#ifdef CARGO_WORD
            fetch_next_line(moved_values + place);
#endif
        }
    }
#else
    local uint masks[DIGITS * MASK_WORDS];
    for (uint word = ITEM; word < DIGITS * MASK_WORDS; word += GROUP)
        masks[word] = 0;
    group_barrier();
    for (ulong tile = span_begin(span); tile < end; tile += GROUP) {
        const ulong at = tile + ITEM;
        const key bits = at < end ? keys[at] : 0;
        const uint digit = digit_of(bits, by);
        local uint *mask = masks + digit * MASK_WORDS;
        if (at < end)
            atomic_or(mask + ITEM / 32, 1u << ITEM % 32);
        group_barrier();
        const uint before = marks_below(mask, ITEM);
        /* A place is used before the next barrier: PoCL 7 gives one that is kept past it the updated value.
         */
        if (at < end) {
            const ulong place = places[digit] + before;
            moved_keys[place] = bits;
            move_cargo(values + at, moved_values + place);
        }
        group_barrier();
        if (at < end && before == 0) {
            places[digit] += marks_below(mask, GROUP);
            for (uint word = 0; word < MASK_WORDS; word++)
                mask[word] = 0;
        }
        group_barrier();
    }
#endif
}
