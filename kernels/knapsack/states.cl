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
#define INLINE static inline __attribute__((always_inline))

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

/* The profit per weight at which a state's room can be filled, or its excess shed. */
typedef struct {
    Item exact;
    float cautious; /* off by more than a float's rounding, to the state's disadvantage */
} Rate;

/* A list in the making, in order of falling room. */
typedef struct {
    global State *end;
    long highest; /* gain so far */
    long target;
    Rate filling, shedding;
} List;

INLINE Rate rate_of(Item item, float caution)
{
    return (Rate){item, (float)item.profit / (float)item.weight * caution};
}

/* A CPU driver may build mul_hi from four products, so a float settles the clear cases. */
INLINE bool is_promising(State state, long target, Rate rate, bool is_wide)
{
    return (is_wide && (float)state.room * rate.cautious > (float)(target - state.gain)) ||
           can_reach(state.room, state.gain, target, rate.exact, is_wide);
}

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
        *list->end++ = state;
}

INLINE State changed(State state, Item change, uint bit)
{
    return (State){state.room - change.weight, state.gain + change.profit, state.changes | bit,
                   state.earlier};
}

/* Merges a list with its copy that has made one more change. */
INLINE void merge(global const State *before, global State *after, global Search *search, Item change,
                  Item filling, Item shedding, bool is_wide)
{
    const uint bit = 1u << (search->turn % PAGE);
    global const State *same = before, *other = before, *const end = before + search->count;
    List list = {after, LONG_MIN, search->target, rate_of(filling, 1 - 0x1p-19f),
                 rate_of(shedding, 1 + 0x1p-19f)};
    while (same < end && other < end) {
        const long room = other->room - change.weight;
        if (room < same->room) {
            offer(&list, search, *same++, is_wide);
        } else if (room > same->room) {
            offer(&list, search, changed(*other++, change, bit), is_wide);
        } else {
            const State a = *same++, b = changed(*other++, change, bit);
            offer(&list, search, b.gain > a.gain ? b : a, is_wide);
        }
    }
    while (same < end)
        offer(&list, search, *same++, is_wide);
    while (other < end)
        offer(&list, search, changed(*other++, change, bit), is_wide);
    search->target = list.target;
    search->count = list.end - after;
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
        const long index = item_of_turn(search->turn, split, item_count), sign = index < split ? -1 : 1;
        const Item change = {sign * items[index].weight, sign * items[index].profit};
        if (can_reach(slack - change.weight, change.profit, search->target, items[split], is_wide)) {
            const long added = additions(search->turn + 1, split, item_count),
                       removed = search->turn + 1 - added;
            const Item filling = split + added < item_count ? items[split + added] : (Item){1, 0};
            const Item shedding = removed < split ? items[split - 1 - removed] : (Item){0, 1};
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
