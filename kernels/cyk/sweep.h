/* A draft that one work-item closes: it sweeps the nodes in order, and follows the edges from each. */

typedef struct {
    global ulong *is_used;
    global ulong *live;    /* a bit for each node; only these have a value */
    global ulong *pending; /* nodes whose edges have yet to be followed */
    global cyk_value *value;
    global uint *edge; /* by symbol, from the first */
    global cyk_value *strips;
} cyk_draft;

SIMD_INLINE uint set_words(const cyk_chart *chart)
{
    return (chart->plan.nodes + 63) / 64;
}

SIMD_INLINE cyk_draft draft_number(const cyk_chart *chart, size_t number)
{
    global uchar *base = draft_memory(chart, number);
    const cyk_draft draft = {
        (global ulong *)base,
        (global ulong *)base + 1,
        (global ulong *)base + 1 + set_words(chart),
        (global cyk_value *)(base + chart->plan.draft_values),
        (global uint *)(base + chart->plan.draft_edges),
        (global cyk_value *)(base + chart->plan.draft_strips),
    };
    return draft;
}

SIMD_INLINE bool is_in(global const ulong *set, uint node)
{
    return set[node / 64] >> node % 64 & 1;
}

/* Of a finished draft. */
SIMD_INLINE bool is_live(cyk_draft draft, uint node)
{
    return DENSE ? is_derived(draft.value[node]) : is_in(draft.live, node);
}

SIMD_INLINE void add_to(global ulong *set, uint node)
{
    set[node / 64] |= 1UL << node % 64;
}

SIMD_INLINE uint lowest_bit(ulong bits)
{
    return 63 - (uint)clz(bits & -bits);
}

SIMD_INLINE void clear_draft(const cyk_chart *chart, cyk_draft draft)
{
    for (uint word = 0; word < 1 + 2 * set_words(chart); ++word)
        draft.is_used[word] = 0;
}

/* Adds a derivation of a node, and tells whether the node's edges must now be followed. */
SIMD_INLINE bool offer(cyk_draft draft, uint node, cyk_value value)
{
    if (!is_in(draft.live, node)) {
        *draft.is_used = 1;
        add_to(draft.live, node);
        draft.value[node] = value;
    } else if (!merge(draft.value + node, value)) {
        return false;
    }
    add_to(draft.pending, node);
    return true;
}

SIMD_INLINE bool offer_by_edge(const cyk_chart *chart, cyk_draft draft, uint edge, cyk_value value)
{
    const uint symbol = chart->grammar.target[edge];
    const bool is_news = offer(draft, symbol, value);
    if (MINIMISING && is_news)
        draft.edge[symbol - chart->plan.first_symbol] = edge;
    return is_news;
}

/* Follows the edges of a node or word. Tells whether that changed a node that is not later. */
SIMD_INLINE bool follow_edges(const cyk_chart *chart, cyk_draft draft, uint source, cyk_value value)
{
    bool went_back = false;
    const uint end = chart->grammar.edges_from[source + 1];
    for (uint edge = chart->grammar.edges_from[source]; edge < end; ++edge)
        if (offer_by_edge(chart, draft, edge, times(value, chart->weight[edge])))
            went_back |= chart->grammar.target[edge] <= source;
    return went_back;
}

/* Sweeps the pending nodes in order. Only a cycle calls for a second sweep. */
SIMD_INLINE void close_draft(const cyk_chart *chart, cyk_draft draft, uint first_node)
{
    for (bool again = *draft.is_used; again;) {
        again = false;
        for (uint word = first_node / 64; word < set_words(chart); ++word) {
            for (ulong ahead = ~0UL, bits; (bits = draft.pending[word] & ahead) != 0;) {
                const uint bit = lowest_bit(bits), node = word * 64 + bit;
                draft.pending[word] ^= 1UL << bit;
                ahead = ~1UL << bit;
                again |= follow_edges(chart, draft, node, draft.value[node]);
            }
        }
    }
}

SIMD_INLINE void keep_symbols(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
    const uint first_word = chart->plan.first_symbol / 64, end_word = *draft.is_used ? set_words(chart) : 0;
    uint count = 0;
    for (uint word = first_word; word < end_word; ++word)
        count += (uint)popcount(draft.live[word]);
    const uint2 cell = allot_entries(chart, start, end, count);
    if (cell.y == 0)
        return;

    for (uint word = first_word, at = cell.x; word < end_word; ++word) {
        for (ulong bits = draft.live[word]; bits; bits &= bits - 1) {
            global cyk_entry *entry = entries_of(chart) + at++;
            const uint symbol = word * 64 + lowest_bit(bits);
            entry->value = draft.value[symbol];
            entry->symbol = symbol;
            entry->edge = MINIMISING ? draft.edge[symbol - chart->plan.first_symbol] : 0;
        }
    }
}
