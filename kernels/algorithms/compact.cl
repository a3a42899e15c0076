/* Keeps the elements for which an expression holds, in their order. INPUTS and EVALUATE are as in map.cl. An
 * element is moved as CARGO_WORDS of CARGO_WORD, so its bits never change. */
#include "spans.h"

typedef struct {
    CARGO_WORD words[CARGO_WORDS];
} cargo;

/* Gives each item the sum of `own` over the items before it, and leaves the whole sum in the last of
 * `shared`. */
SIMD_INLINE uint sum_before(uint own, local uint *shared)
{
    uint sum = own;
    group_barrier();
    shared[ITEM] = sum;
    group_barrier();
    for (uint by = 1; by < GROUP; by *= 2) {
        sum += ITEM >= by ? shared[ITEM - by] : 0;
        group_barrier();
        shared[ITEM] = sum;
        group_barrier();
    }
    return sum - own;
}

GROUP_KERNEL void count_kept(global uint *counts, ulong count, ulong span INPUTS)
{
    local uint shared[GROUP];
    const ulong end = span_end(span, count);
    uint kept = 0;
    for (ulong at = span_begin(span) + ITEM; at < end; at += GROUP)
        kept += EVALUATE(at);
    kept += sum_before(kept, shared);
    if (ITEM == GROUP - 1)
        counts[get_group_id(0)] = kept;
}

/* Span s fills the output from places[s] up to places[s + 1], and never beyond, whatever the expression does.
 */
GROUP_KERNEL void move_kept(global const cargo *input, ulong count, ulong span, global cargo *output,
                            global const ulong *places INPUTS)
{
    const ulong end = span_end(span, count), full = places[get_group_id(0) + 1];
    ulong place = places[get_group_id(0)];
#if GROUP == 1
    /* Writing every element and then stepping past the kept ones leaves no branch to mispredict. */
    for (ulong at = span_begin(span); at < end && place < full; at++) {
        output[place] = input[at];
        place += EVALUATE(at);
    }
#else
    local uint shared[GROUP];
    for (ulong tile = span_begin(span); tile < end; tile += GROUP) {
        const ulong at = tile + ITEM;
        const bool kept = at < end && EVALUATE(at);
        const ulong own = place + sum_before(kept, shared);
        if (kept && own < full)
            output[own] = input[at];
        place += shared[GROUP - 1];
    }
#endif
}
