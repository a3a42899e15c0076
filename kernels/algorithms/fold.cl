/* Reductions and scans. Both begin with a total for each span; a scan then walks each span again, starting
 * from the totals before it.
 *
 * ELEMENT, STORAGE        the input's type, and its storage as in spans.h
 * TARGET, TARGET_STORAGE  the same for a scan's output; TARGET_VALUE is its type, or float for half
 * IN_ORDER                whether the operator may not be commutative: 0 or 1 */
#include "operators.h"

/* A core reads memory faster from a few places at once than from one. */
#define STREAMS 4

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

SIMD_INLINE void store_totals(totalv values, global TARGET *output, ulong at, ulong end)
{
    if (at + WIDTH <= end) {
        store_lanes(TARGET_STORAGE, convert_lanes(TARGET_VALUE, values), output + at);
        return;
    }
    const total_lanes part = {values};
#pragma unroll 1
    for (uint lane = 0; at + lane < end; lane++)
        store_one(TARGET_STORAGE, (TARGET_VALUE)part.lanes[lane], output + at + lane);
}

SIMD_INLINE tally join_lanes(tallyv running)
{
    const total_lanes values = {running.value}, errors = {running.error};
    tally total = {values.lanes[0], errors.lanes[0]};
    for (uint lane = 1; lane < WIDTH; lane++)
        total = join(total, (tally){values.lanes[lane], errors.lanes[lane]});
    return total;
}

/* Item 0 gets the group's total. Only neighbours are joined, so the order is kept. */
SIMD_INLINE tally join_items(tally own, local tally *shared)
{
    for (uint apart = 1; apart < GROUP; apart *= 2) {
        if (ITEM % (2 * apart) == apart)
            shared[ITEM] = own;
        group_barrier();
        if (ITEM % (2 * apart) == 0)
            own = join(own, shared[ITEM + apart]);
    }
    return own;
}

SIMD_INLINE tally join_spans(global const tally *totals, uint spans, TOTAL identity)
{
    tally total = {identity, 0};
    for (uint i = 0; i < spans; i++)
        total = join(total, totals[i]);
    return total;
}

/* A compensated sum's terms are multiplied by `scale`, with which the host avoids an overflow. */
SIMD_INLINE tallyv add_terms(tallyv running, totalv terms, float scale)
{
#if COMPENSATED
    terms *= (TOTAL)scale;
#endif
    return extend(running, terms);
}

/* The total of the lanes at every `stride`. */
SIMD_INLINE tally total_run(global const ELEMENT *input, ulong begin, ulong end, uint stride, TOTAL identity,
                            float scale)
{
    tallyv running = {(totalv)identity, 0};
#if GROUP == 1 && !IN_ORDER
    const ulong part = (end - begin) / (STREAMS * WIDTH) * WIDTH;
    for (ulong at = begin; at < begin + part; at += WIDTH) {
#pragma unroll
        for (uint stream = 0; stream < STREAMS; stream++) {
            global const ELEMENT *next = input + at + stream * part;
            fetch_ahead(next, READ_AHEAD / STREAMS);
            running = add_terms(running, convert_lanes(TOTAL, load_lanes(STORAGE, next)), scale);
        }
    }
    begin += STREAMS * part;
#endif
    for (ulong at = begin; at < end; at += stride) {
        fetch_ahead(input + at, READ_AHEAD);
        running = add_terms(running, load_totals(input, at, end, identity), scale);
    }
    return join_lanes(running);
}

GROUP_KERNEL void total_spans(global const ELEMENT *input, ulong count, ulong span, TOTAL identity,
                              float scale, global tally *totals)
{
    local tally shared[GROUP];
#if IN_ORDER
    const ulong begin = span_begin(span) + ITEM * (span / GROUP), end = min(begin + span / GROUP, count);
#else
    const ulong begin = span_begin(span) + ITEM * WIDTH, end = span_end(span, count);
#endif
    const tally total =
        join_items(total_run(input, begin, end, IN_ORDER ? 1 : TILE, identity, scale), shared);
    if (ITEM == 0)
        totals[get_group_id(0)] = total;
}

/* One item leaves the total of all spans in the first. */
kernel void total_all(global tally *totals, uint spans, TOTAL identity)
{
    totals[0] = join_spans(totals, spans, identity);
}

#define LANE_BEFORE(lane) (lane < by ? identity : from.lanes[lane < by ? 0 : lane - by])

SIMD_INLINE totalv shift_lanes(totalv values, const int by, TOTAL identity)
{
    const total_lanes from = {values};
    return (totalv)(SIMD_LANES(LANE_BEFORE));
}

/* For each element of a tile, the total up to it and the total before it; and the whole tile's. */
typedef struct {
    totalv inclusive, exclusive, whole;
} prefixes;

