/* Sorts short rows, each on its own, by Batcher's merge exchange, a sorting network for any length.
 *
 * A work-group interleaves its rows in a tile, so that neighbouring lanes and work-items make the same
 * exchange in neighbouring rows. The macros are those of keys.h, and:
 *
 * RANK       uint, or ulong for keys of that size
 * TILE       the elements that a tile holds for each lane
 * POSITIONS  defined if the result is each key's position in its row, from 1, with equal keys in order */
#include "keys.h"

/* A CPU driver may offer no more local memory than a GPU has. */
#ifdef ON_CPU
#define TILE_SPACE private
typedef RANK position;
#else
#define TILE_SPACE local
typedef ushort position;
#endif

#ifdef POSITIONS
typedef long result;
#else
typedef key result;
#endif

typedef struct {
    RANK ranks[TILE * WIDTH];
#ifdef POSITIONS
    position positions[TILE * WIDTH];
#endif
} tile;

/* Undoes rank_of, but for a NaN's payload. */
SIMD_INLINE key key_of(key rank, key flip)
{
    const key bits = rank ^ flip;
#ifdef INFINITY_BITS
    return bits ^ (key)(0 - (bits >> (KEY_BITS - 1))) >> 1;
#else
    return bits;
#endif
}

SIMD_INLINE void exchange(TILE_SPACE tile *own, size_t low, size_t high)
{
    const SIMD(RANK) a = simd_load(own->ranks + low), b = simd_load(own->ranks + high);
    simd_store(a < b ? a : b, own->ranks + low);
    simd_store(a < b ? b : a, own->ranks + high);
#ifdef POSITIONS
    const SIMD(RANK) i = simd_load(own->positions + low), j = simd_load(own->positions + high);
    const SIMD(RANK) first = (a < b) | ((a == b) & (i < j)) ? i : j;
    simd_store(first, own->positions + low);
    simd_store(first ^ i ^ j, own->positions + high);
#endif
}

/* Each slot whose `bit` equals `wanted` meets the one `distance` further on. */
SIMD_INLINE void exchange_all(TILE_SPACE tile *own, uint slots, uint bit, uint wanted, uint distance)
{
    for (uint pair = ITEM * WIDTH, low; (low = pair + (pair & -bit) + wanted) + distance < slots;
         pair += GROUP * WIDTH)
        exchange(own, low, low + distance);
}

/* A span is `rows` rows of `length` keys, which is at least 2. `rows` is a power of two from WIDTH. */
GROUP_KERNEL void sort_rows(global const key *keys, ulong count, ulong span, uint length, uint rows,
                            ulong flip, global result *results)
{
    TILE_SPACE tile own;
    const uint half_length = 1u << (31 - clz(length - 1)), last_row = span_size(span, count) / length - 1;
    const uint sharers = GROUP == 1 ? 1 : min(2 * half_length, (uint)GROUP); /* work-items for one row */
    const uint slots = length * rows, top = half_length * rows;
    keys += span_begin(span);
    results += span_begin(span);
    for (uint row = ITEM / sharers; row < rows; row += GROUP / sharers)
        for (uint at = ITEM % sharers; at < length; at += sharers) {
            own.ranks[at * rows + row] = rank_of(keys[min(row, last_row) * length + at], flip);
#ifdef POSITIONS
            own.positions[at * rows + row] = at + 1;
#endif
        }
    group_barrier();

    /* Knuth's algorithm 5.2.2M, whose p, q, r and d these are. */
    for (uint bit = top, reach = top, wanted = 0, distance = top; bit >= rows;) {
        exchange_all(&own, slots, bit, wanted, distance);
        group_barrier();
        const bool is_merged = reach == bit;
        distance = is_merged ? bit / 2 : reach - bit;
        wanted = is_merged ? 0 : bit;
        reach = is_merged ? top : reach / 2;
        bit = is_merged ? bit / 2 : bit;
    }

    for (uint row = ITEM / sharers; row <= last_row; row += GROUP / sharers)
        for (uint at = ITEM % sharers; at < length; at += sharers)
#ifdef POSITIONS
            results[row * length + at] = own.positions[at * rows + row];
#else
            results[row * length + at] = key_of(own.ranks[at * rows + row], flip);
#endif
}
