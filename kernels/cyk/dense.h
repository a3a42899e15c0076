/* The dense layout, for least costs under a grammar with few symbols and many rules, such as a treebank's.
 * Lanes run over pairs. A block of BLOCK pairs has one head, whose cost is broadcast, and every finished cell
 * leaves its tails' costs in the order of the pairs. So the loop over splits reads two plain streams. Blocks
 * are padded with a tail that derives nothing. */

/* Only the next longer span reads a draft, so two take turns. */
SIMD_INLINE cyk_draft draft_at(const cyk_chart *chart, uint start, uint end)
{
    return draft_number(chart, (chart->by_rows ? 2 * start : 0) + (end - start) % 2);
}

/* A symbol's costs over the spans from `start`, shortest first. */
SIMD_INLINE global cyk_value *head_costs(const cyk_chart *chart, uint symbol, uint start)
{
    return (global cyk_value *)(chart->memory + chart->plan.heads) +
           (symbol - chart->plan.first_symbol) * chart->plan.head_stride +
           cell_index(chart, start, start + 1);
}

/* The costs of a pair's tail over the spans up to `end`: by start, BLOCK apart. Where a sentence is filled
 * end by end, each end takes the place of the last, which keeps them in the cache. */
SIMD_INLINE global cyk_value *tail_costs(const cyk_chart *chart, uint pair, uint end)
{
    return (global cyk_value *)(chart->memory + chart->plan.tails) +
           (chart->by_rows ? triangle(end - 1) * chart->plan.wide_pairs : 0) +
           (size_t)(pair - pair % BLOCK) * end + pair % BLOCK;
}

/* Every vector here is aligned, and a draft's values are padded to a whole one. */
SIMD_INLINE global costv *lanes(global cyk_value *first)
{
    return (global costv *)first;
}

SIMD_INLINE costv gather_costs(global const cyk_value *costs, global const uint *nodes)
{
#if DOUBLE_COSTS
#define COST_OF(lane) costs[nodes[lane]]
    return (costv)(SIMD_LANES(COST_OF));
#else
    return simd_gather_float(costs, simd_load(nodes));
#endif
}

/* The pairs whose head is the i-th symbol of a cell, if that symbol never covers more than one token. */
SIMD_INLINE uint2 narrow_pairs(const cyk_chart *chart, uint2 cell, uint i)
{
    const uint2 pairs = pairs_headed_by(chart, entries_of(chart)[cell.x + i].symbol);
    return pairs.x < chart->plan.wide_pairs ? (uint2)0 : pairs;
}

/* A narrow head has one split, and few such heads fit any one token. */
SIMD_INLINE void join_narrow_pairs(const cyk_chart *chart, cyk_draft draft, uint2 first_token, cyk_draft rest)
{
    for (uint i = 0; i < first_token.y; ++i) {
        const uint2 pairs = narrow_pairs(chart, first_token, i);
        const cyk_value head = entries_of(chart)[first_token.x + i].value;
        for (uint pair = pairs.x + local_id() * WIDTH; pair < pairs.y; pair += WORK_GROUP * WIDTH)
            *lanes(draft.value + pair) = head + gather_costs(rest.value, chart->grammar.tail + pair);
    }
}

#if WORK_GROUP == 1

SIMD_INLINE costv cheaper(costv a, costv b)
{
    return a < b ? a : b;
}

SIMD_INLINE costv cheapest_split(global const cyk_value *heads, global const cyk_value *tails, uint splits)
{
    costv even = NO_DERIVATION, odd = NO_DERIVATION;
    size_t split = 0;
    for (; split + 1 < splits; split += 2) {
        even = cheaper(even, heads[split] + simd_load(tails + split * BLOCK));
        odd = cheaper(odd, heads[split + 1] + simd_load(tails + (split + 1) * BLOCK));
    }
    if (split < splits)
        even = cheaper(even, heads[split] + simd_load(tails + split * BLOCK));
    return cheaper(even, odd);
}

SIMD_INLINE void join_wide_pairs(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
    for (uint pair = 0; pair < chart->plan.wide_pairs; pair += WIDTH)
        *lanes(draft.value + pair) =
            cheapest_split(head_costs(chart, chart->grammar.head[pair], start),
                           tail_costs(chart, pair, end) + (start + 1) * BLOCK, end - start - 1);
}

