/* Enumerates a full chart's derivations, cheapest first, by Jiménez and Marzal's recursive method. It reads
 * the costs of pairs, so every cell must have kept its draft.
 *
 * An item is a node over a span. Its derivations form a list, which grows when a larger derivation asks for
 * the successor of one of its parts. A part is smaller than its whole, so cycles need no care. Costs are
 * excesses over the item's cheapest derivation. A pair's arcs are its splits; a symbol's are laid out by
 * lua/workloads/clengine/cyk/arcs.lua, where nodes from plan.nodes on derive no tokens.
 *
 * One work-item does it all. Its state is in the chart's memory, so it can go on in another launch. */

#define NONE 0xffffffffu
#define MOST_MADE_IN_A_STEP 4

/* A link to a derivation is its index, and 0 is none. */
typedef struct {
    cyk_value excess, slack; /* of the whole, and of its arc alone; the item's best arc has a slack of -1 */
    uint node, start, end;
    uint rank, arc, best_arc;
    uint is_expanded, parts[2];
    uint next;                /* 0 until it is sought, and NONE if the list ends here */
    uint candidates, heap[2]; /* a skew heap for the next place in the list, and the children in one */
    uint next_in_cell;        /* among first derivations */
    uint caller;              /* below it on the stack */
    uint line;                /* where it was written, from 1 */
} cyk_derivation;

typedef struct {
    uint made;       /* the last derivation in use */
    uint top, root;  /* of the stack, and the sentence's latest derivation */
    uint is_writing; /* else the stack's derivations await their successors */
} cyk_ranking;

typedef struct {
    cyk_value slack;
    uint arc;
} cyk_choice;

SIMD_INLINE global cyk_ranking *ranking_of(const cyk_chart *chart)
{
    return (global cyk_ranking *)(chart->memory + chart->plan.ranking);
}

SIMD_INLINE global cyk_derivation *derivation_at(const cyk_chart *chart, uint link)
{
    return (global cyk_derivation *)(chart->memory + chart->plan.derivations) + link;
}

/* The lists of first derivations: for the empty span, and then for each cell. */
SIMD_INLINE global uint *items_of(const cyk_chart *chart)
{
    return (global uint *)(chart->memory + chart->plan.items);
}

SIMD_INLINE cyk_value cost_of(const cyk_chart *chart, uint node, uint start, uint end)
{
    const cyk_draft draft = draft_at(chart, start, end);
    return is_live(draft, node) ? draft.value[node] : NO_DERIVATION;
}

/* Keeps the least choice that comes after a derivation's own. */
SIMD_INLINE void consider(cyk_choice *least, const cyk_derivation *after, uint arc, cyk_value slack)
{
    slack = slack < 0 ? 0 : slack;
    if (slack > least->slack || !is_derived(slack) || arc == after->best_arc)
        return;
    if ((slack < least->slack || arc < least->arc) &&
        (slack > after->slack || (slack == after->slack && arc > after->arc))) {
        least->slack = slack;
        least->arc = arc;
    }
}

/* An item's arcs are in order of slack and then of number. Few are ever wanted, so each takes a new scan. */
static cyk_choice next_arc(const cyk_chart *chart, const cyk_derivation *after, ulong *work)
{
    const uint node = after->node, start = after->start, end = after->end;
    const cyk_value best = start < end ? cost_of(chart, node, start, end) : 0;
    cyk_choice least = {NO_DERIVATION, NONE};
    if (node < chart->plan.pairs) {
        for (uint split = start + 1; split < end; ++split)
            consider(&least, after, split,
                     cost_of(chart, chart->grammar.head[node], start, split) +
                         cost_of(chart, chart->grammar.tail[node], split, end) - best);
        *work += end - start;
        return least;
    }
    global const uint *range = chart->grammar.arcs_into + node - chart->plan.first_symbol;
    for (uint at = range[0]; at < range[1]; ++at) {
        const uint arc = chart->grammar.arcs[at];
        if (start == end)
            consider(&least, after, arc, chart->weight[chart->plan.empty_slacks + arc - chart->plan.edges]);
        else
            consider(&least, after, arc,
                     cost_of(chart, chart->grammar.source[arc], start, end) + chart->weight[arc] - best);
    }
    *work += range[1] - range[0];
    if (end - start == 1) {
        global const uint *edges = chart->grammar.edges_from + chart->plan.nodes + chart->words[start];
        for (uint edge = edges[0]; edge < edges[1]; ++edge)
            if (chart->grammar.target[edge] == node && chart->grammar.arc_of[edge] == edge)
                consider(&least, after, edge, chart->weight[edge] - best);
    }
    return least;
}