#if GROUP == 1
SIMD_INLINE prefixes scan_tile(totalv values, TOTAL identity, local TOTAL *shared)
{
#pragma unroll
    for (int by = 1; by < WIDTH; by *= 2)
        values = combine_lanes(shift_lanes(values, by, identity), values);
    const total_lanes found = {values};
    return (prefixes){values, shift_lanes(values, 1, identity), (totalv)found.lanes[WIDTH - 1]};
}
#else
SIMD_INLINE prefixes scan_tile(TOTAL value, TOTAL identity, local TOTAL *shared)
{
    shared[ITEM] = value;
    group_barrier();
    for (uint by = 1; by < GROUP; by *= 2) {
        if (ITEM >= by)
            value = combine(shared[ITEM - by], value);
        group_barrier();
        shared[ITEM] = value;
        group_barrier();
    }
    const prefixes found = {value, ITEM > 0 ? shared[ITEM - 1] : identity, shared[GROUP - 1]};
    group_barrier();
    return found;
}
#endif

/* The output may be the input. Meanwhile a CPU fetches an equal run that starts at `next`. */
SIMD_INLINE void scan_run(global const ELEMENT *input, global TARGET *output, ulong begin, ulong end,
                          ulong next, tally before, TOTAL identity, bool exclusive, local TOTAL *shared)
{
    tallyv carry = {(totalv)before.value, (totalv)before.error};
    const ulong part = (end - begin) / STREAMS;
    for (ulong tile = begin; tile < end; tile += TILE) {
        const ulong at = tile + ITEM * WIDTH, step = (tile - begin) / TILE;
        const ulong wanted = next + step % STREAMS * part + step / STREAMS * TILE;
        fetch_ahead(input, wanted * sizeof *input);
        const prefixes found = scan_tile(load_totals(input, at, end, identity), identity, shared);
        store_totals(settle(carry, exclusive ? found.exclusive : found.inclusive), output, at, end);
        carry = extend(carry, found.whole);
    }
}

GROUP_KERNEL void scan_spans(global const ELEMENT *input, ulong count, ulong span, TOTAL identity,
                             global const tally *totals, uint exclusive, global TARGET *output)
{
    local TOTAL shared[GROUP];
    const tally before = join_spans(totals, get_group_id(0), identity);
    const ulong begin = span_begin(span);
    scan_run(input, output, begin, span_end(span, count), begin, before, identity, exclusive, shared);
}

#if GROUP == 1
/* About as long as totalling a span takes. */
#define PATIENCE 20000

/* A span's owner publishes its total before it overwrites anything. So if the owner is slow, we total the
 * span ourselves, and what we read was intact if the total is still unpublished. No thread depends on
 * another's progress, and both totals have the same bits. */
SIMD_INLINE tally total_of(uint other, global const ELEMENT *input, ulong span, TOTAL identity,
                           global const tally *totals, volatile global uint *published)
{
    for (uint tries = 0; tries < PATIENCE && !published[other]; tries++) {
    }
    tally total = {identity, 0};
    if (!published[other])
        total = total_run(input, other * span, (other + 1) * span, WIDTH, identity, 1);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    const bool is_published = atomic_or(published + other, 0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    return is_published ? totals[other] : total;
}

/* A scan that reads memory once, for a CPU, whose cores see each other's writes. Each group claims spans that
 * fit its cache, in order, and scans one straight after totalling it. `marks` is zeroed: it counts the
 * claims, and then has a flag for each span. */
GROUP_KERNEL void scan_in_one_pass(global const ELEMENT *input, ulong count, ulong span, TOTAL identity,
                                   global tally *totals, uint exclusive, global TARGET *output,
                                   volatile global uint *marks)
{
    volatile global uint *published = marks + 1;
    tally before = {identity, 0};
    for (uint own = atomic_inc(marks), joined = 0; own * span < count;) {
        const ulong begin = own * span, end = min(begin + span, count);
        totals[own] = total_run(input, begin, end, WIDTH, identity, 1);
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_xchg(published + own, 1);
        for (; joined < own; joined++)
            before = join(before, total_of(joined, input, span, identity, totals, published));
        own = atomic_inc(marks);
        scan_run(input, output, begin, end, own * span, before, identity, exclusive, 0);
    }
}
#endif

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

/* Lowers each span's entry to the first offset within it at which the wanted value stands. */
GROUP_KERNEL void find_first(global const ELEMENT *input, ulong count, ulong span, TOTAL identity,
                             TOTAL wanted, global uint *firsts)
{
    const ulong end = span_end(span, count);
    ulong at = span_begin(span) + ITEM * WIDTH;
    for (; at < end && !holds(load_totals(input, at, end, identity), wanted); at += TILE)
        fetch_ahead(input + at, READ_AHEAD);
    while (at < end && !holds((totalv)(TOTAL)load_one(STORAGE, input + at), wanted))
        at++;
    if (at < end)
        atomic_min(firsts + get_group_id(0), (uint)(at - span_begin(span)));
}
#endif
