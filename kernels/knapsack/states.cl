/* The sparse table on a CPU: one work-item takes turn after turn. */
#include "states.h"

/* A list in the making, in order of falling room. */
typedef struct {
    global State *states;
    long count;
    long highest; /* gain so far */
    long target;
    Rate filling, shedding;
} List;

INLINE void offer(List *list, global Search *search, State state, bool is_wide)
{
    if (state.gain <= list->highest)
        return;
    list->highest = state.gain;
    if (state.room >= 0 && state.gain >= list->target) {
        list->target = state.gain + 1;
        search->best_changes = state.changes;
        search->best_earlier = state.earlier;
        search->best_page = search->turn / PAGE;
    }
    if (state.room >= 0 ? is_promising(state, list->target, list->filling, is_wide)
                        : is_promising(state, list->target, list->shedding, is_wide))
        list->states[list->count++] = state;
}

/* Merges a list with its copy that has made one more change. Intel's compiler crashes if this walks
 * pointers. */
INLINE void merge(global const State *before, global State *after, global Search *search, Item change,
                  Item filling, Item shedding, bool is_wide)
{
    const uint bit = 1u << (search->turn % PAGE);
    const long end = search->count;
    long same = 0, other = 0;
    List list = {after,
                 0,
                 LONG_MIN,
                 search->target,
                 rate_of(filling, FILLING_CAUTION),
                 rate_of(shedding, SHEDDING_CAUTION)};
    while (same < end && other < end) {
        const long room = before[other].room - change.weight;
        if (room < before[same].room) {
            offer(&list, search, before[same++], is_wide);
        } else if (room > before[same].room) {
            offer(&list, search, changed(before[other++], change, bit), is_wide);
        } else {
            const State a = before[same++], b = changed(before[other++], change, bit);
            offer(&list, search, b.gain > a.gain ? b : a, is_wide);
        }
    }
    while (same < end)
        offer(&list, search, before[same++], is_wide);
    while (other < end)
        offer(&list, search, changed(before[other++], change, bit), is_wide);
    search->target = list.target;
    search->count = list.count;
}

static void turn_page(global State *states, global Entry *log, global Search *search)
{
    for (long i = 0; i < search->count; i++) {
        if (states[i].changes == 0)
            continue;
        log[search->logged] = (Entry){states[i].changes, states[i].earlier, search->turn / PAGE};
        states[i].changes = 0;
        states[i].earlier = search->logged++;
    }
}

/* Takes turns until no state or item is left, the gain `enough` is found, the work reaches `quota`, or the
 * next turn might not fit in the lists or the log. `slack` is the room that the prefix leaves. */
kernel void advance(global const Item *items, long item_count, long split, long slack, long enough,
                    int is_wide, global Search *search, global State *first, global State *second,
                    long list_size, global Entry *log, long log_size, long quota)
{
    if (search->turn == 0)
        first[0] = (State){slack, 0, 0, NO_ENTRY};
    for (; search->turn < item_count && search->count > 0 && search->target <= enough; search->turn++) {
        if (search->work >= quota || 2 * search->count > list_size ||
            search->logged + 2 * search->count > log_size)
            break;
        const Item change = change_of_turn(items, search->turn, split, item_count);
        if (can_reach(slack - change.weight, change.profit, search->target, items[split], is_wide)) {
            const Item filling = filling_after(items, search->turn, split, item_count);
            const Item shedding = shedding_after(items, search->turn, split, item_count);
            global State *before = search->is_in_second ? second : first;
            global State *after = search->is_in_second ? first : second;
            search->work += search->count;
            if (is_wide)
                merge(before, after, search, change, filling, shedding, true);
            else
                merge(before, after, search, change, filling, shedding, false);
            search->is_in_second = !search->is_in_second;
        }
        if (search->turn % PAGE == PAGE - 1)
            turn_page(search->is_in_second ? second : first, log, search);
    }
}