/* Finds or makes an item's cheapest derivation. A symbol takes the chart's edge, which never leads round a
 * cycle, as another of the same cost might. */
static uint first_derivation(const cyk_chart *chart, uint node, uint start, uint end, ulong *work)
{
    if (node == NONE)
        return 0;
    if (node >= chart->plan.nodes)
        start = end = 0;
    global uint *items = items_of(chart) + (start < end ? 1 + cell_index(chart, start, end) : 0);
    for (uint link = *items; link; link = derivation_at(chart, link)->next_in_cell)
        if (derivation_at(chart, link)->node == node)
            return link;

    cyk_derivation first = {0, -1, node, start, end, 0, NONE, NONE, 0, {0, 0}, 0, 0, {0, 0}, *items, 0, 0};
    const uint symbol = node - chart->plan.first_symbol;
    if (node < chart->plan.pairs)
        first.arc = next_arc(chart, &first, work).arc;
    else if (start == end)
        first.arc = chart->grammar.arcs[chart->grammar.arcs_into[symbol]];
    else
        first.arc = chart->grammar.arc_of[draft_at(chart, start, end).edge[symbol]];
    first.best_arc = first.arc;
    *items = ++ranking_of(chart)->made;
    *derivation_at(chart, *items) = first;
    return *items;
}

/* Gives a derivation that has only an arc its cheapest parts. */
SIMD_INLINE void expand(const cyk_chart *chart, global cyk_derivation *whole, ulong *work)
{
    const bool is_pair = whole->node < chart->plan.pairs;
    for (uint side = 0; side < 2; ++side) {
        global const uint *part = !is_pair ? chart->grammar.arc_parts + 2 * whole->arc + side
                                           : (side ? chart->grammar.tail : chart->grammar.head) + whole->node;
        whole->parts[side] = first_derivation(chart, *part, is_pair && side ? whole->arc : whole->start,
                                              is_pair && !side ? whole->arc : whole->end, work);
    }
    whole->is_expanded = 1;
}

static uint merge_heaps(const cyk_chart *chart, uint a, uint b)
{
    uint root = 0;
    for (uint parent = 0; a || b;) {
        const bool takes_b = !a || (b && derivation_at(chart, b)->excess < derivation_at(chart, a)->excess);
        const uint least = takes_b ? b : a;
        b = takes_b ? a : b;
        if (parent)
            derivation_at(chart, parent)->heap[0] = least;
        else
            root = least;
        if (!b)
            break;
        global cyk_derivation *taken = derivation_at(chart, parent = least);
        a = taken->heap[1];
        taken->heap[1] = taken->heap[0];
    }
    return root;
}

SIMD_INLINE uint add_candidate(const cyk_chart *chart, uint heap, cyk_derivation candidate)
{
    candidate.excess = candidate.slack < 0 ? 0 : candidate.slack;
    for (uint side = 0; side < 2; ++side)
        if (candidate.parts[side])
            candidate.excess += derivation_at(chart, candidate.parts[side])->excess;
    candidate.heap[0] = candidate.heap[1] = candidate.line = 0;
    const uint link = ++ranking_of(chart)->made;
    *derivation_at(chart, link) = candidate;
    return merge_heaps(chart, heap, link);
}

SIMD_INLINE bool is_first(const cyk_chart *chart, uint link)
{
    return !link || derivation_at(chart, link)->rank == 0;
}

/* Sets the `next` of an item's last derivation, or returns a part that needs its own first. The left part
 * moves on only beside the first right one, so that no candidate is made twice. */
