/* A CPU's reductions and scans, for fold.cl. */
#pragma once

/* A core reads memory faster from a few places at once than from one. */
#define STREAMS 4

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
    tally total = make_tally(values.lanes[0], errors.lanes[0]);
    for (uint lane = 1; lane < WIDTH; lane++)
        total = join(total, make_tally(values.lanes[lane], errors.lanes[lane]));
    return total;
}

SIMD_INLINE tally total_run(global const ELEMENT *input, ulong begin, ulong end, TOTAL identity, float scale)
{
    tallyv running = {(totalv)identity, 0};
#if !IN_ORDER
    const ulong part = (end - begin) / (STREAMS * WIDTH) * WIDTH;
    for (ulong at = begin; at < begin + part; at += WIDTH) {
#pragma unroll
        for (uint stream = 0; stream < STREAMS; stream++) {
            global const ELEMENT *next = input + at + stream * part;
            fetch_ahead(next, READ_AHEAD / STREAMS);
            running = extend(running, scaled(convert_lanes(TOTAL, load_lanes(STORAGE, next)), scale));
        }
    }
    begin += STREAMS * part;
#endif
    for (ulong at = begin; at < end; at += WIDTH) {
        fetch_ahead(input + at, READ_AHEAD);
        running = extend(running, scaled(load_totals(input, at, end, identity), scale));
    }
    return join_lanes(running);
}

GROUP_KERNEL void total_spans(global const ELEMENT *input, ulong count, ulong span, TOTAL identity,
                              float scale, global tally *totals)
{
    totals[SPAN_INDEX] = total_run(input, span_begin(span), span_end(span, count), identity, scale);
}

#define LANE_BEFORE(lane) (lane < by ? identity : from.lanes[lane < by ? 0 : lane - by])

SIMD_INLINE totalv shift_lanes(totalv values, const int by, TOTAL identity)
{
    const total_lanes from = {values};
    return (totalv)(SIMD_LANES(LANE_BEFORE));
}

/* For each element of a vector, the total up to it and the total before it; and the whole vector's. */
typedef struct {
    totalv inclusive, exclusive, whole;
} prefixes;

SIMD_INLINE prefixes scan_lanes(totalv values, TOTAL identity)
{
#pragma unroll
    for (int by = 1; by < WIDTH; by *= 2)
        values = combine_lanes(shift_lanes(values, by, identity), values);
    const total_lanes found = {values};
    return (prefixes){values, shift_lanes(values, 1, identity), (totalv)found.lanes[WIDTH - 1]};
}

/* The output may be the input. Meanwhile a CPU fetches an equal run that starts at `next`. */
SIMD_INLINE void scan_run(global const ELEMENT *input, global TARGET *output, ulong begin, ulong end,
                          ulong next, tally before, TOTAL identity, bool exclusive)
{
    tallyv carry = {(totalv)value_of(before), (totalv)error_of(before)};
    const ulong part = (end - begin) / STREAMS;
    for (ulong at = begin; at < end; at += WIDTH) {
        const ulong step = (at - begin) / WIDTH;
        const ulong wanted = next + step % STREAMS * part + step / STREAMS * WIDTH;
        fetch_ahead(input, wanted * sizeof *input);
        const prefixes found = scan_lanes(load_totals(input, at, end, identity), identity);
        store_totals(settle(carry.value, carry.error, exclusive ? found.exclusive : found.inclusive), output,
                     at, end);
        carry = extend(carry, found.whole);
    }
}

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
    tally total = make_tally(identity, 0);
    if (!published[other])
        total = total_run(input, other * span, (other + 1) * span, identity, 1);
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
    tally before = make_tally(identity, 0);
    for (uint own = atomic_inc(marks), joined = 0; own * span < count;) {
        const ulong begin = own * span, end = min(begin + span, count);
        totals[own] = total_run(input, begin, end, identity, 1);
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_xchg(published + own, 1);
        for (; joined < own; joined++)
            before = join(before, total_of(joined, input, span, identity, totals, published));
        own = atomic_inc(marks);
        scan_run(input, output, begin, end, own * span, before, identity, exclusive);
    }
}
