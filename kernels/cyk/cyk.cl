/* CYK with a value for each node: one cell function, and two schedules that give the same chart.
 *
 * COUNTING, DOUBLE_COSTS  choose the values
 * DENSE, BLOCK            choose the layout; BLOCK is a multiple of WIDTH
 * TEAM                    work-items to a cell; 1 unless DENSE
 *
 * `memory` has plan->slot_bytes for each chart in progress, in any state. `outcomes` starts as zeros.
 * No sentence is empty. */
#define TEAM_DIMENSION 0

#include "input.h"
#include "values.h"

#include "chart.h"
#if DENSE
#include "dense.h"
#else
#include "sparse.h"
#endif
#if !COUNTING
#include "trace.h"
#endif

/* Needs the cells of all shorter spans within this one. */
SIMD_INLINE void fill_cell(const cyk_chart *chart, uint start, uint end)
{
    const cyk_draft draft = draft_at(chart, start, end);
    const uint first_pending = combine_spans(chart, draft, start, end);
    if (team_member() == 0) {
        if (end - start == 1)
            follow_edges(chart, draft, chart->plan.nodes + chart->words[start], unit());
        close_draft(chart, draft, first_pending);
        keep_symbols(chart, draft, start, end);
    }
    share_cell(chart, draft, start, end);
}

SIMD_INLINE void report(const cyk_chart *chart, global uint *steps, uint tokens_before)
{
    global const cyk_entry *root = find_entry(chart, chart->plan.start, 0, chart->length);
    if (!root || chart->outcome->entries > chart->plan.entry_count)
        return;
    chart->outcome->accepted = 1;
#if COUNTING
    chart->outcome->digits = root->value.digits;
    chart->outcome->scale = root->value.scale;
#else
    if (chart->plan.steps_per_token)
        chart->outcome->steps = trace_derivation(chart, steps + tokens_before * chart->plan.steps_per_token);
#endif
}

SIMD_INLINE void open_chart(cyk_chart *chart, global const cyk_plan *plan, global const uint *tables,
                            global const cyk_value *weights, global uchar *memory, size_t slot, bool by_rows)
{
    chart->plan = *plan;
    chart->grammar = grammar_in(&chart->plan, tables);
    chart->weight = weights;
    chart->memory = memory + slot * plan->slot_bytes;
    chart->by_rows = by_rows;
}

SIMD_INLINE void choose_sentence(cyk_chart *chart, global const uint *batch, global cyk_outcome *outcomes,
                                 uint sentence)
{
    chart->words = sentence_words(&chart->plan, batch, sentence);
    chart->length = sentence_length(batch, sentence);
    chart->outcome = outcomes + sentence;
}

#if TEAM == 1
/* Each work-item has a slot, and parses whole sentences in it until none is left. */
kernel void parse_sentences(global const cyk_plan *plan, global const uint *tables,
                            global const cyk_value *weights, global uint *batch, global uchar *memory,
                            global cyk_outcome *outcomes, global uint *steps)
{
    cyk_chart chart;
    open_chart(&chart, plan, tables, weights, memory, get_global_id(0), false);
    for (uint sentence; (sentence = take_sentence(batch)) < chart.plan.sentences;) {
        choose_sentence(&chart, batch, outcomes, sentence);
        for (uint end = 1; end <= chart.length; ++end)
            for (uint start = end; start-- > 0;)
                fill_cell(&chart, start, end);
        report(&chart, steps, tokens_before(batch, sentence));
    }
}
#endif

/* The spans of one length, over a range of (starts * TEAM, 1, sentences). Each sentence has a slot. */
kernel void fill_row(global const cyk_plan *plan, global const uint *tables, global const cyk_value *weights,
                     global const uint *batch, global uchar *memory, global cyk_outcome *outcomes,
                     global uint *steps, uint span)
{
    const uint start = (uint)(TEAM == 1 ? get_global_id(0) : get_group_id(0)),
               sentence = (uint)get_global_id(2);
    if (start + span > sentence_length(batch, sentence))
        return;
    cyk_chart chart;
    open_chart(&chart, plan, tables, weights, memory, sentence, true);
    choose_sentence(&chart, batch, outcomes, sentence);
    fill_cell(&chart, start, start + span);
}

/* After the last row: one work-item for each sentence. */
kernel void report_rows(global const cyk_plan *plan, global const uint *tables,
                        global const cyk_value *weights, global const uint *batch, global uchar *memory,
                        global cyk_outcome *outcomes, global uint *steps)
{
    const uint sentence = (uint)get_global_id(0);
    cyk_chart chart;
    open_chart(&chart, plan, tables, weights, memory, sentence, true);
    choose_sentence(&chart, batch, outcomes, sentence);
    report(&chart, steps, tokens_before(batch, sentence));
}