SIMD_INLINE uint find_successor(const cyk_chart *chart, global cyk_derivation *last, ulong *work)
{
    const uint first_side = is_first(chart, last->parts[1]) ? 0 : 1;
    for (uint side = first_side; side < 2; ++side)
        if (last->parts[side] && !derivation_at(chart, last->parts[side])->next)
            return last->parts[side];

    uint heap = last->candidates;
    for (uint side = first_side; side < 2; ++side) {
        cyk_derivation candidate = *last;
        candidate.parts[side] = last->parts[side] ? derivation_at(chart, last->parts[side])->next : NONE;
        if (candidate.parts[side] != NONE)
            heap = add_candidate(chart, heap, candidate);
    }
    if (first_side == 0 && is_first(chart, last->parts[0])) {
        cyk_derivation candidate = *last;
        const cyk_choice choice = next_arc(chart, &candidate, work);
        candidate.slack = choice.slack;
        candidate.arc = choice.arc;
        candidate.is_expanded = candidate.parts[0] = candidate.parts[1] = 0;
        if (choice.arc != NONE)
            heap = add_candidate(chart, heap, candidate);
    }
    last->next = heap ? heap : NONE;
    if (heap) {
        global cyk_derivation *next = derivation_at(chart, heap);
        next->rank = last->rank + 1;
        next->candidates = merge_heaps(chart, next->heap[0], next->heap[1]);
    }
    return 0;
}

/* Writes a derivation's line, or returns a part that needs its own first. A line has the arc plus 1, or 0 for
 * a pair; the parts' lines; and twice the start, plus 1 if the derivation is one of the sentence's. */
SIMD_INLINE uint write_line(const cyk_chart *chart, global cyk_derivation *whole, global uint *lines)
{
    uint4 line = (uint4)(whole->node < chart->plan.pairs ? 0 : whole->arc + 1, 0, 0, 2 * whole->start);
    if (whole->parts[0] && !(line.y = derivation_at(chart, whole->parts[0])->line))
        return whole->parts[0];
    if (whole->parts[1] && !(line.z = derivation_at(chart, whole->parts[1])->line))
        return whole->parts[1];
    line.w += whole == derivation_at(chart, ranking_of(chart)->root);
    vstore4(line, chart->outcome->lines, lines);
    whole->line = ++chart->outcome->lines;
    return 0;
}

SIMD_INLINE void start_ranking(const cyk_chart *chart)
{
    for (size_t cell = 0; cell <= triangle(chart->length); ++cell)
        items_of(chart)[cell] = 0;
    global cyk_ranking *state = ranking_of(chart);
    const uint node = chart->length ? chart->plan.start : chart->plan.empty_start;
    ulong work = 0;
    state->made = 0;
    state->top = state->root = first_derivation(chart, node, 0, chart->length, &work);
    state->is_writing = chart->outcome->is_ranking = 1;
}

/* Writes the sentence's derivations, until there are plan.nbest or the work reaches a quota. If the room for
 * them runs out, the host sees that and gives more. */
SIMD_INLINE void rank_derivations(const cyk_chart *chart, global uint *lines, ulong quota)
{
    global cyk_ranking *state = ranking_of(chart);
    for (ulong work = 0; chart->outcome->is_ranking && work < quota; work += WORK_GROUP) {
        if (state->made + MOST_MADE_IN_A_STEP >= chart->plan.derivation_count) {
            chart->outcome->lines = NONE;
            chart->outcome->is_ranking = 0;
            return;
        }
        global cyk_derivation *top = derivation_at(chart, state->top);
        if (!top->is_expanded) {
            expand(chart, top, &work);
            continue;
        }
        const uint part =
            state->is_writing ? write_line(chart, top, lines) : find_successor(chart, top, &work);
        if (part) {
            derivation_at(chart, part)->caller = state->top;
            state->top = part;
        } else if (state->top != state->root) {
            state->top = top->caller;
        } else if (state->is_writing ? top->rank + 1 == chart->plan.nbest : top->next == NONE) {
            chart->outcome->is_ranking = 0;
        } else {
            if (!state->is_writing)
                state->top = state->root = top->next;
            state->is_writing = !state->is_writing;
        }
    }
}
