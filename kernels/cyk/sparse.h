/* The sparse layout, for counting and for grammars of which a cell holds a small part: only the symbols that
 * are present are looked at. One work-item fills a cell. */

SIMD_INLINE cyk_draft draft_at(const cyk_chart *chart, uint start, uint end)
{
    return draft_number(chart, (chart->by_rows ? triangle(end - 1) : 0) + start);
}

SIMD_INLINE void join_at_split(const cyk_chart *chart, cyk_draft draft, uint2 left, cyk_draft right)
{
    global const cyk_entry *head = entries_of(chart) + left.x;
    for (uint i = 0; i < left.y; ++i, ++head) {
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

/* Longer spans read the draft and the entries as they are. */
SIMD_INLINE void share_cell(const cyk_chart *chart, cyk_draft draft, uint start, uint end)
{
}
