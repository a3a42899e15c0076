/* A GPU's reductions and scans, for fold.cl. A scan is reduce-then-scan: total_spans, scan_totals, and then
 * scan_spans. So no work-group waits for another, and the order of the operations is fixed.
 *
 * Neighbouring items move neighbouring elements between memory and a tile in local memory, where each item
 * works through a run of consecutive ones. */
#pragma once

#define PER_ITEM 8
#define TILE (GROUP * PER_ITEM)

/* Beyond its `size` elements, the tile gets the identity. */
SIMD_INLINE void load_tile(global const ELEMENT *input, uint size, TOTAL identity, local TOTAL *tile)
{
    const int left = size - ITEM;
#pragma unroll
    for (int step = 0; step < PER_ITEM; step++)
        striped(tile, step) =
            step * GROUP < left ? (TOTAL)load_one(STORAGE, input + ITEM + step * GROUP) : identity;
    group_barrier();
}

/* Gives the total before this item's run, and moves `carry` past the tile. */
SIMD_INLINE tally scan_runs(local const TOTAL *tile, tally *carry, TOTAL identity, local group_scan *shared)
{
    const tally nothing = make_tally(identity, 0);
    tally own = nothing;
#pragma unroll
    for (uint step = 0; step < PER_ITEM; step++)
        own = append(own, blocked(tile, PER_ITEM, step));
    const tally before = scan_group(own, *carry, nothing, shared);
    *carry = shared->whole;
    return before;
}

GROUP_KERNEL void total_spans(global const ELEMENT *input, ulong count, ulong span, TOTAL identity,
                              float scale, global tally *totals)
{
    local group_scan shared;
    const uint size = span_size(span, count);
    const tally nothing = make_tally(identity, 0);
    tally total = nothing;
    input += span_begin(span);
#if IN_ORDER
    local TOTAL tile[padded(TILE)];
    for (uint first = 0; first < size; first += TILE) {
        load_tile(input + first, size - first, identity, tile);
        scan_runs(tile, &total, identity, &shared);
    }
#else
#pragma unroll 4
    for (uint quad = ITEM; quad < size / 4; quad += GROUP) {
        const QUAD(TOTAL) terms =
            QUAD(SIMD_JOIN(convert_, TOTAL))(load_quad(STORAGE, ELEMENT, input + 4 * quad));
        total = append(total, scaled(terms.s0, scale));
        total = append(total, scaled(terms.s1, scale));
        total = append(total, scaled(terms.s2, scale));
        total = append(total, scaled(terms.s3, scale));
    }
    for (uint at = size / 4 * 4 + ITEM; at < size; at += GROUP)
        total = append(total, scaled((TOTAL)load_one(STORAGE, input + at), scale));
    scan_group(total, nothing, nothing, &shared);
#endif
    if (ITEM == 0)
        totals[SPAN_INDEX] = shared.whole;
}

/* The output may be the input. The first span needs no `totals`. */
GROUP_KERNEL void scan_spans(global const ELEMENT *input, ulong count, ulong span, TOTAL identity,
                             global const tally *totals, uint exclusive, global TARGET *output)
{
    local group_scan shared;
    local TOTAL tile[padded(TILE)];
    const uint size = span_size(span, count);
    tally carry = make_tally(identity, 0);
    if (SPAN_INDEX > 0)
        carry = totals[SPAN_INDEX];
    input += span_begin(span);
    output += span_begin(span);
    for (uint first = 0; first < size; first += TILE) {
        load_tile(input + first, size - first, identity, tile);
        tally running = scan_runs(tile, &carry, identity, &shared);
#pragma unroll
        for (uint step = 0; step < PER_ITEM; step++) {
            local TOTAL *slot = &blocked(tile, PER_ITEM, step);
            const TOTAL element = *slot;
            *slot = settle(value_of(running), error_of(running), exclusive ? identity : element);
            running = append(running, element);
        }
        group_barrier();
        /* An item reads the slots that it fills next, so no barrier follows. */
        const int left = size - first - ITEM;
#pragma unroll
        for (int step = 0; step < PER_ITEM; step++)
            if (step * GROUP < left)
                store_one(TARGET_STORAGE, (TARGET_VALUE)striped(tile, step),
                          output + first + ITEM + step * GROUP);
    }
}
