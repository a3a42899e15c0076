/* A scan across the items of a work-group, by raking: a few items scan a segment each, and one scans the
 * segments' totals. It takes about three operations an item, and three barriers. None of them is in a loop,
 * where PoCL 3.1 can miscompile them.
 *
 * SCANNED               the type
 * JOIN(earlier, later)  the operator; by default, both are those of a sum of uints */
#pragma once
#include "spans.h"

#ifndef SCANNED
#define SCANNED uint
#define JOIN(earlier, later) ((earlier) + (later))
#endif

#define SEGMENT (GROUP < 16 ? GROUP : 16)
#define SEGMENTS (GROUP / SEGMENT)

/* An item's elements in a local array. Striped, neighbouring items have neighbouring ones; blocked, each has
 * a run of `each`, which divides 32. Padding keeps the runs out of each other's banks. Both forms are one
 * address for the item plus a constant, or a compiler would hold a register for every step. */
#define padded(at) ((at) + (GROUP < 32 ? 0 : (at) / 32))
#define striped(array, step) (((array) + padded(ITEM))[padded((step)*GROUP)])
#define blocked(array, each, step) (((array) + padded(ITEM * (each)))[step])

/* Each segment ends in its total, which also spreads the segments over the banks. */
typedef struct {
    SCANNED items[SEGMENTS][SEGMENT + 1], before_segment[SEGMENTS], whole;
} group_scan;

/* Gives `start` joined with the values of the items before this one. `shared->whole` then has it joined with
 * them all, until the next call, which needs no barrier before it. */
SIMD_INLINE SCANNED scan_group(SCANNED own, SCANNED start, SCANNED identity, local group_scan *shared)
{
    shared->items[ITEM / SEGMENT][ITEM % SEGMENT] = own;
    group_barrier();
    if (ITEM < SEGMENTS) {
        SCANNED total = identity;
#pragma unroll 4
        for (uint at = 0; at < SEGMENT; at++) {
            const SCANNED next = shared->items[ITEM][at];
            shared->items[ITEM][at] = total;
            total = JOIN(total, next);
        }
        shared->items[ITEM][SEGMENT] = total;
    }
    group_barrier();
    if (ITEM == 0) {
        SCANNED total = start;
#pragma unroll 4
        for (uint segment = 0; segment < SEGMENTS; segment++) {
            shared->before_segment[segment] = total;
            total = JOIN(total, shared->items[segment][SEGMENT]);
        }
        shared->whole = total;
    }
    group_barrier();
    return JOIN(shared->before_segment[ITEM / SEGMENT], shared->items[ITEM / SEGMENT][ITEM % SEGMENT]);
}
