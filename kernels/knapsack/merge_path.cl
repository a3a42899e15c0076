/* The sparse table on a GPU. A turn merges the list with its changed copy, and a binary search for the merge
 * path tells each work-item where its part of that begins. Gains rise along both lists, so the state before
 * it in each says whether a candidate is dominated. A scan then packs the survivors.
 *
 * `advance` takes turns in one work-group while a merge fits a tile. It leaves a longer one to `merge_spans`
 * and `pack_spans`, which must follow it, and do nothing otherwise.
 *
 * GROUP     work-items in a work-group, a power of two
 * PER_ITEM  candidates that each has in a tile */
#include "states.h"

#define TILE (GROUP * PER_ITEM)
#define SCAN_ROW (GROUP < 16 ? GROUP : 16)
#define MOST_ROUNDS 1024 /* in one launch of `advance` */
#define GROUP_KERNEL __attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel

typedef struct {
    Item change, filling, shedding;
    long count; /* of the list; 0 if there is nothing to merge */
    long target;
    uint turn, list_page, is_in_second, is_wide;
} Merge;

/* What the kernels of a turn pass on. It starts as zeros, and the host allows it 128 bytes. */
typedef struct {
    Merge merge;
    uint page;   /* that of the changes which the list's states hold */
    uint logged; /* the search's, in a size that can be counted atomically */
} Turn;

typedef struct {
    long room, gain;
} Key;

typedef struct {
    uint counts[GROUP], row_sums[GROUP / SCAN_ROW];
} Scan;

typedef struct {
    Key keys[TILE]; /* a run of the list, and then a run of its changed copy */
    long splits[2];
    Scan scan;
    ushort survivors[TILE];
} Tile;

/* The sum of the counts of all earlier work-items. */
INLINE uint exclusive_sum(local Scan *scan, uint count, uint *total)
{
    const uint id = get_local_id(0);
    scan->counts[id] = count;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < GROUP / SCAN_ROW) {
        uint sum = 0;
        for (uint i = id * SCAN_ROW; i < (id + 1) * SCAN_ROW; i++) {
            const uint next = scan->counts[i];
            scan->counts[i] = sum;
            sum += next;
        }
        scan->row_sums[id] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint earlier = scan->counts[id];
    *total = 0;
    for (uint row = 0; row < GROUP / SCAN_ROW; row++) {
        earlier += row < id / SCAN_ROW ? scan->row_sums[row] : 0;
        *total += scan->row_sums[row];
    }
    return earlier;
}

INLINE Key key_of(global const State *list, long index, Item change)
{
    return (Key){list[index].room - change.weight, list[index].gain + change.profit};
}

/* Of two states with the same room the better comes first, and so dominates the other. */
INLINE bool precedes(Key same, Key other)
{
    return same.room > other.room || (same.room == other.room && same.gain >= other.gain);
}

/* How many of the first candidates are unchanged states. */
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

