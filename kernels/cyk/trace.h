/* Reads the cheapest derivation out of a full chart. An entry names its last edge but not where the edge's
 * symbols meet: finding that again for the few edges of one tree is cheaper than keeping it for all.
 *
 * All that is left to do lies on a stack of parts, so a trace can stop and go on in another launch. A part is
 * a node, its span's start and end, and how many symbols of the same right side come before the node. */

/* The cheapest way for a sequence's symbols, up to this one, to end at some token. */
typedef struct {
    cyk_value cost;
    uint symbol, start;
} cyk_division;

SIMD_INLINE global uint4 *stack_of(const cyk_chart *chart)
{
    return (global uint4 *)(chart->memory + chart->plan.stack);
}

/* The divisions up to the symbol at a position in a right side, by where it ends. */
SIMD_INLINE global cyk_division *divisions_of(const cyk_chart *chart, uint position)
{
    return (global cyk_division *)(chart->memory + chart->plan.divisions) +
           (size_t)position * (chart->length + 1);
}

/* Tries every step-th start from `earliest` on. The first symbol has only one. */
SIMD_INLINE cyk_division cheapest_division(const cyk_chart *chart, uint position, uint symbol, uint earliest,
                                           uint step, uint end)
{
    global const cyk_division *before = divisions_of(chart, max(position, 1u) - 1);
    cyk_division best = {NO_DERIVATION, symbol, earliest};
    for (uint start = earliest, entry; start < (position ? end : min(earliest + 1, end)); start += step) {
        const cyk_value so_far = position ? before[start].cost : 0;
        if (so_far == NO_DERIVATION || !find_entry(chart, symbol, start, end, &entry))
            continue;
        const cyk_value cost = so_far + entries_of(chart)[entry].value;
        if (cost < best.cost) {
            best.cost = cost;
            best.start = start;
        }
    }
    return best;
}

/* Works out the divisions for a part's first symbol, and returns about how many starts it tried. A right
 * side's last symbol has only one end, so in place of its divisions each work-item leaves its best. */
SIMD_INLINE ulong divide(const cyk_chart *chart, uint4 part)
{
    const uint node = part.x, start = part.y, end = part.z, position = part.w;
    global cyk_division *row = divisions_of(chart, position);
    if (node < chart->plan.pairs) {
        for (uint at = start + local_id(); at < end; at += WORK_GROUP)
            row[at] = cheapest_division(chart, position, chart->grammar.head[node], start, 1, at);
        return position ? triangle(end - start) : end - start;
    }
    if (position && start + local_id() < end)
        row[start + local_id()] =
            cheapest_division(chart, position, node, start + local_id(), WORK_GROUP, end);
    return end - start;
}

/* Pushes the symbols of a divided right side with their spans, last first. Returns the stack's new height. */
SIMD_INLINE uint push_symbols(const cyk_chart *chart, uint height, uint4 part)
{
    global const cyk_division *tried = divisions_of(chart, part.w);
    cyk_division best = tried[part.y];
    for (uint at = part.y + 1; at < min(part.y + WORK_GROUP, part.z); ++at)
        if (tried[at].cost < best.cost || (tried[at].cost == best.cost && tried[at].start < best.start))
            best = tried[at];
    stack_of(chart)[height++] = (uint4)(best.symbol, best.start, part.z, 0);
    for (uint position = part.w, end = best.start; position-- > 0;) {
        const cyk_division division = divisions_of(chart, position)[end];
        stack_of(chart)[height++] = (uint4)(division.symbol, division.start, end, 0);
        end = division.start;
    }
    return height;
}

/* Replaces the top part, once it is divided, with what follows from it. */
SIMD_INLINE void replace_part(const cyk_chart *chart, uint4 part, global uint *steps)
{
    uint height = chart->outcome->height - 1, entry;
    if (part.x < chart->plan.pairs) {
        stack_of(chart)[height++] = (uint4)(chart->grammar.tail[part.x], part.y, part.z, part.w + 1);
    } else if (part.w) {
        height = push_symbols(chart, height, part);
    } else {
        find_entry(chart, part.x, part.y, part.z, &entry);
        const uint edge = entries_of(chart)[entry].edge, source = chart->grammar.source[edge];
        steps[chart->outcome->steps++] = edge;
        if (source < chart->plan.nodes)
            stack_of(chart)[height++] = (uint4)(source, part.y, part.z, 0);
    }
    chart->outcome->height = height;
}

/* Writes the edges of the leftmost derivation, until the stack is empty or the work reaches a quota. */
SIMD_INLINE void trace_derivation(const cyk_chart *chart, global uint *steps, ulong quota)
{
    for (ulong work = 0; chart->outcome->height > 0 && work < quota;) {
        const uint4 part = stack_of(chart)[chart->outcome->height - 1];
        work += WORK_GROUP + divide(chart, part);
        group_barrier();
        if (local_id() == 0)
            replace_part(chart, part, steps);
        group_barrier();
    }
}
