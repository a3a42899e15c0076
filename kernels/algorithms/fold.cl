/* Reductions and scans. Both begin with a total for each span; a scan then walks each span again, starting
 * from the totals before it.
 *
 * ELEMENT, STORAGE        the input's type, and its storage as in spans.h
 * TARGET, TARGET_STORAGE  the same for a scan's output; TARGET_VALUE is its type, or float for half
 * IN_ORDER                whether the operator may not be commutative: 0 or 1 */
#include "operators.h"

#define CLENGINE_UNCHECKED_POINTERS /* the host makes its buffers of `tally` from the same macros */
#define SCANNED tally
#define JOIN join
#include "group.h"

/* Lanes from `end` on get the identity. */
SIMD_INLINE totalv load_totals(global const ELEMENT *input, ulong at, ulong end, TOTAL identity)
{
    if (at + WIDTH <= end)
        return convert_lanes(TOTAL, load_lanes(STORAGE, input + at));
    total_lanes part = {(totalv)identity};
#pragma unroll 1
    for (uint lane = 0; at + lane < end; lane++)
        part.lanes[lane] = (TOTAL)load_one(STORAGE, input + at + lane);
    return part.vector;
}

#ifdef ON_CPU
#include "fold_cpu.h"
#else
#include "fold_gpu.h"
#endif

/* One work-group replaces each span's total by that of the spans before it, and adds the total of all. */
GROUP_KERNEL void scan_totals(global tally *totals, uint spans, TOTAL identity)
{
    local group_scan shared;
    const uint each = (spans + GROUP - 1) / GROUP, begin = ITEM * each, end = min(begin + each, spans);
    const tally nothing = make_tally(identity, 0);
    tally own = nothing;
    for (uint at = begin; at < end; at++)
        own = join(own, totals[at]);
    tally before = scan_group(own, nothing, nothing, &shared);
    for (uint at = begin; at < end; at++) {
        const tally next = totals[at];
        totals[at] = before;
        before = join(before, next);
    }
    if (ITEM == 0)
        totals[spans] = shared.whole;
}

#if !IN_ORDER
/* Whether any lane is the wanted value itself: zeros differ by their signs, and all NaNs are alike. */
SIMD_INLINE bool holds(totalv values, TOTAL wanted)
{
#ifdef TOTAL_BITS
    return simd_any(
        convert_intv(wanted != wanted ? values != values : SIMD(AS_BITS)(values) == AS_BITS(wanted)));
#else
    return simd_any(convert_intv(values == wanted));
#endif
}

/* Lowers each span's entry to the first offset within it at which the value of `totals[whole]` stands. */
GROUP_KERNEL void find_first(global const ELEMENT *input, ulong count, ulong span, TOTAL identity,
                             global const tally *totals, uint whole, global uint *firsts)
{
    const TOTAL wanted = value_of(totals[whole]);
    const ulong end = span_end(span, count);
    ulong at = span_begin(span) + ITEM * WIDTH;
    for (; at < end && !holds(load_totals(input, at, end, identity), wanted); at += GROUP * WIDTH)
        fetch_ahead(input + at, READ_AHEAD);
    while (at < end && !holds((totalv)(TOTAL)load_one(STORAGE, input + at), wanted))
        at++;
    if (at < end)
        atomic_min(firsts + SPAN_INDEX, (uint)(at - span_begin(span)));
}
#endif
