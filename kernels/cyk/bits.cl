/* Recognition with a bit for each node, span length and start. A lane holds 32 neighbouring starts, so a pair
 * is joined at one split, in 32 * WIDTH cells at once, by a shift and an AND.
 *
 * The kernels and their arguments are those of cyk.cl, less weights and steps, which go unused. On a GPU, the
 * work-items along axis 1 share the same cells: their pairs, splits and edges. Bits of spans that pass the
 * sentence's end mean nothing, and reach no other bit. */
#define WORK_GROUP_AXIS 1

#include "input.h"

#define STARTS (32 * WIDTH)

#if WORK_GROUP == 1
#define MEMBERS 1u
#define add_bits(pointer, bits) (*(pointer) |= (bits))
#else
#define MEMBERS ((uint)get_local_size(WORK_GROUP_AXIS))
#define add_bits atomic_or
#endif

typedef struct {
    cyk_plan plan;
    cyk_grammar grammar;
    global const uint *words;
    uint length;
    uint stride; /* of rows; a shifted load may run one vector past the last start */
    global uint *bits;
} cyk_chart;

SIMD_INLINE void open_chart(cyk_chart *chart, global const cyk_plan *plan, global const uint *tables,
                            global const uint *batch, global uchar *memory, size_t slot, uint sentence)
{
    chart->plan = *plan;
    chart->grammar = grammar_in(&chart->plan, tables);
    chart->words = sentence_words(&chart->plan, batch, sentence);
    chart->length = sentence_length(batch, sentence);
    chart->stride = (chart->length / STARTS + 2) * WIDTH;
    chart->bits = (global uint *)(memory + slot * plan->slot_bytes);
}

SIMD_INLINE global uint *bits_at(const cyk_chart *chart, uint node, uint span, uint start)
{
    return chart->bits + ((size_t)node * chart->length + span - 1) * chart->stride + start / 32;
}

/* A bit for each span length: whether a symbol is in any of the STARTS cells from `start` on. */
SIMD_INLINE global uint *spans_of(const cyk_chart *chart, uint symbol, uint start)
{
    const size_t rows = (size_t)chart->plan.nodes * chart->length, blocks = chart->length / STARTS + 1;
    return chart->bits + rows * chart->stride + (symbol * blocks + start / STARTS) * (chart->length / 32 + 1);
}

SIMD_INLINE void note_spans(const cyk_chart *chart, uint span, uint start)
{
    for (uint symbol = chart->plan.first_symbol + local_id(); symbol < chart->plan.nodes; symbol += MEMBERS) {
        global uint *word = spans_of(chart, symbol, start) + span / 32;
        const uint is_present = simd_any(simd_load(bits_at(chart, symbol, span, start)) != 0);
        *word = (span == 1 || span % 32 == 0 ? 0 : *word) | is_present << span % 32;
    }
}

SIMD_INLINE uintv join_at_split(const cyk_chart *chart, uint head, uint tail, uint span, uint start,
                                uint split)
{
    global const uint *tails = bits_at(chart, tail, span - split, start + split);
    const uintv shifted = simd_load(tails) >> split % 32 | simd_load(tails + 1) << 1 << (31 - split % 32);
    return simd_load(bits_at(chart, head, split, start)) & shifted;
}

/* Tries only the splits at which the head is present, and of those a word of 32 in every `step`. */
SIMD_INLINE uintv join_pair(const cyk_chart *chart, uint pair, uint span, uint start, uint skipped, uint step)
{
    const uint head = chart->grammar.head[pair], tail = chart->grammar.tail[pair];
    const uint shortest = chart->grammar.is_wide[tail] ? 1 : span - 1;
    const uint longest = chart->grammar.is_wide[head] ? span - 1 : 1;
    global const uint *present = spans_of(chart, head, start);
    uintv found = 0;
    for (uint word = shortest / 32 + skipped; word <= longest / 32; word += step) {
        uint splits = present[word];
        splits &= word == shortest / 32 ? ~0u << shortest % 32 : ~0u;
        splits &= word == longest / 32 ? ~0u >> (31 - longest % 32) : ~0u;
        for (; splits; splits &= splits - 1)
            found |= join_at_split(chart, head, tail, span, start, 32 * word + 31 - clz(splits & -splits));
    }
    return found;
}

