/* The dense layout, for a grammar with few symbols and many rules, such as a treebank's.
 * Lanes run over pairs. A block of BLOCK pairs has one head, whose cost is broadcast, and every finished cell
 * leaves its tails' costs in the order of the pairs. So the loop over splits reads two plain streams. Blocks
 * are padded with a tail that derives nothing. Every vector is aligned, and a draft's values are padded to a
 * whole one. */

/* Only the next longer span reads a draft, so two take turns, unless trees are to be ranked. */
SIMD_INLINE cyk_draft draft_at(const cyk_chart *chart, uint start, uint end)
{
    if (RANKING)
        return draft_number(chart, triangle(end - 1) + start);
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

/* The pairs whose head is the i-th symbol of a cell, if that symbol never covers more than one token. */
SIMD_INLINE uint2 narrow_pairs(const cyk_chart *chart, uint2 cell, uint i)
{
    const uint2 pairs = pairs_headed_by(chart, entries_of(chart)[cell.x + i].symbol);
    return pairs.x < chart->plan.wide_pairs ? (uint2)0 : pairs;
}

#if WORK_GROUP == 1

/* A strip is some edges with one target, whose places are BLOCK apart. strips.lua has the layout. */
SIMD_INLINE uint strip_top(const cyk_chart *chart, uint strip)
{
    return chart->grammar.places[strip / BLOCK] + strip % BLOCK;
}

SIMD_INLINE uint strip_stop(const cyk_chart *chart, uint strip)
{
    return chart->grammar.places[strip / BLOCK + 1];
}

#if SUMMING
#include "dense_sums.h"
#else
#include "dense_costs.h"
#endif

SIMD_INLINE void join_wide_pairs(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
    for (uint pair = 0; pair < chart->plan.wide_pairs; pair += WIDTH)
        store_lanes(draft.value + pair,
                    join_splits(head_costs(chart, chart->grammar.head[pair], start),
                                tail_costs(chart, pair, end) + (start + 1) * BLOCK, end - start - 1));
}

/* A narrow head has few pairs, so they are joined one by one, on the way to their edges. */
SIMD_INLINE void follow_narrow_pairs(const cyk_chart *chart, cyk_draft draft, uint2 first_token,
                                     cyk_draft rest)
{
    for (uint i = 0; i < first_token.y; ++i) {
        const uint2 pairs = narrow_pairs(chart, first_token, i);
        for (uint pair = pairs.x; pair < pairs.y; ++pair) {
            const cyk_value value =
                times(entries_of(chart)[first_token.x + i].value, rest.value[chart->grammar.tail[pair]]);
            draft.value[pair] = value;
            const uint end = is_derived(value) ? chart->grammar.edges_from[pair + 1] : 0;
            for (uint edge = chart->grammar.edges_from[pair]; edge < end; ++edge)
                follow_narrow_edge(chart, draft, edge, value);
        }
    }
}

/* Marks the symbols that have a value, and as pending those with edges that are in no strip. */
SIMD_INLINE void mark_symbols(const cyk_chart *chart, cyk_draft draft)
{
    global const uint *is_swept = chart->grammar.is_swept;
    for (uint first = chart->plan.first_symbol; first < chart->plan.nodes; first += 64, is_swept += 2) {
        ulong live = 0;
        for (ulong bit = 0, count = min(64u, chart->plan.nodes - first); bit < count; ++bit)
            live |= (ulong)is_derived(draft.value[first + bit]) << bit;
        draft.live[first / 64] = live;
        draft.pending[first / 64] = live & upsample(is_swept[1], is_swept[0]);
        *draft.is_used |= live;
    }
}

/* Starts a draft with all that shorter spans give. Returns the first node that may be pending. */
SIMD_INLINE uint combine_spans(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
    for (uint node = end - start > 1 ? chart->plan.wide_pairs : 0; node < chart->plan.nodes; node += WIDTH)
        store_lanes(draft.value + node, broadcast(nothing()));
    clear_draft(chart, draft);
    if (end - start == 1)
        return chart->plan.first_symbol;
    join_wide_pairs(chart, draft, start, end);
    for (uint stage = 0; stage < chart->plan.stage_count; ++stage) {
        follow_strips(chart, draft, chart->grammar.stages[stage], chart->grammar.stages[stage + 1]);
        if (stage == 0)
            follow_narrow_pairs(chart, draft, *cell_at(chart, start, start + 1),
                                draft_at(chart, start + 1, end));
    }
    /* Sums have no cycle to sweep and no tree to trace, so most cells need no entries. */
    if (!SUMMING || chart->plan.is_shown || end - start == chart->length)
        mark_symbols(chart, draft);
    return chart->plan.first_symbol;
}

#else

/* A narrow head has one split, and few such heads fit any one token. */
SIMD_INLINE void join_narrow_pairs(const cyk_chart *chart, cyk_draft draft, uint2 first_token, cyk_draft rest)
{
    for (uint i = 0; i < first_token.y; ++i) {
        const uint2 pairs = narrow_pairs(chart, first_token, i);
        const cyk_value head = entries_of(chart)[first_token.x + i].value;
        for (uint pair = pairs.x + local_id() * WIDTH; pair < pairs.y; pair += WORK_GROUP * WIDTH)
            store_lanes(draft.value + pair,
                        times_lanes(broadcast(head), gather_lanes(rest.value, chart->grammar.tail + pair)));
    }
}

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
    cyk_value total = nothing();
    for (uint split = skipped; split < end - start - 1; split += step)
        total = plus(total, times(heads[split], tails[split * BLOCK]));
    return total;
}

#endif

/* Lays out a finished cell as longer spans will read it. */
SIMD_INLINE void share_cell(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
    for (uint i = local_id(); i < chart->plan.wide_head_count; i += WORK_GROUP) {
        const uint symbol = chart->grammar.wide_heads[i];
        head_costs(chart, symbol, start)[end - start - 1] = draft.value[symbol];
    }
    for (uint pair = local_id() * WIDTH; pair < chart->plan.wide_pairs; pair += WORK_GROUP * WIDTH)
        *(global cyk_lanes *)(tail_costs(chart, pair, end) + start * BLOCK) =
            gather_lanes(draft.value, chart->grammar.tail + pair);
}
