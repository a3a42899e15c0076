/* A GPU's pass of the radix sort. A work-group orders a tile of keys by their digit in local memory, four
 * bits at a time, so that neighbouring items write neighbouring places. What is ordered is a tag for each
 * key: its digit, and below that its offset in the tile. The keys and values then follow their tags. */
#pragma once
#include "group.h"
#include "keys.h"

#define OFFSET_BITS 16
#define tag_digit(tag) ((tag) >> OFFSET_BITS)
#define tag_offset(tag) ((tag) & ((1 << OFFSET_BITS) - 1))

/* The tile holds tags, then keys, then values. Values of several words go straight from memory to memory. */
typedef union {
    uint tag;
    key bits;
#if PAYLOAD_WORDS == 1
    PAYLOAD_WORD value;
#endif
} slot;

/* With this, a group of 256 stays within the 32 KiB of local memory that every device has. Moving values too
 * takes more registers, and more than 8 of them would spill on Intel's GPUs. */
#ifdef PAYLOAD_WORDS
#define PER_ITEM (sizeof(slot) > 8 ? 4 : 8)
#else
#define PER_ITEM (64 / (int)sizeof(slot))
#endif
#define TILE (GROUP * PER_ITEM)

/* Each item counts its own keys for each value of four bits. A word has two counters, for v and v + 8. */
#define COUNTER_WORDS 8

/* Returns the counter for the lowest four bits, and adds one to it. */
SIMD_INLINE uint count_up(local uint *counters, uint bits)
{
    local uint *word = &striped(counters, bits % COUNTER_WORDS);
    const uint shift = bits & COUNTER_WORDS ? 16 : 0, both = *word;
    *word = both + (1 << shift);
    return both >> shift & 0xffff;
}

/* A stable counting sort of the tile's tags, by four bits. */
SIMD_INLINE void order_tags(local slot *tile, uint shift, local uint *counters, local group_scan *shared)
{
    uint tags[PER_ITEM], sum = 0;
#pragma unroll
    for (uint word = 0; word < COUNTER_WORDS; word++)
        striped(counters, word) = 0;
#pragma unroll
    for (int step = 0; step < PER_ITEM; step++) {
        tags[step] = blocked(tile, PER_ITEM, step).tag;
        count_up(counters, tags[step] >> shift);
    }
    group_barrier();

#pragma unroll
    for (uint word = 0; word < COUNTER_WORDS; word++)
        sum += blocked(counters, COUNTER_WORDS, word);
    uint before = scan_group(sum, 0, 0, shared);
    before += shared->whole << 16; /* the upper counters come after all the lower ones */
#pragma unroll
    for (uint word = 0; word < COUNTER_WORDS; word++) {
        const uint own = blocked(counters, COUNTER_WORDS, word);
        blocked(counters, COUNTER_WORDS, word) = before;
        before += own;
    }
    group_barrier();

#pragma unroll
    for (int step = 0; step < PER_ITEM; step++) {
        const uint rank = count_up(counters, tags[step] >> shift);
        tile[padded(rank)].tag = tags[step];
    }
    group_barrier();
}

/* For each digit: where its next key goes in memory, and where its keys begin and end in the ordered tile. */
typedef struct {
    ulong places[DIGITS];
    ushort begins[DIGITS + 1], ends[DIGITS];
} digit_runs;

/* Takes the item's tags from the ordered tile, and notes where the digit changes. */
SIMD_INLINE void find_runs(local const slot *tile, uint *tags, local digit_runs *runs)
{
#pragma unroll
    for (int step = 0; step < PER_ITEM; step++) {
        tags[step] = striped(tile, step).tag;
        const uint digit = tag_digit(tags[step]);
        const uint next = tag_digit((tile + padded(ITEM + 1))[padded(step * GROUP)].tag);
        if (digit != next)
            runs->ends[digit] = runs->begins[next] = step * GROUP + ITEM + 1;
    }
    group_barrier();
}

/* Where in memory the element goes that the item has at a step. */
SIMD_INLINE ulong place_of(uint tag, int step, local const digit_runs *runs)
{
    return runs->places[tag_digit(tag)] + ((int)ITEM - runs->begins[tag_digit(tag)]) + step * GROUP;
}

/* `places` is the exclusive scan of count_digits' counts. */
GROUP_KERNEL void scatter_tiles(global const key *keys, ulong count, ulong span, ulong flip, uint shift,
                                global const ulong *places, global key *moved_keys,
                                global const payload *values, global payload *moved_values)
{
    local slot tile[padded(TILE) + 1];
    local uint counters[padded(COUNTER_WORDS * GROUP)];
    local digit_runs runs;
    local group_scan shared;
    const rule by = {flip, 0, shift, 0};
    if (ITEM == 0)
        tile[padded(TILE)].tag = DIGITS << OFFSET_BITS; /* ends the last run */
    for (uint digit = ITEM; digit < DIGITS; digit += GROUP) {
        runs.places[digit] = places[digit * span_count(span, count) + SPAN_INDEX];
        runs.begins[digit] = runs.ends[digit] = 0;
    }
    keys += span_begin(span);
    values += span_begin(span);
    for (int left = span_size(span, count); left > 0; left -= TILE, keys += TILE, values += TILE) {
        const int own_left = left - (int)ITEM;
        uint tags[PER_ITEM];
        /* Offsets beyond the span get the last digit, and so stay where they are. */
#pragma unroll
        for (int step = 0; step < PER_ITEM; step++) {
            const key own = step * GROUP < own_left ? (keys + ITEM)[step * GROUP] : 0;
            const uint digit = step * GROUP < own_left ? digit_of(own, by) : DIGITS - 1;
            striped(tile, step).tag = (digit << OFFSET_BITS | ITEM) + step * GROUP;
        }
        group_barrier();
        order_tags(tile, OFFSET_BITS, counters, &shared);
        order_tags(tile, OFFSET_BITS + 4, counters, &shared);
        find_runs(tile, tags, &runs);

        /* The keys come again from the cache, since holding them until now would spill registers. */
#pragma unroll
        for (int step = 0; step < PER_ITEM; step++)
            (tile + ITEM)[step * GROUP].bits = step * GROUP < own_left ? (keys + ITEM)[step * GROUP] : 0;
        group_barrier();
#pragma unroll
        for (int step = 0; step < PER_ITEM; step++)
            if (step * GROUP < own_left)
                moved_keys[place_of(tags[step], step, &runs)] = tile[tag_offset(tags[step])].bits;
#if PAYLOAD_WORDS == 1
        group_barrier();
#pragma unroll
        for (int step = 0; step < PER_ITEM; step++)
            if (step * GROUP < own_left)
                (tile + ITEM)[step * GROUP].value = (values + ITEM)[step * GROUP].words[0];
        group_barrier();
#pragma unroll
        for (int step = 0; step < PER_ITEM; step++)
            if (step * GROUP < own_left)
                moved_values[place_of(tags[step], step, &runs)].words[0] = tile[tag_offset(tags[step])].value;
#elif PAYLOAD_WORDS > 1
#pragma unroll
        for (int step = 0; step < PER_ITEM; step++)
            if (step * GROUP < own_left)
                moved_values[place_of(tags[step], step, &runs)] = values[tag_offset(tags[step])];
#endif
        group_barrier();

        for (uint digit = ITEM; digit < DIGITS; digit += GROUP) {
            runs.places[digit] += runs.ends[digit] - runs.begins[digit];
            runs.begins[digit] = runs.ends[digit] = 0;
        }
    }
}
