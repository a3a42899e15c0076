/* The sparse table on a CPU, where a work-group is one work-item.
 *
 * LONGEST_ALONE  states that one core merges sooner than several could be woken for */
#include "states.h"

#define TILE 512 /* candidates, which stay in the first-level cache between a merge's two passes */

/* Where a merge stands. */
typedef struct {
    long same, other, highest;
} Cursor;

INLINE long choose(long mask, long yes, long no)
{
    return no ^ ((yes ^ no) & mask);
}

/* Writes the next candidates that are not dominated, and returns where they end. Neither list may run out.
 * Which list comes next is hard to predict, so there is no branch. Intel's compiler crashes if this walks
 * pointers. */
INLINE long merge_both(global const State *list, Item change, uint bit, Cursor *cursor, long candidates,
                       global State *merged, long count)
{
    global const long *words = (global const long *)list;
    global long *out = (global long *)merged;
    long same = 3 * cursor->same, other = 3 * cursor->other, highest = cursor->highest, at = 3 * count;
    for (; candidates > 0; candidates--) {
        const Key a = {words[same], words[same + 1]};
        const Key b = {words[other] - change.weight, words[other + 1] + change.profit};
        /* Rooms differ by less than 2^63, and a better gain breaks a tie. */
        const long is_changed = (a.room - b.room + ((a.gain - b.gain) >> 63)) >> 63;
        const long gain = choose(is_changed, b.gain, a.gain), is_better = (highest - gain) >> 63;
        out[at] = max(a.room, b.room), out[at + 1] = gain;
        out[at + 2] = choose(is_changed, words[other + 2] | bit, words[same + 2]);
        at += is_better & 3, highest = max(highest, gain);
        other += is_changed & 3, same += ~is_changed & 3;
    }
    *cursor = (Cursor){same / 3, other / 3, highest};
    return at / 3;
}

/* The same for one list alone. */
INLINE long merge_rest(global const State *list, Item change, uint bit, long *next, long *highest,
                       long candidates, global State *merged, long count)
{
    for (; candidates > 0; candidates--) {
        const State state = merged[count] = changed(list[(*next)++], change, bit);
        count += state.gain > *highest;
        *highest = max(*highest, state.gain);
    }
    return count;
}

INLINE long merge_candidates(global const State *list, const Merge *merge, long first, long end,
                             global State *merged, bool is_wide)
{
    const long same_start = split_list(list, merge, first), same_end = split_list(list, merge, end);
    const uint bit = 1u << merge->stage % PAGE;
    Cursor at = {same_start, first - same_start, gain_before(list, merge, same_start, first - same_start)};
    at.highest = max(at.highest, -AMOUNT_LIMIT);
    long count = 0;
    while (at.same + at.other < end) {
        const long same = min(same_end - at.same, (long)TILE),
                   other = min(end - same_end - at.other, (long)TILE);
        const long written =
            same == 0    ? merge_rest(list, merge->change, bit, &at.other, &at.highest, other, merged, count)
            : other == 0 ? merge_rest(list, (Item){0, 0}, 0, &at.same, &at.highest, same, merged, count)
                         : merge_both(list, merge->change, bit, &at, min(same, other), merged, count);
        /* Most tiles lose no state to the bound, and are then only read. */
        long index = count;
        while (index < written && is_promising((Key){merged[index].room, merged[index].gain}, merge, is_wide))
            index++;
        for (count = index; index < written; index++) {
            const State state = merged[count] = merged[index];
            count += is_promising((Key){state.room, state.gain}, merge, is_wide);
        }
    }
    return count;
}

/* Writes the survivors of some candidates, and returns how many there are. */
static long merge_span(Merge merge, global const State *list, long first, long end, global State *merged)
{
    return merge.is_wide ? merge_candidates(list, &merge, first, end, merged, true)
                         : merge_candidates(list, &merge, first, end, merged, false);
}

/* Here the log is written ahead of the merge, which then needs no atomic. */
static void next_page(global State *states, global Search *search, global Handover *handover,
                      global Entry *log)
{
    uint logged = search->logged;
    for (long i = 0; i < search->count; i++) {
        if ((uint)states[i].history == 0)
            continue;
        log[logged] = entry_of(states[i], handover->page);
        states[i].history = (long)logged++ << PAGE;
    }
    search->logged = logged, handover->page = search->stage / PAGE;
}

kernel void advance(long is_real, global const Limits *given, global const Stage *stages,
                    global Search *search, global State *first, global State *second, global Entry *log,
                    global Handover *handover)
{
    if (!is_real)
        return;
    const Limits limits = *given;
    search->target = max(search->target, limits.target);
    handover->merge.count = 0;
    while (goes_on(search, &limits)) {
        if (!is_worth_a_stage(stages[search->stage].change, search->target, &limits)) {
            search->stage++;
            continue;
        }
        global State *list = search->is_in_second ? second : first,
                     *merged = search->is_in_second ? first : second;
        if (handover->page != search->stage / PAGE)
            next_page(list, search, handover, log);
        begin_merge(search, stages, list, limits.is_wide, handover, log);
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
