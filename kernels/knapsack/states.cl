/* The sparse table on a CPU, where a work-group is one work-item.
 *
 * LONGEST_ALONE  states that one core merges sooner than several could be woken for */
#include "states.h"

/* A span of the next list in the making. */
typedef struct {
    global State *states;
    long count;
    long highest; /* gain so far */
} Span;

/* Which list a candidate is from, and whether it survives, are hard to predict, so neither is a branch. */
INLINE void offer(Span *span, State state, bool is_changed, const Merge *merge, bool is_wide)
{
    const long all = -(long)is_changed;
    const Item change = {merge->change.weight & all, merge->change.profit & all};
    state = changed(state, change, (uint)is_changed << merge->turn % PAGE);
    span->states[span->count] = state;
    span->count += (state.gain > span->highest) & is_promising((Key){state.room, state.gain}, merge, is_wide);
    span->highest = max(span->highest, state.gain);
}

/* Intel's compiler crashes if this walks pointers. */
INLINE long merge_candidates(global const State *list, const Merge *merge, long first, long end,
                             global State *merged, bool is_wide)
{
    long same = split_list(list, merge, first), other = first - same;
    const long same_end = split_list(list, merge, end), other_end = end - same_end;
    Span span = {merged, 0, gain_before(list, merge, same, other)};
    while (same < same_end && other < other_end) {
        const bool is_changed =
            !precedes(key_of(list, same, (Item){0, 0}), key_of(list, other, merge->change));
        offer(&span, list[same ^ ((same ^ other) & -(long)is_changed)], is_changed, merge, is_wide);
        same += !is_changed, other += is_changed;
    }
    while (same < same_end)
        offer(&span, list[same++], false, merge, is_wide);
    while (other < other_end)
        offer(&span, list[other++], true, merge, is_wide);
    return span.count;
}

/* Writes the survivors of some candidates, and returns how many there are. */
static long merge_span(Merge merge, global const State *list, long first, long end, global State *merged)
{
    return merge.is_wide ? merge_candidates(list, &merge, first, end, merged, true)
                         : merge_candidates(list, &merge, first, end, merged, false);
}

/* Here the log is written ahead of the merge, which then needs no atomic. */
static void turn_page(global State *states, global Search *search, global Handover *handover,
                      global Entry *log)
{
    uint logged = search->logged;
    for (long i = 0; i < search->count; i++) {
        if (states[i].changes == 0)
            continue;
        log[logged] = (Entry){states[i].changes, states[i].earlier, handover->page};
        states[i].changes = 0;
        states[i].earlier = logged++;
    }
    search->logged = logged, handover->page = search->turn / PAGE;
}

kernel void advance(long is_real, global const Limits *given, global const Turn *turns, global Search *search,
                    global State *first, global State *second, global Entry *log, global Handover *handover)
{
    if (!is_real)
        return;
    const Limits limits = *given;
    search->target = max(search->target, limits.target);
    handover->merge.count = 0;
    while (goes_on(search, &limits)) {
        if (!is_worth_a_turn(turns[search->turn].change, search->target, &limits)) {
            search->turn++;
            continue;
        }
        global State *list = search->is_in_second ? second : first,
                     *merged = search->is_in_second ? first : second;
        if (handover->page != search->turn / PAGE)
            turn_page(list, search, handover, log);
        begin_merge(search, turns, list, limits.is_wide, handover, log);
        if (search->count > LONGEST_ALONE)
            return;
        search->count = merge_span(handover->merge, list, 0, 2 * search->count, merged);
        search->is_in_second = !search->is_in_second;
        handover->merge.count = 0;
    }
}

/* Each work-item merges a span into the same place of the other buffer, and counts its survivors. */
kernel void merge_spans(long spans, global const Handover *handover, global State *first,
                        global State *second, global uint *counts, global Entry *log)
{
    const Merge merge = handover->merge;
    if (spans == 0 || merge.count == 0)
        return;
    const long span = get_global_id(0), start = 2 * merge.count * span / spans;
    counts[span] =
        merge_span(merge, merge.is_in_second ? second : first, start, 2 * merge.count * (span + 1) / spans,
                   (merge.is_in_second ? first : second) + start);
}

/* Copies the spans back over the list, end to end. */
kernel void pack_spans(long spans, global const Handover *handover, global long *first, global long *second,
                       global const uint *counts, global Search *search)
{
    const Merge merge = handover->merge;
    if (spans == 0 || merge.count == 0)
        return;
    const long span = get_global_id(0), words = sizeof(State) / sizeof(long), count = counts[span];
    long earlier = 0;
    for (long i = 0; i < span; i++)
        earlier += counts[i];
    global long *restrict list = (merge.is_in_second ? second : first) + earlier * words;
    global const long *restrict merged =
        (merge.is_in_second ? first : second) + 2 * merge.count * span / spans * words;
    for (long i = 0; i < count * words; i++)
        list[i] = merged[i];
    if (span == spans - 1)
        search->count = earlier + count;
}
