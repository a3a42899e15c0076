/* Keeps the elements for which an expression holds, in their order. INPUTS and EVALUATE are as in map.cl. An
 * element is moved as PAYLOAD_WORDS of PAYLOAD_WORD, so its bits never change. */
#include "group.h"

#define PER_ITEM 8
#define TILE (GROUP * PER_ITEM)

typedef struct {
    PAYLOAD_WORD words[PAYLOAD_WORDS];
} payload;

GROUP_KERNEL void count_kept(global uint *counts, ulong count, ulong span INPUTS)
{
    local group_scan shared;
    const ulong end = span_end(span, count);
    uint kept = 0;
    for (ulong at = span_begin(span) + ITEM; at < end; at += GROUP)
        kept += EVALUATE(at);
    scan_group(kept, 0, 0, &shared);
    if (ITEM == 0)
        counts[SPAN_INDEX] = shared.whole;
}

/* Lists the offsets of a tile's flags that are set, in order, and returns how many there are. */
SIMD_INLINE uint list_kept(local const uchar *flags, local ushort *offsets, local group_scan *shared)
{
    uint own = 0;
#pragma unroll
    for (uint step = 0; step < PER_ITEM; step++)
        own |= flags[ITEM * PER_ITEM + step] << step;
    uint listed = scan_group(popcount(own), 0, 0, shared);
#pragma unroll
    for (uint step = 0; step < PER_ITEM; step++)
        if (own >> step & 1)
            offsets[listed++] = ITEM * PER_ITEM + step;
    group_barrier();
    return shared->whole;
}

/* Span s fills the output from places[s] up to places[s + 1], and never beyond, whatever the expression does.
 */
GROUP_KERNEL void move_kept(global const payload *input, ulong count, ulong span, global payload *output,
                            global const ulong *places INPUTS)
{
    const ulong end = span_end(span, count), full = places[SPAN_INDEX + 1];
    ulong place = places[SPAN_INDEX];
#ifdef ON_CPU
    /* Writing every element and then stepping past the kept ones leaves no branch to mispredict. */
    for (ulong at = span_begin(span); at < end && place < full; at++) {
        output[place] = input[at];
        place += EVALUATE(at);
    }
#else
    local group_scan shared;
    local uchar flags[TILE];
    local ushort offsets[TILE];
    for (ulong first = span_begin(span); first < end; first += TILE) {
#pragma unroll
        for (uint step = 0; step < PER_ITEM; step++) {
            const ulong at = first + step * GROUP + ITEM;
            flags[step * GROUP + ITEM] = at < end && EVALUATE(at);
        }
        group_barrier();
        const uint kept = min((ulong)list_kept(flags, offsets, &shared), full - place);
        for (uint at = ITEM; at < kept; at += GROUP)
            output[place + at] = input[first + offsets[at]];
        place += kept;
    }
#endif
}
