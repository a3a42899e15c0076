/* The sparse layout, for counting and for grammars of which a cell holds a small part: only the symbols that
 * are present are looked at. */

SIMD_INLINE cyk_draft draft_at(const cyk_chart *chart, uint start, uint end)
{
    return draft_number(chart, (RANKING || chart->by_rows ? triangle(end - 1) : 0) + start);
}

#if WORK_GROUP == 1

SIMD_INLINE void join_at_split(const cyk_chart *chart, cyk_draft draft, uint2 left, cyk_draft right)
{
    for (uint i = 0; i < left.y; ++i) {
        global const cyk_entry *head = entries_of(chart) + left.x + i;
        const uint2 pairs = pairs_headed_by(chart, head->symbol);
        for (uint pair = pairs.x; pair < pairs.y; ++pair) {
            const uint tail = chart->grammar.tail[pair];
            if (is_in(right.live, tail))
                offer(draft, pair, times(head->value, right.value[tail]));
        }
    }
}

/* Starts a draft with all that shorter spans give. Returns the first node that may be pending. */
SIMD_INLINE uint combine_spans(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
    clear_draft(chart, draft);
    for (uint split = start + 1; split < end; ++split) {
        const uint2 left = *cell_at(chart, start, split);
        const cyk_draft right = draft_at(chart, split, end);
        if (left.y && *right.is_used)
            join_at_split(chart, draft, left, right);
    }
    return 0;
}

#else

/* A work-group is so many splits by so many heads by the rest in pairs. */
#define SPLIT_LANES (WORK_GROUP < 4 ? 1 : 4)
#define HEAD_LANES (WORK_GROUP < 16 ? 1 : 4)
#define TAIL_LANES (WORK_GROUP / SPLIT_LANES / HEAD_LANES)

/* Flags the pairs that derive the span, and tells whether this work-item found any. */
SIMD_INLINE bool prepare_pairs(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
    bool has_found = false;
    for (uint split = start + 1 + local_id() / (HEAD_LANES * TAIL_LANES); split < end; split += SPLIT_LANES) {
        const uint2 left = *cell_at(chart, start, split);
        const cyk_draft right = draft_at(chart, split, end);
        for (uint i = local_id() / TAIL_LANES % HEAD_LANES; i < left.y; i += HEAD_LANES) {
            const uint2 pairs = pairs_headed_by(chart, entries_of(chart)[left.x + i].symbol);
            for (uint pair = pairs.x + local_id() % TAIL_LANES; pair < pairs.y; pair += TAIL_LANES)
                if (right.live[chart->grammar.tail[pair]])
                    draft.live[pair] = has_found = true;
        }
    }
    return has_found;
}

/* A pair's value from every step-th split, after the first `skipped`. */
SIMD_INLINE cyk_value join_pair(const cyk_chart *chart, uint pair, uint start, uint end, uint skipped,
                                uint step)
{
    const uint head = chart->grammar.head[pair], tail = chart->grammar.tail[pair];
    cyk_value total = nothing();
    for (uint split = start + 1 + skipped, entry; split < end; split += step) {
        const cyk_draft right = draft_at(chart, split, end);
        if (right.live[tail] && find_entry(chart, head, start, split, &entry))
            total = plus(total, times(entries_of(chart)[entry].value, right.value[tail]));
    }
    return total;
}

#endif

/* Longer spans read the draft and the entries as they are. */
SIMD_INLINE void share_cell(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
}