SIMD_INLINE void mark_words(const cyk_chart *chart, uint first)
{
    for (uint start = first + local_id(); start < min(first + STARTS, chart->length); start += MEMBERS) {
        global const uint *edges = chart->grammar.edges_from + chart->plan.nodes + chart->words[start];
        for (uint edge = edges[0]; edge < edges[1]; ++edge)
            add_bits(bits_at(chart, chart->grammar.target[edge], 1, start), 1u << start % 32);
    }
}

/* Edges are in the order of their sources, so only a cycle calls for a second sweep. */
SIMD_INLINE void follow_edges(const cyk_chart *chart, uint span, uint start, uint first_edge)
{
    const uint edges = chart->grammar.edges_from[chart->plan.nodes];
    for (bool again = true; again;) {
        again = false;
        for (uint edge = first_edge; edge < edges; ++edge) {
            const uint source = chart->grammar.source[edge], target = chart->grammar.target[edge];
            global uint *bits = bits_at(chart, target, span, start);
            const uintv before = simd_load(bits),
                        after = before | simd_load(bits_at(chart, source, span, start));
            simd_store(after, bits);
            again |= target < source && simd_any(after != before);
        }
    }
}

SIMD_INLINE void join_pairs(const cyk_chart *chart, uint span, uint start)
{
    const uint lanes = pair_lanes(chart->plan.pairs, MEMBERS);
    for (uint pair = local_id() % lanes; pair < chart->plan.pairs; pair += lanes) {
        const uintv found = join_pair(chart, pair, span, start, local_id() / lanes, MEMBERS / lanes);
#if WORK_GROUP == 1
        simd_store(found, bits_at(chart, pair, span, start));
#else
        for (uint edge = chart->grammar.edges_from[pair]; found && edge < chart->grammar.edges_from[pair + 1];
             ++edge)
            atomic_or(bits_at(chart, chart->grammar.target[edge], span, start), found);
        if (found)
            atomic_or(bits_at(chart, pair, span, start), found);
#endif
    }
}

/* The STARTS cells from `start` on, if any of them is inside the sentence. Needs all shorter spans. In a
 * work-group, only the edges between symbols are left to one member. */
SIMD_INLINE void fill_cells(const cyk_chart *chart, uint span, uint start)
{
    const bool is_inside = start + span <= chart->length;
    for (uint node = local_id(); is_inside && node < chart->plan.nodes; node += MEMBERS)
        simd_store((uintv)0, bits_at(chart, node, span, start));
    group_barrier();
    if (is_inside && span > 1)
        join_pairs(chart, span, start);
    else if (is_inside)
        mark_words(chart, start);
    group_barrier();
    if (is_inside && local_id() == 0)
        follow_edges(chart, span, start, WORK_GROUP == 1 ? 0 : chart->grammar.edges_from[chart->plan.pairs]);
    group_barrier();
    if (is_inside)
        note_spans(chart, span, start);
}

SIMD_INLINE void report(const cyk_chart *chart, global cyk_outcome *outcome)
{
    outcome->accepted = *bits_at(chart, chart->plan.start, chart->length, 0) & 1;
}

#if WORK_GROUP == 1
kernel void parse_sentences(global const cyk_plan *plan, global const uint *tables,
                            global const float *weights, global uint *batch, global uchar *memory,
                            global cyk_outcome *outcomes, global uint *steps)
{
    for (uint sentence; (sentence = take_sentence(batch)) < plan->sentences;) {
        cyk_chart chart;
        open_chart(&chart, plan, tables, batch, memory, get_global_id(0), sentence);
        for (uint span = 1; span <= chart.length; ++span)
            for (uint start = 0; start + span <= chart.length; start += STARTS)
                fill_cells(&chart, span, start);
        report(&chart, outcomes + sentence);
    }
}
#endif

/* Over a range of (starts / STARTS, MEMBERS, sentences). */
kernel void fill_row(global const cyk_plan *plan, global const uint *tables, global const float *weights,
                     global const uint *batch, global uchar *memory, global cyk_outcome *outcomes,
                     global uint *steps, uint span)
{
    cyk_chart chart;
    open_chart(&chart, plan, tables, batch, memory, get_global_id(2), (uint)get_global_id(2));
    fill_cells(&chart, span, (uint)get_global_id(0) * STARTS);
}

kernel void report_rows(global const cyk_plan *plan, global const uint *tables, global const float *weights,
                        global const uint *batch, global uchar *memory, global cyk_outcome *outcomes,
                        global uint *steps)
{
    cyk_chart chart;
    open_chart(&chart, plan, tables, batch, memory, get_global_id(0), (uint)get_global_id(0));
    report(&chart, outcomes + get_global_id(0));
}
