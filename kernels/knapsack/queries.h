/* The kernels that set a search up and look over its list. Those with `workers` leave each one's best find in
 * `finds`. */
#pragma once
#include "states.h"

typedef struct {
    long gain, first, second;
} Find;

/* Outwards from the split: adding and removing alternate while both can. */
INLINE long outward_item(long stage, long split, long count)
{
    const long pairs = min(split, count - split);
    if (stage < 2 * pairs)
        return stage % 2 == 0 ? split + stage / 2 : split - 1 - stage / 2;
    return pairs == split ? stage : count - 1 - stage;
}

/* Lists a stage for each item that could be changed in a solution with the target's gain, in an order, or
 * with none outwards from the split. One work-item does it. */
kernel void order_stages(long count, long split, long slack, long target, long has_order,
                         global const Item *items, global const long *order, global Stage *stages,
                         global long *stage_count)
{
    long listed = 0;
    for (long i = 0; i < count; i++) {
        const long index = has_order ? order[i] : outward_item(i, split, count),
                   sign = index < split ? -1 : 1;
        stages[listed].item = index;
        listed += can_reach(slack - sign * items[index].weight, sign * items[index].profit, target,
                            items[split], true);
    }
    *stage_count = listed;
    Stage later = {{0, 0}, {1, 0}, {0, 1}, 0, 0};
    for (long stage = listed - 1; stage >= 0; stage--) {
        later.item = stages[stage].item;
        const Item item = items[later.item];
        const bool removes = later.item < split;
        later.change = removes ? (Item){-item.weight, -item.profit} : item;
        stages[stage] = later;
        later.least_room -= removes ? item.weight : 0;
        if (removes && is_more_efficient(later.shedding, item))
            later.shedding = item;
        if (!removes && is_more_efficient(item, later.filling))
            later.filling = item;
    }
}

/* Pairs each stage that is still to come with the best state that it fits. A find is that state and that
 * stage.
 */
kernel void pair_items(long workers, long count, long first_stage, long last_stage,
                       global const Stage *stages, global const State *list, global Find *finds)
{
    const long id = get_global_id(0);
    if (id >= workers)
        return;
    Find best = {LONG_MIN, 0, 0};
    for (long stage = first_stage + id; stage < last_stage; stage += workers) {
        const Item change = stages[stage].change;
        const long state = count_with_room(list, count, change.weight) - 1;
        const long gain = list[max(state, 0L)].gain + change.profit;
        if (state >= 0 && gain > best.gain)
            best = (Find){gain, state, stage};
    }
    finds[id] = best;
}

/* Pairs each state of one list with the best of another that fits beside it. Both start from the same slack,
 * and have changed different items. A find is the two states. */
kernel void join_lists(long workers, long count, long other_count, long slack, global const State *list,
                       global const State *other, global Find *finds)
{
    const long id = get_global_id(0);
    if (id >= workers)
        return;
    const long first = count * id / workers, end = count * (id + 1) / workers;
    Find best = {LONG_MIN, 0, 0};
    long fitting = count_with_room(other, other_count, slack - list[first].room);
    for (long state = first; state < end; state++) {
        while (fitting > 0 && other[max(fitting - 1, 0L)].room < slack - list[state].room)
            fitting--;
        const long gain = list[state].gain + other[max(fitting - 1, 0L)].gain;
        if (fitting > 0 && gain > best.gain)
            best = (Find){gain, state, fitting - 1};
    }
    finds[id] = best;
}

/* The highest gain, from `low` to `high`, that a state's linear bound reaches after a stage. */
kernel void bound_states(long workers, long count, long stage, long low, long high,
                         global const Stage *stages, global const State *list, global Find *finds)
{
    const long id = get_global_id(0);
    if (id >= workers)
        return;
    const Stage last = stages[stage];
    for (long index = count * id / workers; index < count * (id + 1) / workers; index++) {
        const State state = list[index];
        const Item rate = state.room >= 0 ? last.filling : last.shedding;
        for (long step = 1; step > 0;) {
            const bool reaches =
                step <= high - low && can_reach(state.room, state.gain, low + step, rate, true);
            low += reaches ? step : 0;
            step = reaches ? 2 * step : step / 2;
        }
    }
    finds[id] = (Find){low, 0, 0};
}

/* Marks the items that a state has changed, and perhaps that of one more stage. `state` counts from 1, and -1
 * stands for the best that the search has found itself. */
kernel void trace(long state, long has_stage, long stage, global const Search *search,
                  global const Handover *handover, global const Stage *stages, global const State *list,
                  global const Entry *log, global char *is_changed)
{
    if (state == 0)
        return;
    if (has_stage)
        is_changed[stages[stage].item] = 1;
    const State listed = list[max(state - 1, 0L)];
    Entry entry = {search->best_changes, search->best_earlier, search->best_page};
    if (state > 0)
        entry = entry_of(listed, handover->page);
    for (;; entry = log[entry.earlier]) {
        for (int bit = 0; bit < PAGE; bit++) {
            if (entry.changes >> bit & 1)
                is_changed[stages[(long)entry.page * PAGE + bit].item] = 1;
        }
        if (entry.earlier == NO_ENTRY)
            return;
    }
}
