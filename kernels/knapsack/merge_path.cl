/* The sparse table on a GPU. A binary search for the merge path tells each work-item where its part of a
 * merge begins, and a scan packs the survivors. `advance` takes the stages whose merge fits one tile.
 *
 * GROUP     work-items in a work-group, a power of two
 * PER_ITEM  candidates that each has in a tile */
#include "states.h"

#define TILE (GROUP * PER_ITEM)
#define SCAN_ROW (GROUP < 16 ? GROUP : 16)
#define MOST_ROUNDS 1024 /* in one launch of `advance` */
#define GROUP_KERNEL __attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel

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

/* `split_list` within a tile, whose first `unchanged` keys are of unchanged states. */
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
        if (key.gain > highest && is_promising(key, merge, merge->is_wide)) {
            survivors[i] = place;
            count++;
        }
        highest = max(highest, key.gain);
    }
    return count;
}

/* Writes the survivors of `size` candidates from `first` on, and returns how many there are. */
INLINE uint merge_tile(local Tile *tile, const Merge *merge, global const State *list, long first, int size,
                       global State *merged, global Handover *handover, global Entry *log)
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

    const long highest = gain_before(list, merge, same, other);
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
                              handover, log);
    }
    return total;
}

GROUP_KERNEL void advance(long is_real, global const Limits *given, global const Stage *stages,
                          global Search *search, global State *first, global State *second, global Entry *log,
                          global Handover *handover)
{
    local Tile tile;
    local uint skipped, is_merging;
    if (!is_real)
        return;
    const uint id = get_local_id(0);
    const Limits limits = *given;
    if (id == 0) {
        search->target = max(search->target, limits.target);
        handover->logged = search->logged;
        skipped = GROUP;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int round = 0;
    do {
        /* Most stages offer a change that cannot reach the target, so each work-item looks at one. */
        if (is_worth_a_stage(stages[min(search->stage + id, limits.last_stage - 1)].change, search->target,
                             &limits))
            atomic_min(&skipped, id);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (id == 0) {
            search->stage = min(search->stage + skipped, limits.last_stage);
            is_merging = goes_on(search, &limits);
            handover->merge.count = 0;
            if (is_merging && skipped < GROUP) {
                begin_merge(search, stages, search->is_in_second ? second : first, limits.is_wide, handover,
                            log);
                is_merging = 2 * search->count <= TILE;
            }
            skipped = GROUP;
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        const Merge merge = handover->merge;
        const int size = is_merging ? 2 * merge.count : 0;
        const uint count = merge_tile(&tile, &merge, merge.is_in_second ? second : first, 0, size,
                                      merge.is_in_second ? first : second, handover, log);
        round = is_merging ? round + 1 : MOST_ROUNDS;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (id == 0 && size > 0) {
            search->count = count;
            search->logged = handover->logged;
            search->is_in_second = !merge.is_in_second;
            handover->merge.count = 0;
        }
    } while (round < MOST_ROUNDS);
}

/* The candidates of each of `spans` work-groups: whole tiles. */
INLINE long span_length(long count, long spans)
{
    return (2 * count + spans * TILE - 1) / (spans * TILE) * TILE;
}

/* Each work-group merges a span into the same place of the other buffer, and counts its survivors. */
GROUP_KERNEL void merge_spans(long spans, global Handover *handover, global State *first,
                              global State *second, global uint *counts, global Entry *log)
{
    local Tile tile;
    if (spans == 0)
        return;
    const uint span = get_global_id(0) / GROUP;
    const long length = span_length(handover->merge.count, spans), start = span * length,
               end = min(start + length, 2 * handover->merge.count);
    if (start >= end)
        return;
    const Merge merge = handover->merge;
    global const State *list = merge.is_in_second ? second : first;
    global State *merged = merge.is_in_second ? first : second;
    uint count = 0;
    for (long at = start; at < end; at += TILE)
        count += merge_tile(&tile, &merge, list, at, min(end - at, (long)TILE), merged + start + count,
                            handover, log);
    if (get_local_id(0) == 0)
        counts[span] = count;
}

/* Copies the spans back over the list, end to end. */
GROUP_KERNEL void pack_spans(long spans, global const Handover *handover, global long *first,
                             global long *second, global const uint *counts, global Search *search)
{
    local Scan scan;
    if (spans == 0)
        return;
    const uint id = get_local_id(0), span = get_global_id(0) / GROUP;
    const long candidates = 2 * handover->merge.count, length = span_length(handover->merge.count, spans),
               start = span * length;
    if (start >= candidates)
        return;
    uint share = 0, earlier;
    for (uint i = id; i < span; i += GROUP)
        share += counts[i];
    exclusive_sum(&scan, share, &earlier);

    const long words = sizeof(State) / sizeof(long), count = counts[span];
    global long *list = handover->merge.is_in_second ? second : first;
    global const long *merged = handover->merge.is_in_second ? first : second;
    for (long i = id; i < count * words; i += GROUP)
        list[earlier * words + i] = merged[start * words + i];
    if (id == 0 && start + length >= candidates) {
        search->count = earlier + count;
        search->logged = handover->logged;
    }
}
