/* A draft that a work-group closes. Each symbol has one work-item, which pulls in the values along its edges,
 * so that nothing is added atomically. Symbols go level by level, each after its sources, and only those that
 * a source has flagged look at their edges.
 *
 * No node has more than plan.strip_depth inputs: the host puts relays between, which are nodes after the
 * symbols. The edges that lead back on a cycle go through relays in the last levels, and so arrive in the
 * next sweep. Every symbol thus meets its derivations in the order of sweep.h, and keeps the same of two that
 * tie. lua/workloads/clengine/cyk/levels.lua has the layout. */

/* Flags are bytes, so that work-items can set them side by side. Several may store a 1 in the same. */
typedef struct {
    global uchar *pending; /* by symbol, from the first */
    global uchar *live;    /* by node, unless DENSE; only these have a value */
    global cyk_value *value;
    global uint *edge; /* by symbol, from the first */
} cyk_draft;

typedef struct {
    cyk_value values[WORK_GROUP];
    uint counts[WORK_GROUP];
    uint2 cell;
    uint sweeps; /* how many are needed, as far as is known; 0 for an empty cell */
} cyk_scratch;

SIMD_INLINE uint nodes_and_relays(const cyk_chart *chart)
{
    return chart->plan.nodes + chart->plan.relays;
}

SIMD_INLINE cyk_draft draft_number(const cyk_chart *chart, size_t number)
{
    global uchar *base = draft_memory(chart, number);
    const cyk_draft draft = {
        base,
        base + nodes_and_relays(chart) - chart->plan.first_symbol,
        (global cyk_value *)(base + chart->plan.draft_values),
        (global uint *)(base + chart->plan.draft_edges),
    };
    return draft;
}

SIMD_INLINE bool is_live(cyk_draft draft, uint node)
{
    return DENSE ? is_derived(draft.value[node]) : draft.live[node];
}

/* A dense draft has most of its pairs, so they flag nothing, and every symbol starts as pending. */
SIMD_INLINE void clear_draft(const cyk_chart *chart, cyk_draft draft)
{
    for (uint word = local_id(); word < chart->plan.draft_values / 4; word += WORK_GROUP)
        ((global uint *)draft.pending)[word] = DENSE ? 0x01010101 : 0;
    for (uint node = chart->plan.wide_pairs + local_id(); DENSE && node < nodes_and_relays(chart);
         node += WORK_GROUP)
        draft.value[node] = nothing();
}

SIMD_INLINE void flag_receivers(const cyk_chart *chart, cyk_draft draft, uint node)
{
    const uint known = min(node, chart->plan.nodes), relay = chart->plan.edges + node - known;
    const uint first = node < chart->plan.nodes ? chart->grammar.edges_from[known] : relay;
    const uint end = node < chart->plan.nodes ? chart->grammar.edges_from[known + 1] : relay + 1;
    for (uint input = first; input < end; ++input)
        draft.pending[chart->grammar.receiver[input] - chart->plan.first_symbol] = 1;
}

/* Adds a derivation of a symbol or relay, and tells whether others must now pull it in. */
SIMD_INLINE bool offer(const cyk_chart *chart, cyk_draft draft, uint node, cyk_value value, uint edge)
{
    if (!is_live(draft, node)) {
        draft.value[node] = value;
        if (!DENSE)
            draft.live[node] = 1;
    } else if (!merge(draft.value + node, value)) {
        return false;
    }
    if (MINIMISING)
        draft.edge[node - chart->plan.first_symbol] = edge;
    flag_receivers(chart, draft, node);
    return true;
}

/* A repeated rule gives two edges one target, so they are shared out by target. */
SIMD_INLINE void offer_word(const cyk_chart *chart, cyk_draft draft, uint word)
{
    global const uint *edges = chart->grammar.edges_from + chart->plan.nodes + word;
    for (uint edge = edges[0]; edge < edges[1]; ++edge)
        if (chart->grammar.target[edge] % WORK_GROUP == local_id())
            offer(chart, draft, chart->grammar.target[edge], times(unit(), chart->weight[edge]), edge);
}

/* Pulls in the inputs of a level's i-th node. */
SIMD_INLINE bool pull(const cyk_chart *chart, cyk_draft draft, global const uint *places, uint i)
{
    const uint node = chart->grammar.strip_source[places[0] + i];
    if (!draft.pending[node - chart->plan.first_symbol])
        return false;
    draft.pending[node - chart->plan.first_symbol] = 0;
    cyk_value total = nothing();
    uint best = places[1] + i;
    for (uint place = 1; place <= chart->plan.strip_depth && places[place] + i < places[place + 1]; ++place) {
        const uint at = places[place] + i, source = chart->grammar.strip_source[at];
        if (!is_live(draft, source))
            continue;
        const cyk_value value = times(draft.value[source], chart->weight[chart->plan.edges + at]);
#if MINIMISING
        best = value < total ? at : best;
#endif
        total = plus(total, value);
    }
    if (!is_derived(total))
        return false;
    const uint source = chart->grammar.strip_source[best];
    uint edge = chart->grammar.strip_edge[best];
    if (MINIMISING && source >= chart->plan.nodes)
        edge = draft.edge[max(source, chart->plan.nodes) - chart->plan.first_symbol];
    return offer(chart, draft, node, total, edge);
}

/* scratch->sweeps must start as 1. It is read after a sweep's last level, and not written in its first. */
SIMD_INLINE void close_draft(const cyk_chart *chart, cyk_draft draft, local cyk_scratch *scratch)
{
    for (uint level = 0, sweep = 1; level < chart->plan.levels;) {
        global const uint *places = chart->grammar.places + level * (chart->plan.strip_depth + 1);
        for (uint i = local_id(); i < places[1] - places[0]; i += WORK_GROUP)
            if (pull(chart, draft, places, i) && level >= chart->plan.forward_levels)
                atomic_max(&scratch->sweeps, sweep + 1);
        group_barrier();
        if (++level == chart->plan.levels && sweep++ < scratch->sweeps)
            level = 0;
    }
}

/* Each work-item lists a run of the symbols, after those of the work-items before it. */
SIMD_INLINE void keep_symbols(const cyk_chart *chart, cyk_draft draft, local cyk_scratch *scratch, uint start,
                              uint end)
{
    const uint run = (chart->plan.nodes - chart->plan.first_symbol + WORK_GROUP - 1) / WORK_GROUP;
    const uint first = chart->plan.first_symbol + local_id() * run,
               stop = min(first + run, chart->plan.nodes);
    uint count = 0, at = 0;
    for (uint symbol = first; symbol < stop; ++symbol)
        count += is_live(draft, symbol);
    scratch->counts[local_id()] = count;
    group_barrier();
    for (uint i = 0; i < local_id(); ++i)
        at += scratch->counts[i];
    if (local_id() == WORK_GROUP - 1)
        scratch->cell = allot_entries(chart, start, end, at + count);
    group_barrier();
    const uint2 cell = scratch->cell;
    for (uint symbol = first; count && cell.y && symbol < stop; ++symbol) {
        if (!is_live(draft, symbol))
            continue;
        global cyk_entry *entry = entries_of(chart) + cell.x + at++;
        entry->value = draft.value[symbol];
        entry->symbol = symbol;
        entry->edge = MINIMISING ? draft.edge[symbol - chart->plan.first_symbol] : 0;
    }
}
