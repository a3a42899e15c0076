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

SIMD_INLINE void improve(const cyk_chart *chart, cyk_draft draft, uint symbol, cyk_value cost, uint edge)
{
    global uint *known_edge = draft.edge + (symbol - chart->plan.first_symbol);
    const cyk_value known = draft.value[symbol];
    *known_edge ^= (*known_edge ^ edge) & -(uint)(cost < known);
    draft.value[symbol] = plus(known, cost);
}

/* A lane finds the cheapest of a strip. The draft gets all the strips' costs, and then their depths. */
SIMD_INLINE void follow_strips(const cyk_chart *chart, cyk_draft draft, uint first, uint end)
{
    const uint strips = chart->plan.strips;
    for (uint strip = first; strip < end; strip += WIDTH) {
        cyk_lanes least = NO_DERIVATION, best_depth = 0, depth = 0;
        for (uint at = strip_top(chart, strip), stop = strip_stop(chart, strip); at < stop; at += BLOCK) {
            const cyk_lanes cost = gather_lanes(draft.value, chart->grammar.strip_source + at) +
                                   simd_load(chart->weight + chart->plan.edges + at);
            best_depth = cost < least ? depth : best_depth;
            least = cheaper(cost, least);
            depth += 1;
        }
        store_lanes(draft.strips + strip, least);
        store_lanes(draft.strips + strips + strip, best_depth);
    }
    for (uint strip = first; strip < end; ++strip) {
        if (!is_derived(draft.strips[strip]))
            continue;
        const uint at = strip_top(chart, strip) + (int)draft.strips[strips + strip] * BLOCK;
        improve(chart, draft, chart->grammar.strip_target[strip], draft.strips[strip],
                chart->grammar.strip_edge[at]);
    }
}

SIMD_INLINE void follow_narrow_edge(const cyk_chart *chart, cyk_draft draft, uint edge, cyk_value pair)
{
    improve(chart, draft, chart->grammar.target[edge], pair + chart->weight[edge], edge);
}
