/* The dense layout's inner loops for one work-item, where the values are probabilities to add up. */

#define STRIP_DEPTH 16 /* as in strips.lua */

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

/* A lane adds up a strip, with the largest exponent first. */
SIMD_INLINE void follow_strips(const cyk_chart *chart, cyk_draft draft, uint first, uint end)
{
    for (uint strip = first; strip < end; strip += WIDTH) {
        cyk_lanes sum = broadcast(nothing());
        cyk_lanes terms[STRIP_DEPTH];
        uint count = 0;
        for (uint at = strip_top(chart, strip), stop = strip_stop(chart, strip); at < stop; at += BLOCK, ++count) {
            const cyk_lanes source = gather_lanes(draft.value, chart->grammar.strip_source + at);
            const cyk_lanes weight = load_lanes(chart->weight + chart->plan.edges + at);
            terms[count].mantissa = source.mantissa * weight.mantissa;
            terms[count].exponent = source.exponent + weight.exponent;
            sum.exponent = simd_max(terms[count].exponent, sum.exponent);
        }
        for (uint i = 0; i < count; ++i)
            sum.mantissa += terms[i].mantissa * powers_of_two(terms[i].exponent - sum.exponent);
        store_lanes(draft.strips + strip, times_lanes(sum, broadcast(unit())));
    }
    for (uint strip = first; strip < end; ++strip)
        merge(draft.value + chart->grammar.strip_target[strip], draft.strips[strip]);
}

SIMD_INLINE void follow_narrow_edge(const cyk_chart *chart, cyk_draft draft, uint edge, cyk_value pair)
{
    const cyk_value weight = chart->weight[edge];
    const cyk_value term = {pair.mantissa * weight.mantissa, pair.exponent + weight.exponent};
    merge(draft.value + chart->grammar.target[edge], term);
}
