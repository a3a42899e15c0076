/* The knapsack table kept sparse: a row is the list of its steps, the states that no lighter one matches in
 * profit.
 *
 * Items are sorted by falling profit per weight, and the first `split` of them are the greedy prefix. A state
 * is a change to that prefix. Turns work outwards from the split, each letting one more item be added or
 * removed, and a state is dropped once its linear bound falls short of the target. states.cl merges on one
 * work-item, and merge_path.cl with work-groups. */

/* A state holds the changes of this many turns itself; earlier ones are in the log. */
#define PAGE 32
#define NO_ENTRY 0 /* a real place in the log, since Mesa loads an entry before it tests the index */
#define FILLING_CAUTION (1 - 0x1p-19f)
#define SHEDDING_CAUTION (1 + 0x1p-19f)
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

INLINE State changed(State state, Item change, uint bit)
{
    return (State){state.room - change.weight, state.gain + change.profit, state.changes | bit,
                   state.earlier};
}

/* The change that a turn offers. */
INLINE Item change_of_turn(global const Item *items, long turn, long split, long item_count)
{
    const long index = item_of_turn(turn, split, item_count), sign = index < split ? -1 : 1;
    return (Item){sign * items[index].weight, sign * items[index].profit};
}

/* The best item that can still be added after a turn. */
INLINE Item filling_after(global const Item *items, long turn, long split, long item_count)
{
    const long index = split + additions(turn + 1, split, item_count);
    const Item item = items[min(index, item_count - 1)];
    return index < item_count ? item : (Item){1, 0};
}

/* The worst item that can still be removed after a turn. */
INLINE Item shedding_after(global const Item *items, long turn, long split, long item_count)
{
    const long index = split - 1 - (turn + 1 - additions(turn + 1, split, item_count));
    const Item item = items[max(index, 0L)];
    return index >= 0 ? item : (Item){0, 1};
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