/* The edges from wide heads' pairs are cut into strips with one target each, and a lane finds the cheapest of
 * a strip. The draft gets all the strips' costs, and then their places. */
SIMD_INLINE void search_strips(const cyk_chart *chart, cyk_draft draft)
{
    const uint strips = chart->plan.strips;
    for (uint strip = 0; strip < strips; strip += WIDTH) {
        costv least = NO_DERIVATION, place = 0;
        for (uint depth = 0, at = strip; depth < chart->plan.strip_depth; ++depth, at += strips) {
            const costv cost = gather_costs(draft.value, chart->grammar.strip_source + at) +
                               simd_load(chart->weight + chart->plan.edges + at);
            place = cost < least ? (costv)depth : place;
            least = cheaper(cost, least);
        }
        *lanes(draft.strips + strip) = least;
        *lanes(draft.strips + strips + strip) = place;
    }
}

SIMD_INLINE void offer_strips(const cyk_chart *chart, cyk_draft draft)
{
    const uint strips = chart->plan.strips;
    for (uint strip = 0; strip < strips; ++strip) {
        const cyk_value cost = draft.strips[strip];
        if (cost < NO_DERIVATION) {
            const uint place = (uint)draft.strips[strips + strip];
            offer_by_edge(chart, draft, chart->grammar.strip_edge[place * strips + strip], cost);
        }
    }
}

SIMD_INLINE void offer_narrow_pairs(const cyk_chart *chart, cyk_draft draft, uint2 first_token)
{
    for (uint i = 0; i < first_token.y; ++i) {
        const uint2 pairs = narrow_pairs(chart, first_token, i);
        const uint end = chart->grammar.edges_from[pairs.y];
        for (uint edge = chart->grammar.edges_from[pairs.x]; edge < end; ++edge) {
            const cyk_value cost = draft.value[chart->grammar.source[edge]] + chart->weight[edge];
            if (cost < draft.value[chart->grammar.target[edge]])
                offer_by_edge(chart, draft, edge, cost);
        }
    }
}

/* Starts a draft with all that shorter spans give. Returns the first node that may be pending. */
SIMD_INLINE uint combine_spans(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
    const uint2 first_token = end - start > 1 ? *cell_at(chart, start, start + 1) : (uint2)0;
    const uint nodes = chart->plan.nodes;
    for (uint node = chart->plan.wide_pairs; node < nodes; node += WIDTH)
        *lanes(draft.value + node) = NO_DERIVATION;
    join_wide_pairs(chart, draft, start, end);
    join_narrow_pairs(chart, draft, first_token, draft_at(chart, start + 1, end));
    search_strips(chart, draft);
    clear_draft(chart, draft);
    offer_strips(chart, draft);
    offer_narrow_pairs(chart, draft, first_token);
    return chart->plan.first_symbol;
}

#else

/* Joins the narrow pairs. Any wide one may derive the span. */
SIMD_INLINE bool prepare_pairs(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
    if (end - start > 1)
        join_narrow_pairs(chart, draft, *cell_at(chart, start, start + 1), draft_at(chart, start + 1, end));
    return true;
}

/* A wide pair's value from every step-th split, after the first `skipped`. */
SIMD_INLINE cyk_value join_pair(const cyk_chart *chart, uint pair, uint start, uint end, uint skipped,
                                uint step)
{
    global const cyk_value *heads = head_costs(chart, chart->grammar.head[pair], start);
    global const cyk_value *tails = tail_costs(chart, pair, end) + (start + 1) * BLOCK;
    cyk_value least = NO_DERIVATION;
    for (uint split = skipped; split < end - start - 1; split += step)
        least = plus(least, heads[split] + tails[split * BLOCK]);
    return least;
}

#endif

/* Lays out a finished cell as longer spans will read it. */
SIMD_INLINE void share_cell(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
    for (uint symbol = chart->plan.first_symbol + local_id(); symbol < chart->plan.nodes;
         symbol += WORK_GROUP)
        head_costs(chart, symbol, start)[end - start - 1] = draft.value[symbol];
    for (uint pair = local_id() * WIDTH; pair < chart->plan.wide_pairs; pair += WORK_GROUP * WIDTH)
        *lanes(tail_costs(chart, pair, end) + start * BLOCK) =
            gather_costs(draft.value, chart->grammar.tail + pair);
}
