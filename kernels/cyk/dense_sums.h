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

/* A lane adds up a strip, whose edges have one target. */
SIMD_INLINE void search_strips(const cyk_chart *chart, cyk_draft draft)
{
    const uint strips = chart->plan.strips;
    for (uint strip = 0; strip < strips; strip += WIDTH) {
        cyk_lanes sum = broadcast(nothing());
        for (uint at = chart->grammar.places[strip / BLOCK] + strip % BLOCK;
             at < chart->grammar.places[strip / BLOCK + 1]; at += BLOCK)
            sum = plus_lanes(sum, times_lanes(gather_lanes(draft.value, chart->grammar.strip_source + at),
                                              load_lanes(chart->weight + chart->plan.edges + at)));
        store_lanes(draft.strips + strip, sum);
    }
}

SIMD_INLINE void offer_strips(const cyk_chart *chart, cyk_draft draft)
{
    for (uint strip = 0; strip < chart->plan.strips; ++strip)
        if (is_derived(draft.strips[strip]))
            offer_by_edge(chart, draft,
                          chart->grammar.strip_edge[chart->grammar.places[strip / BLOCK] + strip % BLOCK],
                          draft.strips[strip]);
}

SIMD_INLINE void offer_narrow_edge(const cyk_chart *chart, cyk_draft draft, uint edge)
{
    const cyk_value pair = draft.value[chart->grammar.source[edge]];
    if (is_derived(pair))
        offer_by_edge(chart, draft, edge, times(pair, chart->weight[edge]));
}
