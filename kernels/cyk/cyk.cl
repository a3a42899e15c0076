/* CYK with a value for each node: one cell function, and two schedules that give the same chart.
 *
 * COUNTING, SUMMING       choose the values, as does DOUBLE_COSTS
 * RANKING                 whether plan->nbest derivations are wanted besides the cheapest
 * DENSE, BLOCK            choose the layout; BLOCK is a multiple of WIDTH
 * WORK_GROUP              work-items to a cell, a power of two; 1 unless WIDTH is
 *
 * `memory` has plan->slot_bytes for each chart in progress, in any state. `outcomes` starts as zeros.
 * No sentence is empty, unless RANKING. */
#define WORK_GROUP_AXIS 0

#include "input.h"
#include "values.h"

#include "chart.h"
#if WORK_GROUP == 1
#include "sweep.h"
#else
#include "levels.h"
#endif
#if DENSE
#include "dense.h"
#else
#include "sparse.h"
#endif
#if MINIMISING
#include "trace.h"
#endif
#if RANKING
#include "rank.h"
#endif

#if WORK_GROUP == 1

/* Needs the cells of all shorter spans within this one. */
SIMD_INLINE void fill_cell(const cyk_chart *chart, uint start, uint end)
{
    const cyk_draft draft = draft_at(chart, start, end);
    const uint first_pending = combine_spans(chart, draft, start, end);
    if (end - start == 1)
        follow_edges(chart, draft, chart->plan.nodes + chart->words[start], unit());
    close_draft(chart, draft, first_pending);
    keep_symbols(chart, draft, start, end);
    share_cell(chart, draft, start, end);
}

#else

SIMD_INLINE void keep_pair(const cyk_chart *chart, cyk_draft draft, uint pair, cyk_value value)
{
    draft.value[pair] = value;
    if (!DENSE && is_derived(value))
        flag_receivers(chart, draft, pair);
}

SIMD_INLINE void join_pairs(const cyk_chart *chart, cyk_draft draft, local cyk_scratch *scratch, uint start,
                            uint end)
{
    const uint pairs = chart->plan.wide_pairs, lanes = pair_lanes(pairs, WORK_GROUP);
    cyk_value value = nothing();
    for (uint pair = local_id() % lanes; pair < pairs; pair += lanes) {
        if (!DENSE && !draft.live[pair])
            continue;
        value = join_pair(chart, pair, start, end, local_id() / lanes, WORK_GROUP / lanes);
        if (lanes == WORK_GROUP)
            keep_pair(chart, draft, pair, value);
    }
    scratch->values[local_id()] = value;
    group_barrier();
    if (lanes < WORK_GROUP && local_id() < pairs) {
        for (uint other = local_id() + lanes; other < WORK_GROUP; other += lanes)
            value = plus(value, scratch->values[other]);
        keep_pair(chart, draft, local_id(), value);
    }
}

/* Needs the cells of all shorter spans within this one. */
SIMD_INLINE void fill_cell(const cyk_chart *chart, local cyk_scratch *scratch, uint start, uint end)
{
    const cyk_draft draft = draft_at(chart, start, end);
    clear_draft(chart, draft);
    if (local_id() == 0)
        scratch->sweeps = DENSE || end - start == 1;
    group_barrier();
    if (prepare_pairs(chart, draft, start, end) && !DENSE)
        atomic_max(&scratch->sweeps, 1);
    if (end - start == 1)
        offer_word(chart, draft, chart->words[start]);
    group_barrier();
    if (scratch->sweeps == 0) {
        if (local_id() == 0)
            allot_entries(chart, start, end, 0);
        return;
    }
    join_pairs(chart, draft, scratch, start, end);
    group_barrier();
    close_draft(chart, draft, scratch);
    keep_symbols(chart, draft, scratch, start, end);
    share_cell(chart, draft, start, end);
}

#endif

SIMD_INLINE void accept(const cyk_chart *chart)
{
#if RANKING
    if (chart->length == 0) {
        chart->outcome->accepted = chart->plan.empty_start != NONE;
        if (chart->outcome->accepted)
            start_ranking(chart);
        return;
    }
#endif
    uint root;
    if (!find_entry(chart, chart->plan.start, 0, chart->length, &root) ||
        chart->outcome->entries > chart->plan.entry_count)
        return;
    chart->outcome->accepted = 1;
#if COUNTING
    chart->outcome->digits = entries_of(chart)[root].value.digits;
    chart->outcome->scale = entries_of(chart)[root].value.scale;
#elif SUMMING
    chart->outcome->mantissa = entries_of(chart)[root].value.mantissa;
    chart->outcome->exponent = entries_of(chart)[root].value.exponent;
#else
    if (chart->plan.steps_per_token) {
        stack_of(chart)[0] = (uint4)(chart->plan.start, 0, chart->length, 0);
        chart->outcome->height = 1;
    }
#endif
#if RANKING
    start_ranking(chart);
#endif
}

/* If it leaves the outcome's height above 0 or its is_ranking set, it must be called again. */
SIMD_INLINE void report(const cyk_chart *chart, global uint *steps, global const uint *batch, uint sentence,
                        ulong quota)
{
    if (local_id() == 0 && !chart->outcome->accepted)
        accept(chart);
#if MINIMISING
    group_barrier();
    trace_derivation(chart, steps + tokens_before(batch, sentence) * chart->plan.steps_per_token, quota);
#endif
#if RANKING
    /* Each sentence's lines come after the steps of the whole batch. */
    global uint *lines = steps + tokens_before(batch, chart->plan.sentences) * chart->plan.steps_per_token;
    if (local_id() == 0)
        rank_derivations(chart, lines + 4 * (size_t)sentence * chart->plan.derivation_count, quota);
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

#if WORK_GROUP == 1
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
        report(&chart, steps, batch, sentence, ULONG_MAX);
    }
}
#endif

/* Spans of one length, over a range of (starts * WORK_GROUP, 1, sentences). Each sentence has a slot. Unless
 * the plan is by rows, the range has one start, and the host goes in the order of parse_sentences. */
kernel void fill_row(global const cyk_plan *plan, global const uint *tables, global const cyk_value *weights,
                     global const uint *batch, global uchar *memory, global cyk_outcome *outcomes,
                     global uint *steps, uint span)
{
#if WORK_GROUP > 1
    local cyk_scratch scratch;
#endif
    const uint start = (uint)(get_global_id(0) / WORK_GROUP), sentence = (uint)get_global_id(2);
    if (start + span > sentence_length(batch, sentence))
        return;
    cyk_chart chart;
    open_chart(&chart, plan, tables, weights, memory, sentence, WORK_GROUP == 1 || plan->by_rows);
    choose_sentence(&chart, batch, outcomes, sentence);
#if WORK_GROUP > 1
    fill_cell(&chart, &scratch, start, start + span);
#else
    fill_cell(&chart, start, start + span);
#endif
}

/* After the last row: WORK_GROUP work-items for each sentence. */
kernel void report_rows(global const cyk_plan *plan, global const uint *tables,
                        global const cyk_value *weights, global const uint *batch, global uchar *memory,
                        global cyk_outcome *outcomes, global uint *steps)
{
    const uint sentence = (uint)(get_global_id(0) / WORK_GROUP);
    cyk_chart chart;
    open_chart(&chart, plan, tables, weights, memory, sentence, WORK_GROUP == 1 || plan->by_rows);
    choose_sentence(&chart, batch, outcomes, sentence);
    report(&chart, steps, batch, sentence, plan->trace_quota);
}
