/* Reads the cheapest derivation out of a full chart. An entry names its last edge but not where the edge's
 * symbols meet: finding that again for the few edges of one tree is cheaper than keeping it for all. */

/* The cheapest way for a sequence's symbols, up to this one, to end at some token. */
typedef struct {
    cyk_value cost;
    uint symbol, start;
} cyk_division;

SIMD_INLINE cyk_division cheapest_division(const cyk_chart *chart, global const cyk_division *before,
                                           uint symbol, uint earliest, uint end)
{
    cyk_division best = {NO_DERIVATION, symbol, earliest};
    for (uint start = earliest; start < end; ++start) {
        if (before[start].cost == NO_DERIVATION)
            continue;
        global const cyk_entry *entry = find_entry(chart, symbol, start, end);
        if (entry && before[start].cost + entry->value < best.cost) {
            best.cost = before[start].cost + entry->value;
            best.start = start;
        }
    }
    return best;
}

/* Divides a span among the symbols of a node, and pushes each with its part, last first. */
SIMD_INLINE global uint4 *push_parts(const cyk_chart *chart, global uint4 *top, uint node, uint start,
                                     uint end)
{
    global cyk_division *const first = (global cyk_division *)(chart->memory + chart->plan.divisions);
    global cyk_division *row = first;
    const uint stride = chart->length + 1;
    for (uint at = start; at <= end; ++at)
        row[at].cost = at == start ? 0 : NO_DERIVATION;
    for (; node < chart->plan.pairs; node = chart->grammar.tail[node], row += stride)
        for (uint at = start; at < end; ++at)
            row[stride + at] = cheapest_division(chart, row, chart->grammar.head[node], start, at);
    row[stride + end] = cheapest_division(chart, row, node, start, end);

    for (row += stride; row > first; end = row[end].start, row -= stride)
        *top++ = (uint4)(row[end].symbol, row[end].start, end, 0);
    return top;
}

/* Writes the edges of the leftmost derivation, and returns how many there are. */
SIMD_INLINE uint trace_derivation(const cyk_chart *chart, global uint *steps)
{
    global uint4 *const bottom = (global uint4 *)(chart->memory + chart->plan.stack);
    global uint4 *top = bottom;
    uint count = 0;
    for (*top++ = (uint4)(chart->plan.start, 0, chart->length, 0); top > bottom;) {
        const uint4 part = *--top;
        const uint edge = find_entry(chart, part.x, part.y, part.z)->edge,
                   source = chart->grammar.source[edge];
        steps[count++] = edge;
        if (source < chart->plan.pairs)
            top = push_parts(chart, top, source, part.y, part.z);
        else if (source < chart->plan.nodes)
            *top++ = (uint4)(source, part.y, part.z, 0);
    }
    return count;
}
