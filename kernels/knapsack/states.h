/* The knapsack table kept sparse: a row is the list of its steps, the states that no lighter one matches in
 * profit.
 *
 * Items are sorted by falling profit per weight, and the first `split` of them are the greedy prefix. A state
 * is a change to that prefix. Each stage lets one more item be added or removed, by merging the list with a
 * changed copy, and a state is dropped once its linear bound falls short of the target.
 *
 * `advance` takes stages in one work-group while the list is short. It leaves a longer merge to `merge_spans`
 * and `pack_spans`, which must follow it, and do nothing otherwise. states.cl has these three for a CPU, and
 * merge_path.cl for a GPU. */
#pragma once
#include "ratios.h"

/* A state holds the changes of this many stages itself; earlier ones are in the log. */
#define PAGE 32
#define NO_ENTRY 0 /* a real place in the log, since Mesa loads an entry before it tests the index */

typedef struct {
    Item change;
    Item filling, shedding; /* the best item that later stages can add, and the worst that they can remove */
    long least_room;        /* from which those stages can still make a state fit */
    long item;
} Stage;

typedef struct {
    long room, gain; /* the capacity left, negative when over; the profit beyond the prefix's */
    long history; /* a bit for each change on this page, and above those the log's entry for earlier ones */
} State;

typedef struct {
    long room, gain;
} Key;

typedef struct {
    uint changes, earlier, page;
} Entry;

/* What lasts from launch to launch. The host knows the fields by position. */
typedef struct {
    long stage, count, logged, work;
    long target; /* the least gain that is of interest: one more than the best so far */
    long is_in_second, best_changes, best_earlier, best_page;
} Search;

typedef struct {
    Item change, filling, shedding;
    long least_room;
    long count; /* of the list; 0 if there is nothing to merge */
    long target;
    uint stage, list_page, is_in_second, is_wide;
} Merge;

/* What the kernels of a stage pass on. It starts as zeros, and the host allows it 128 bytes. */
typedef struct {
    Merge merge;
    uint page;   /* that of the changes which the list's states hold */
    uint logged; /* the search's, in a size that can be counted atomically */
} Handover;

/* Why `advance` may stop, and what it needs to skip a stage. The host passes these as integers, in this
 * order.
 */
typedef struct {
    long last_stage, quota, longest, list_size, log_size;
    long target, enough; /* a gain that is known to be beaten, plus one; and one that cannot be */
    long slack, rate_weight, rate_profit, is_wide;
} Limits;

INLINE Entry entry_of(State state, uint page)
{
    return (Entry){(uint)state.history, state.history >> PAGE, page};
}

/* Whether the target is reached if the room is filled, or the excess shed, at an item's profit per weight. */
INLINE bool can_reach(long room, long gain, long target, Item rate, bool is_wide)
{
    return is_not_negative(gain - target, rate.weight, room, rate.profit, is_wide);
}

INLINE bool is_worth_a_stage(Item change, long target, const Limits *limits)
{
    const Item rate = {limits->rate_weight, limits->rate_profit};
    return can_reach(limits->slack - change.weight, change.profit, target, rate, limits->is_wide);
}

/* Whether another stage is wanted, and sure to fit in the lists and the log. */
INLINE bool goes_on(global const Search *search, const Limits *limits)
{
    return search->stage < limits->last_stage && search->count > 0 && search->count <= limits->longest &&
           search->target <= limits->enough && search->work < limits->quota &&
           2 * search->count <= limits->list_size && search->logged + 2 * search->count < limits->log_size;
}

INLINE bool is_promising(Key key, const Merge *merge, bool is_wide)
{
    const bool fits = key.room >= 0;
    const Item rate = {fits ? merge->filling.weight : merge->shedding.weight,
                       fits ? merge->filling.profit : merge->shedding.profit};
    return (key.room >= merge->least_room) & can_reach(key.room, key.gain, merge->target, rate, is_wide);
}

INLINE State changed(State state, Item change, uint bit)
{
    return (State){state.room - change.weight, state.gain + change.profit, state.history | bit};
}

INLINE Key key_of(global const State *list, long index, Item change)
{
    return (Key){list[index].room - change.weight, list[index].gain + change.profit};
}

/* Of two states with the same room the better comes first, and so dominates the other. */
INLINE bool precedes(Key same, Key other)
{
    return (same.room > other.room) | ((same.room == other.room) & (same.gain >= other.gain));
}

/* How many of a merge's first candidates are unchanged states: a search for the merge path. */
INLINE long split_list(global const State *list, const Merge *merge, long candidates)
{
    long low = max(candidates - merge->count, 0L), high = min(candidates, merge->count);
    while (low < high) {
        const long middle = (low + high) / 2;
        if (precedes(key_of(list, middle, (Item){0, 0}),
                     key_of(list, candidates - 1 - middle, merge->change)))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gains rise along both lists, so the state before a candidate in each says whether it is dominated. */
INLINE long gain_before(global const State *list, const Merge *merge, long same, long other)
{
    return max(same > 0 ? list[max(same - 1, 0L)].gain : LONG_MIN,
               other > 0 ? list[max(other - 1, 0L)].gain + merge->change.profit : LONG_MIN);
}

/* How many states have so much room. The last of them is the best. */
INLINE long count_with_room(global const State *list, long count, long room)
{
    long fitting = 0;
    while (fitting < count) {
        const long middle = (fitting + count) / 2;
        if (list[middle].room >= room)
            fitting = middle + 1;
        else
            count = middle;
    }
    return fitting;
}

/* A state of the next list. If the stage is on a new page, its changes so far go to the log. */
INLINE State successor(State state, bool is_changed, const Merge *merge, global Handover *handover,
                       global Entry *log)
{
    if (merge->list_page != merge->stage / PAGE && (uint)state.history != 0) {
        const uint entry = atomic_inc(&handover->logged);
        log[entry] = entry_of(state, merge->list_page);
        state.history = (long)entry << PAGE;
    }
    return is_changed ? changed(state, merge->change, 1u << merge->stage % PAGE) : state;
}

/* Hands over the next stage's merge, after noting the best solution that it will make. */
INLINE void begin_merge(global Search *search, global const Stage *stages, global const State *list,
                        bool is_wide, global Handover *handover, global Entry *log)
{
    const Stage stage = stages[search->stage];
    Merge merge = {stage.change,  stage.filling,  stage.shedding,       stage.least_room, search->count, 0,
                   search->stage, handover->page, search->is_in_second, is_wide};
    const long fitting = count_with_room(list, merge.count, stage.change.weight);
    const State last = list[max(fitting - 1, 0L)];
    if (fitting > 0 && last.gain + stage.change.profit >= search->target) {
        const Entry best = entry_of(successor(last, true, &merge, handover, log), merge.stage / PAGE);
        search->target = last.gain + stage.change.profit + 1;
        search->best_changes = best.changes;
        search->best_earlier = best.earlier;
        search->best_page = best.page;
    }
    merge.target = search->target;
    handover->merge = merge;
    handover->page = merge.stage / PAGE;
    search->stage++;
    search->work += merge.count;
}

#include "queries.h"
