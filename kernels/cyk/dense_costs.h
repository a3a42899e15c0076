/* The dense layout's inner loops for one work-item, where the values are least costs. */

SIMD_INLINE cyk_lanes cheaper(cyk_lanes a, cyk_lanes b)
{
    return a < b ? a : b;
}

SIMD_INLINE cyk_lanes join_splits(global const cyk_value *heads, global const cyk_value *tails, uint splits)
{
    cyk_lanes even = NO_DERIVATION, odd = NO_DERIVATION;
    size_t split = 0;
    for (; split + 1 < splits; split += 2) {
        even = cheaper(even, heads[split] + simd_load(tails + split * BLOCK));
        odd = cheaper(odd, heads[split + 1] + simd_load(tails + (split + 1) * BLOCK));
    }
    if (split < splits)
        even = cheaper(even, heads[split] + simd_load(tails + split * BLOCK));
    return cheaper(even, odd);
}

/* The edges from wide heads' pairs are cut into strips with one target each, and a lane finds the cheapest of
 * a strip. The draft gets all the strips' costs, and then their depths. */
SIMD_INLINE void search_strips(const cyk_chart *chart, cyk_draft draft)
{
    const uint strips = chart->plan.strips;
    for (uint strip = 0; strip < strips; strip += WIDTH) {
        cyk_lanes least = NO_DERIVATION, best_depth = 0;
        for (uint depth = 0, at = chart->grammar.places[strip / BLOCK] + strip % BLOCK;
             at < chart->grammar.places[strip / BLOCK + 1]; ++depth, at += BLOCK) {
            const cyk_lanes cost = gather_lanes(draft.value, chart->grammar.strip_source + at) +
                                   simd_load(chart->weight + chart->plan.edges + at);
            best_depth = cost < least ? (cyk_lanes)depth : best_depth;
            least = cheaper(cost, least);
        }
        store_lanes(draft.strips + strip, least);
        store_lanes(draft.strips + strips + strip, best_depth);
    }
}

SIMD_INLINE void offer_strips(const cyk_chart *chart, cyk_draft draft)
{
    const uint strips = chart->plan.strips;
    for (uint strip = 0; strip < strips; ++strip) {
        const cyk_value cost = draft.strips[strip];
        if (cost < NO_DERIVATION) {
            const uint depth = (uint)draft.strips[strips + strip];
            const uint at = chart->grammar.places[strip / BLOCK] + depth * BLOCK + strip % BLOCK;
            offer_by_edge(chart, draft, chart->grammar.strip_edge[at], cost);
        }
    }
}

SIMD_INLINE void offer_narrow_edge(const cyk_chart *chart, cyk_draft draft, uint edge)
{
    const cyk_value cost = draft.value[chart->grammar.source[edge]] + chart->weight[edge];
    if (cost < draft.value[chart->grammar.target[edge]])
        offer_by_edge(chart, draft, edge, cost);
}
