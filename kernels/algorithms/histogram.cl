/* Counts elements in bins. `starts` has each bin's least value and `top` is the last bin's greatest, all in
 * the elements' own type. Comparisons with them decide, so that rounding never moves an element to another
 * bin.
 *
 * ELEMENT, STORAGE  the input's type, and its storage as in spans.h
 * VALUE             the same type, or float for half
 * DISTANCE          a type that holds the difference of two values */
#include "spans.h"

#define LOCAL_BINS 4096

SIMD_INLINE uint search(VALUE value, global const VALUE *starts, uint bins)
{
    uint bin = 0;
    for (uint left = bins; left > 1; left -= left / 2)
        bin += starts[bin + left / 2] <= value ? left / 2 : 0;
    return bin;
}

/* Equal bins are found at the first guess, but for a value next to an edge. `starts` ends with a spare. */
SIMD_INLINE uint bin_of(VALUE value, global const VALUE *starts, VALUE least, uint bins, float scale,
                        float bias)
{
    const float estimate = (float)((DISTANCE)value - (DISTANCE)least) * scale + bias, last = bins - 1;
    const uint guess = (int)(estimate < last ? estimate : last);
    const bool right = (starts[guess] <= value) & ((value < starts[guess + 1]) | (guess == bins - 1));
    return right ? guess : search(value, starts, bins);
}

/* `rows` is zeroed, and has a row of bins for each span. `scale` and `bias` are not negative. */
GROUP_KERNEL void count_bins(global const ELEMENT *input, ulong count, ulong span, global const VALUE *starts,
                             uint bins, VALUE top, float scale, float bias, global uint *rows)
{
    local uint own[LOCAL_BINS];
    global uint *row = rows + get_group_id(0) * bins;
    const uint local_bins = GROUP > 1 && bins <= LOCAL_BINS ? bins : 0;
    for (uint bin = ITEM; bin < local_bins; bin += GROUP)
        own[bin] = 0;
    group_barrier();
    const VALUE least = starts[0];
    const ulong end = span_end(span, count);
    for (ulong at = span_begin(span) + ITEM; at < end; at += GROUP) {
        const VALUE value = load_one(STORAGE, input + at);
        if (value >= least && value <= top) {
            const uint bin = bin_of(value, starts, least, bins, scale, bias);
            if (local_bins)
                count_one(own + bin);
            else
                count_one(row + bin);
        }
    }
    group_barrier();
    for (uint bin = ITEM; bin < local_bins; bin += GROUP)
        row[bin] = own[bin];
}

kernel void add_rows(global const uint *rows, uint spans, uint bins, global long *counts, uint first_bin)
{
    const size_t bin = get_global_id(0);
    if (bin >= bins)
        return;
    long sum = 0;
    for (size_t row = 0; row < spans; row++)
        sum += rows[row * bins + bin];
    counts[first_bin + bin] = sum;
}
