/* A CPU's way to sort: one pass deals the keys into buckets, and each core then sorts whole buckets within
 * its cache. It cuts a bucket into cells of a few keys, and finishes those in vector registers. */
#pragma once
#include "keys.h"

#define WINDOW 16    /* keys that one sorting network takes */
#define CELL_BITS 12 /* at most; the counters have to stay in the first-level cache */
#define CELL_KEYS 4  /* the least average that is aimed at */
#define MAX_INSERTED 64
#define MAX_PART ((2 * CELL_KEYS) << CELL_BITS)

typedef SIMD_JOIN(KEY, WINDOW) window;

typedef struct {
    global key *keys;
    global payload *values;
} run;

SIMD_INLINE run run_from(run whole, ulong offset)
{
    return (run){whole.keys + offset, whole.values + offset};
}

SIMD_INLINE void copy_run(run from, run to, uint size)
{
    for (size_t at = 0; at < size; at++) {
        to.keys[at] = from.keys[at];
        move_payload(from.values + at, to.values + at);
    }
}

SIMD_INLINE uint bit_length(ulong number)
{
    return 64 - clz(number);
}

/* Ranks lie from `least` to below least + 2^bits. If `plain`, each is its key ^ `mask`: always for integers,
 * and for floats of one sign. */
typedef struct {
    key least, mask;
    uint bits;
    bool plain;
} spread;

SIMD_INLINE spread spread_of(global const key *keys, uint size, key flip)
{
    const key mask = rank_of(keys[0], flip) ^ keys[0];
    key least = -1, most = 0, others = 0;
    for (size_t at = 0; at < size; at++) {
        const key rank = rank_of(keys[at], flip);
        least = rank < least ? rank : least;
        most = rank > most ? rank : most;
        others |= rank ^ keys[at] ^ mask;
    }
    return (spread){least, mask, bit_length(most - least), others == 0};
}

SIMD_INLINE uint cell_of(key bits, key flip, spread found, uint shift, uint cells, const bool plain)
{
    return (key)((plain ? bits ^ found.mask : rank_of(bits, flip)) - found.least) >> shift & (cells - 1);
}

/* Moves a run into the order of its cells, whose number is a power of two. `ends` gets where each ends. */
SIMD_INLINE void deal(run from, run to, uint size, key flip, spread found, uint shift, uint cells, uint *ends,
                      const bool plain)
{
    for (uint cell = 0; cell < cells; cell++)
        ends[cell] = 0;
#pragma unroll 4
    for (size_t at = 0; at < size; at++)
        ends[cell_of(from.keys[at], flip, found, shift, cells, plain)]++;
    for (uint cell = 0, lesser = 0; cell < cells; cell++) {
        const uint own = ends[cell];
        ends[cell] = lesser;
        lesser += own;
    }
#pragma unroll 4
    for (size_t at = 0; at < size; at++) {
        const key bits = from.keys[at];
        const uint place = ends[cell_of(bits, flip, found, shift, cells, plain)]++;
        to.keys[place] = bits;
        move_payload(from.values + at, to.values + place);
    }
}

SIMD_INLINE void sort_by_insertion(run from, run to, uint size, key flip)
{
    for (uint at = 0; at < size; at++) {
        const key bits = from.keys[at], rank = rank_of(bits, flip);
        uint place = at;
        for (; place > 0 && rank_of(to.keys[place - 1], flip) > rank; place--) {
            to.keys[place] = to.keys[place - 1];
            move_payload(to.values + place - 1, to.values + place);
        }
        to.keys[place] = bits;
        move_payload(from.values + at, to.values + place);
    }
}

/* For any run at all, in linear time. Both runs are overwritten. */
SIMD_INLINE void sort_by_digits(run from, run to, uint size, key flip)
{
    const spread found = spread_of(from.keys, size, flip);
    const run target = to;
    uint ends[DIGITS];
    for (uint shift = 0; shift < found.bits; shift += DIGIT_BITS) {
        deal(from, to, size, flip, found, shift, DIGITS, ends, false);
        const run emptied = from;
        from = to;
        to = emptied;
    }
    if (from.keys != target.keys)
        copy_run(from, target, size);
}

/* Of each lane and its partner, the one whose number has the bit `upper` takes the greater key. */
SIMD_INLINE window exchange(window own, window partner, const key upper)
{
    const window lane = (window)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    return (lane & upper) != (key)0 ? (own > partner ? own : partner) : (own < partner ? own : partner);
}

/* A bitonic network. Each merge starts by mirroring its lanes. */
SIMD_INLINE window sort_window(window v)
{
    v = exchange(v, v.s1032547698badcfe, 1);

    v = exchange(v, v.s32107654ba98fedc, 2);
    v = exchange(v, v.s1032547698badcfe, 1);

    v = exchange(v, v.s76543210fedcba98, 4);
    v = exchange(v, v.s23016745ab89efcd, 2);
    v = exchange(v, v.s1032547698badcfe, 1);

    v = exchange(v, v.sfedcba9876543210, 8);
    v = exchange(v, v.s45670123cdef89ab, 4);
    v = exchange(v, v.s23016745ab89efcd, 2);
    return exchange(v, v.s1032547698badcfe, 1);
}

