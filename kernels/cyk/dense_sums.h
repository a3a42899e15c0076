/* The dense layout's inner loops for one work-item, where the values are probabilities to add up. */

#define STRIP_DEPTH 16 /* as in strips.lua */

SIMD_INLINE cyk_lanes term_at(global const cyk_value *heads, global const cyk_value *tails, size_t split)
{
    global const cyk_lanes *tail = (global const cyk_lanes *)(tails + split * BLOCK);
    const cyk_lanes term = {heads[split].mantissa * tail->mantissa, heads[split].exponent + tail->exponent};
    return term;
}

SIMD_INLINE floatv scaled(cyk_lanes term, floatv exponent)
{
    return term.mantissa * powers_of_two(term.exponent - exponent);
}

/* The largest exponent comes first, so that each term is scaled once. */
SIMD_INLINE cyk_lanes join_splits(global const cyk_value *heads, global const cyk_value *tails, uint splits)
{
    const cyk_lanes first = term_at(heads, tails, 0);
    cyk_lanes sum = first;
    for (size_t split = splits % 2; split < splits; split += 2)
        sum.exponent = simd_max(
            simd_max(term_at(heads, tails, split).exponent, term_at(heads, tails, split + 1).exponent),
            sum.exponent);
    sum.mantissa = splits % 2 ? scaled(first, sum.exponent) : 0.0f;
    for (size_t split = splits % 2; split < splits; split += 2)
        sum.mantissa += scaled(term_at(heads, tails, split), sum.exponent) +
                        scaled(term_at(heads, tails, split + 1), sum.exponent);
    return times_lanes(sum, broadcast(unit()));
}

/* A lane adds up a strip, with the largest exponent first. */
SIMD_INLINE void follow_strips(const cyk_chart *chart, cyk_draft draft, uint first, uint end)
{
    for (uint strip = first; strip < end; strip += WIDTH) {
        cyk_lanes sum = broadcast(nothing());
        cyk_lanes terms[STRIP_DEPTH];
        uint count = 0;
        for (uint at = strip_top(chart, strip), stop = strip_stop(chart, strip); at < stop;
             at += BLOCK, ++count) {
            const cyk_lanes source = gather_lanes(draft.value, chart->grammar.strip_source + at);
            const cyk_lanes weight = load_lanes(chart->weight + chart->plan.edges + at);
            terms[count].mantissa = source.mantissa * weight.mantissa;
            terms[count].exponent = source.exponent + weight.exponent;
            sum.exponent = simd_max(terms[count].exponent, sum.exponent);
        }
        for (uint i = 0; i < count; ++i)
            sum.mantissa += scaled(terms[i], sum.exponent);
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
