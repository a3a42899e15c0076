/* The knapsack table kept sparse: a row is the list of its steps, the states that no lighter one matches in
 * profit.
 *
 * Items are sorted by falling profit per weight, and the first `split` of them are the greedy prefix. A state
 * is a change to that prefix. Turns work outwards from the split, each letting one more item be added or
 * removed, and a state is dropped once its linear bound falls short of the target. The merge is serial, so
 * one work-item runs it. */

/* A state holds the changes of this many turns itself; earlier ones are in the log. */
#define PAGE 32
#define NO_ENTRY 0xffffffffu

typedef struct {
    long weight, profit;
} Item;

typedef struct {
    long room, gain; /* the capacity left, negative when over; the profit beyond the prefix's */
    uint changes, earlier;
} State;

typedef struct {
    uint changes, earlier, page;
} Entry;

/* What lasts from launch to launch. The host knows the fields by position. */
typedef struct {
    long turn, count, logged, work;
    long target; /* the least gain that is of interest: one more than the best so far */
    long is_in_second, best_changes, best_earlier, best_page;
} Search;

/* Whether a * b + c * d >= 0. Unless `is_wide`, that sum is known to fit in 64 bits. */
static inline bool is_not_negative(long a, long b, long c, long d, bool is_wide)
{
    const ulong first = (ulong)a * (ulong)b, low = first + (ulong)c * (ulong)d;
    return is_wide ? mul_hi(a, b) + mul_hi(c, d) + (low < first) >= 0 : (long)low >= 0;
}

/* Whether the target is reached if the room is filled, or the excess shed, at an item's profit per weight. */
static inline bool can_reach(long room, long gain, long target, Item rate, bool is_wide)
{
    return is_not_negative(gain - target, rate.weight, room, rate.profit, is_wide);
}

/* How many of the first turns add an item. Adding and removing alternate while both can. */
static inline long additions(long turns, long split, long item_count)
{
    return min(item_count - split, max((turns + 1) / 2, turns - split));
}

static inline long item_of_turn(long turn, long split, long item_count)
{
    const long added = additions(turn, split, item_count);
    return additions(turn + 1, split, item_count) > added ? split + added : split - 1 - (turn - added);
}

/* Merges a list, in order of falling room, with its copy that has made one more change. */
static inline __attribute__((always_inline)) long merge(global const State *before, global State *after,
                                                        Search *search, Item change, Item filling,
                                                        Item shedding, bool is_wide)
{
    const long count = search->count;
    const uint bit = 1u << (search->turn % PAGE);
    long same = 0, changed = 0, kept = 0, highest = LONG_MIN, target = search->target;
    while (same < count || changed < count) {
        const long same_room = same < count ? before[same].room : LONG_MIN;
        const long changed_room = changed < count ? before[changed].room - change.weight : LONG_MIN;
        State state;
        if (changed_room > same_room ||
            (changed_room == same_room && before[changed].gain + change.profit > before[same].gain)) {
            state = before[changed++];
            state.room = changed_room;
            state.gain += change.profit;
            state.changes |= bit;
        } else {
            state = before[same++];
        }
        if (state.gain <= highest)
            continue;
        highest = state.gain;
        if (state.room >= 0 && state.gain >= target) {
            target = state.gain + 1;
            search->best_changes = state.changes;
            search->best_earlier = state.earlier;
            search->best_page = search->turn / PAGE;
        }
        if (can_reach(state.room, state.gain, target, state.room >= 0 ? filling : shedding, is_wide))
            after[kept++] = state;
    }
    search->target = target;
    return kept;
}

static void turn_page(global State *states, global Entry *log, Search *search)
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
                    int is_wide, global Search *saved, global State *first, global State *second,
                    long list_size, global Entry *log, long log_size, long quota)
{
    Search search = *saved;
    if (search.turn == 0)
        first[0] = (State){slack, 0, 0, NO_ENTRY};
    for (; search.turn < item_count && search.count > 0 && search.target <= enough; search.turn++) {
        if (search.work >= quota || 2 * search.count > list_size ||
            search.logged + 2 * search.count > log_size)
            break;
        const long index = item_of_turn(search.turn, split, item_count), sign = index < split ? -1 : 1;
        const Item change = {sign * items[index].weight, sign * items[index].profit};
        if (can_reach(slack - change.weight, change.profit, search.target, items[split], is_wide)) {
            const long added = additions(search.turn + 1, split, item_count),
                       removed = search.turn + 1 - added;
            const Item filling = split + added < item_count ? items[split + added] : (Item){1, 0};
            const Item shedding = removed < split ? items[split - 1 - removed] : (Item){0, 1};
            global State *before = search.is_in_second ? second : first;
            global State *after = search.is_in_second ? first : second;
            search.work += search.count;
            search.count = is_wide ? merge(before, after, &search, change, filling, shedding, true)
                                   : merge(before, after, &search, change, filling, shedding, false);
            search.is_in_second = !search.is_in_second;
        }
        if (search.turn % PAGE == PAGE - 1)
            turn_page(search.is_in_second ? second : first, log, &search);
    }
    *saved = search;
}

/* Marks the items in which the best state differs from the prefix. */
kernel void trace(global const Search *search, global const Entry *log, long item_count, long split,
                  global char *is_changed)
{
    Entry entry = {search->best_changes, search->best_earlier, search->best_page};
    for (;; entry = log[entry.earlier]) {
        for (int bit = 0; bit < PAGE; bit++) {
            if (entry.changes >> bit & 1)
                is_changed[item_of_turn((long)entry.page * PAGE + bit, split, item_count)] = 1;
        }
        if (entry.earlier == NO_ENTRY)
            return;
    }
}