/* The same within a tile, whose first `unchanged` keys are of unchanged states. */
INLINE int split_tile(local const Key *keys, int unchanged, int size, int candidates)
{
    int low = max(candidates - (size - unchanged), 0), high = min(candidates, unchanged);
    while (low < high) {
        const int middle = (low + high) / 2;
        if (precedes(keys[middle], keys[unchanged + candidates - 1 - middle]))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

INLINE bool is_worth_keeping(const Merge *merge, Key key)
{
    const Rate rate =
        key.room >= 0 ? rate_of(merge->filling, FILLING_CAUTION) : rate_of(merge->shedding, SHEDDING_CAUTION);
    return is_promising((State){key.room, key.gain, 0, 0}, merge->target, rate, merge->is_wide);
}

/* Lists the survivors of this work-item's candidates, and returns how many there are. `highest` is the gain
 * before the tile. */
INLINE uint select_survivors(local const Key *keys, const Merge *merge, int unchanged, int size, long highest,
                             ushort survivors[PER_ITEM])
{
    const int first = min((int)get_local_id(0) * PER_ITEM, size);
    int same = split_tile(keys, unchanged, size, first), other = unchanged + first - same;
    highest = max(highest, same > 0 ? keys[max(same - 1, 0)].gain : LONG_MIN);
    highest = max(highest, other > unchanged ? keys[max(other - 1, 0)].gain : LONG_MIN);
    uint count = 0;
    for (int i = 0; i < PER_ITEM; i++) {
        survivors[i] = TILE;
        if (first + i >= size)
            continue;
        const Key a = keys[min(same, size - 1)], b = keys[min(other, size - 1)];
        const bool is_same = other == size || (same < unchanged && precedes(a, b));
        const Key key = is_same ? a : b;
        const int place = is_same ? same++ : other++;
        if (key.gain > highest && is_worth_keeping(merge, key)) {
            survivors[i] = place;
            count++;
        }
        highest = max(highest, key.gain);
    }
    return count;
}

/* A state of the next list. If the turn is on a new page, its changes so far go to the log. */
INLINE State successor(State state, bool is_changed, const Merge *merge, global Turn *turn, global Entry *log)
{
    if (merge->list_page != merge->turn / PAGE && state.changes != 0) {
        const uint entry = atomic_inc(&turn->logged);
        log[entry] = (Entry){state.changes, state.earlier, merge->list_page};
        state.changes = 0;
        state.earlier = entry;
    }
    return is_changed ? changed(state, merge->change, 1u << merge->turn % PAGE) : state;
}

/* Writes the survivors of `size` candidates from `first` on, and returns how many there are. */
INLINE uint merge_tile(local Tile *tile, const Merge *merge, global const State *list, long first, int size,
                       global State *merged, global Turn *turn, global Entry *log)
{
    const int id = get_local_id(0);
    for (int i = id; i < 2; i += GROUP)
        tile->splits[i] = split_list(list, merge, first + i * size);
    barrier(CLK_LOCAL_MEM_FENCE);
    const long same = tile->splits[0], other = first - same;
    const int unchanged = tile->splits[1] - same;
    for (int i = id; i < size; i += GROUP)
        tile->keys[i] = key_of(list, i < unchanged ? same + i : other + i - unchanged,
                               i < unchanged ? (Item){0, 0} : merge->change);
    barrier(CLK_LOCAL_MEM_FENCE);

    const long highest = max(same > 0 ? list[max(same - 1, 0L)].gain : LONG_MIN,
                             other > 0 ? list[max(other - 1, 0L)].gain + merge->change.profit : LONG_MIN);
    ushort survivors[PER_ITEM];
    uint total;
    uint at = exclusive_sum(&tile->scan,
                            select_survivors(tile->keys, merge, unchanged, size, highest, survivors), &total);
    for (int i = 0; i < PER_ITEM; i++) {
        if (survivors[i] != TILE)
            tile->survivors[at++] = survivors[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = id; i < total; i += GROUP) {
        const int place = tile->survivors[i];
        const bool is_changed = place >= unchanged;
        merged[i] = successor(list[is_changed ? other + place - unchanged : same + place], is_changed, merge,
                              turn, log);
    }
    return total;
}

/* The best solution that a merge makes is the last changed state that still fits. */
INLINE void raise_target(global Search *search, const Merge *merge, global const State *list,
                         global Turn *turn, global Entry *log)
{
    long fitting = 0;
    for (long end = merge->count; fitting < end;) {
        const long middle = (fitting + end) / 2;
        if (list[middle].room >= merge->change.weight)
            fitting = middle + 1;
        else
            end = middle;
    }
    const State last = list[max(fitting - 1, 0L)];
    if (fitting == 0 || last.gain + merge->change.profit < search->target)
        return;
    const State best = successor(last, true, merge, turn, log);
    search->target = best.gain + 1;
    search->best_changes = best.changes;
    search->best_earlier = best.earlier;
    search->best_page = merge->turn / PAGE;
}

/* The arguments and the reasons to stop are those of states.cl. */
GROUP_KERNEL void advance(global const Item *items, long item_count, long split, long slack, long enough,
                          int is_wide, global Search *search, global State *first, global State *second,
                          long list_size, global Entry *log, long log_size, long quota, global Turn *turn)
{
    local Tile tile;
    local uint skipped, goes_on;
    const uint id = get_local_id(0);
    if (id == 0) {
        if (search->turn == 0)
            first[0] = (State){slack, 0, 0, NO_ENTRY};
        turn->logged = search->logged;
        skipped = GROUP;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int round = 0;
    do {
        /* Most turns offer a change that cannot reach the target, so each work-item looks at one. */
        const Item change = change_of_turn(items, min(search->turn + id, item_count - 1), split, item_count);
        if (can_reach(slack - change.weight, change.profit, search->target, items[split], is_wide))
            atomic_min(&skipped, id);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (id == 0) {
            const long next = search->turn = min(search->turn + skipped, item_count), count = search->count;
            goes_on = next < item_count && count > 0 && search->target <= enough && search->work < quota &&
                      2 * count <= list_size && search->logged + 2 * count < log_size;
            turn->merge.count = 0;
            if (goes_on && skipped < GROUP) {
                Merge merge = {change_of_turn(items, next, split, item_count),
                               filling_after(items, next, split, item_count),
                               shedding_after(items, next, split, item_count),
                               count,
                               0,
                               next,
                               turn->page,
                               search->is_in_second,
                               is_wide};
                raise_target(search, &merge, merge.is_in_second ? second : first, turn, log);
                merge.target = search->target;
                turn->merge = merge;
                turn->page = next / PAGE;
                search->turn++;
                search->work += count;
                goes_on = 2 * count <= TILE;
            }
            skipped = GROUP;
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        const Merge merge = turn->merge;
        const int size = goes_on ? 2 * merge.count : 0;
        const uint count = merge_tile(&tile, &merge, merge.is_in_second ? second : first, 0, size,
                                      merge.is_in_second ? first : second, turn, log);
        round = goes_on ? round + 1 : MOST_ROUNDS;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (id == 0 && size > 0) {
            search->count = count;
            search->logged = turn->logged;
            search->is_in_second = !merge.is_in_second;
            turn->merge.count = 0;
        }
    } while (round < MOST_ROUNDS);
}

/* The candidates of each of `spans` work-groups: whole tiles. */
INLINE long span_length(long count, uint spans)
{
    return (2 * count + (long)spans * TILE - 1) / ((long)spans * TILE) * TILE;
}

/* Each work-group merges a span into the same place of the other buffer, and counts its survivors. */
GROUP_KERNEL void merge_spans(global Turn *turn, global State *first, global State *second, uint spans,
                              global uint *counts, global Entry *log)
{
    local Tile tile;
    const uint span = get_global_id(0) / GROUP;
    const long length = span_length(turn->merge.count, spans), start = span * length,
               end = min(start + length, 2 * turn->merge.count);
    if (start >= end)
        return;
    const Merge merge = turn->merge;
    global const State *list = merge.is_in_second ? second : first;
    global State *merged = merge.is_in_second ? first : second;
    uint count = 0;
    for (long at = start; at < end; at += TILE)
        count +=
            merge_tile(&tile, &merge, list, at, min(end - at, (long)TILE), merged + start + count, turn, log);
    if (get_local_id(0) == 0)
        counts[span] = count;
}

/* Copies the spans back over the list, end to end. */
GROUP_KERNEL void pack_spans(global const Turn *turn, global long *first, global long *second, uint spans,
                             global const uint *counts, global Search *search)
{
    local Scan scan;
    const uint id = get_local_id(0), span = get_global_id(0) / GROUP;
    const long candidates = 2 * turn->merge.count, length = span_length(turn->merge.count, spans),
               start = span * length;
    if (start >= candidates)
        return;
    uint share = 0, earlier;
    for (uint i = id; i < span; i += GROUP)
        share += counts[i];
    exclusive_sum(&scan, share, &earlier);

    const long words = sizeof(State) / sizeof(long), count = counts[span];
    global long *list = turn->merge.is_in_second ? second : first;
    global const long *merged = turn->merge.is_in_second ? first : second;
    for (long i = id; i < count * words; i += GROUP)
        list[earlier * words + i] = merged[start * words + i];
    if (id == 0 && start + length >= candidates) {
        search->count = earlier + count;
        search->logged = turn->logged;
    }
}