/* Joins neighbouring cells while they fit a window, and returns how many remain. Some may be empty. */
SIMD_INLINE uint join_cells(uint *ends, uint cells)
{
    uint joined = 0;
    for (uint cell = 1, begin = 0, end = ends[0]; cell < cells; cell++) {
        const uint next = ends[cell];
        const bool is_full = next - begin > WINDOW;
        ends[joined] = end;
        joined += is_full;
        begin = is_full ? end : begin;
        end = next;
    }
    ends[joined] = ends[cells - 1];
    return joined + 1;
}

/* Sorts a run in place, with the help of a spare one. */
SIMD_INLINE void sort_part(run home, run spare, uint size, key flip)
{
    const spread found = spread_of(home.keys, size, flip);
    if (found.bits == 0)
        return;
    uint ends[1 << CELL_BITS], cells = 1;
    if (found.plain && size > WINDOW) {
        const uint bits = min(min(bit_length(size / CELL_KEYS) - 1, (uint)CELL_BITS), found.bits);
        deal(home, spare, size, flip, found, found.bits - bits, 1 << bits, ends, true);
        cells = join_cells(ends, 1 << bits);
    } else {
        copy_run(home, spare, size);
        ends[0] = size;
    }
    for (uint cell = 0, begin = 0; cell < cells; begin = ends[cell++]) {
        const uint length = ends[cell] - begin;
#ifndef PAYLOAD_WORD
        /* The keys past the cell's end are greater, so they stay past it, where later cells overwrite them.
         */
        if (length <= WINDOW && size - begin >= WINDOW && found.plain) {
            const window sorted = sort_window(vload16(0, spare.keys + begin) ^ found.mask) ^ found.mask;
            simd_store16(sorted, home.keys + begin);
            continue;
        }
#endif
        if (length <= MAX_INSERTED)
            sort_by_insertion(run_from(spare, begin), run_from(home, begin), length, flip);
        else
            sort_by_digits(run_from(spare, begin), run_from(home, begin), length, flip);
    }
}

/* Each group sorts one digit's keys back into their home. `counts` is from the pass that dealt them, and no
 * bucket may hold 2^32 keys. */
GROUP_KERNEL void sort_buckets(global key *dealt_keys, global key *keys, global payload *dealt_values,
                               global payload *values, global const uint *counts, uint spans, ulong flip)
{
    const uint own = get_group_id(0);
    ulong offset = 0;
    uint size = 0;
    for (uint row = 0; row < spans; row++) {
        for (uint digit = 0; digit < own; digit++)
            offset += counts[row * DIGITS + digit];
        size += counts[row * DIGITS + own];
    }
    const run dealt = run_from((run){dealt_keys, dealt_values}, offset),
              home = run_from((run){keys, values}, offset);
    uint ends[DIGITS], parts = 1;
    if (size > MAX_PART) {
        const spread found = spread_of(dealt.keys, size, flip);
        const uint bits = min(min(bit_length(size / MAX_PART) + 2, (uint)DIGIT_BITS), found.bits);
        parts = 1 << bits;
        deal(dealt, home, size, flip, found, found.bits - bits, parts, ends, false);
    } else {
        copy_run(dealt, home, size);
        ends[0] = size;
    }
    for (uint part = 0, begin = 0; part < parts; begin = ends[part++])
        if (ends[part] - begin > 1)
            sort_part(run_from(home, begin), run_from(dealt, begin), ends[part] - begin, flip);
}

#define SAMPLES 8192

/* Spread evenly, yet in step with no pattern. */
SIMD_INLINE key sample_rank(global const key *keys, ulong count, key flip, uint sample)
{
    return rank_of(keys[mul_hi(sample * 0x9E3779B97F4A7C15ul, count)], flip);
}

/* One work-item picks the sample sort's splitters, so that the buckets get about equal shares. The table is
 * zeroed. */
kernel void pick_splitters(global const key *keys, ulong count, ulong flip, global splitters *table)
{
    key least = -1, most = 0;
    for (uint sample = 0; sample < SAMPLES; sample++) {
        const key rank = sample_rank(keys, count, flip, sample);
        least = min(least, rank);
        most = max(most, rank);
    }
    const uint shift = max(bit_length(most - least), (uint)SPLITTER_BITS) - SPLITTER_BITS;
    table->least = least;
    table->shift = shift;
    for (uint sample = 0; sample < SAMPLES; sample++) {
        global uchar *hits =
            table->buckets + splitter_slot(sample_rank(keys, count, flip, sample), least, shift);
        *hits += *hits < SAMPLES / DIGITS;
    }
    for (uint place = 0, before = 0; place < 1 << SPLITTER_BITS; place++) {
        const uint hits = table->buckets[place];
        table->buckets[place] = min(before / (SAMPLES / DIGITS), DIGITS - 1u);
        before += hits;
    }
}
