/* The dense layout's inner loops for one work-item, where the values are probabilities to add up. */

/* The largest exponent comes first, so that each term is scaled once. */
SIMD_INLINE cyk_lanes join_splits(global const cyk_value *heads, global const cyk_value *tails, uint splits)
{
    cyk_lanes sum = broadcast(nothing());
    for (size_t split = 0; split < splits; ++split) {
        global const cyk_lanes *tail = (global const cyk_lanes *)(tails + split * BLOCK);
        sum.exponent = simd_max(heads[split].exponent + tail->exponent, sum.exponent);
    }
    for (size_t split = 0; split < splits; ++split) {
        global const cyk_lanes *tail = (global const cyk_lanes *)(tails + split * BLOCK);
        sum.mantissa += heads[split].mantissa * tail->mantissa *
                        powers_of_two(heads[split].exponent + tail->exponent - sum.exponent);
    }
    return times_lanes(sum, broadcast(unit()));
}

/* A lane adds up a strip. */
SIMD_INLINE void follow_strips(const cyk_chart *chart, cyk_draft draft, uint first, uint end)
{
    for (uint strip = first; strip < end; strip += WIDTH) {
        cyk_lanes sum = broadcast(nothing());
        for (uint at = strip_top(chart, strip), stop = strip_stop(chart, strip); at < stop; at += BLOCK)
            sum = plus_lanes(sum, times_lanes(gather_lanes(draft.value, chart->grammar.strip_source + at),
                                              load_lanes(chart->weight + chart->plan.edges + at)));
        store_lanes(draft.strips + strip, sum);
    }
    for (uint strip = first; strip < end; ++strip)
        merge(draft.value + chart->grammar.strip_target[strip], draft.strips[strip]);
}

SIMD_INLINE void follow_narrow_edge(const cyk_chart *chart, cyk_draft draft, uint edge, cyk_value pair)
{
    merge(draft.value + chart->grammar.target[edge], times(pair, chart->weight[edge]));
}
