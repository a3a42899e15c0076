/* The knapsack table, one row at a time: after an item, row[c] = max(row[c], row[c - weight] + profit).
 *
 * Every cell holds the profit of some set of the items so far that weighs at most c. An item updates only its
 * band of capacities, so cells outside it are merely too low. A buffer is a window on the row: its first
 * element is capacity `origin`, a multiple of WIDTH.
 *
 * CELL is ushort, uint or ulong, and holds the profit of any set that fits. */
#include "simd.h"

/* For the blocked schedule, in cells: what one item updates before the next takes over, and how far the items
 * of a run may trail each other while they share the first or the second level of cache. */
#define TILE ((long)(8192 / sizeof(CELL)))
#define NEAR_REACH ((long)(20480 / sizeof(CELL)))
#define FAR_REACH ((long)(196608 / sizeof(CELL)))
#define SHORTEST_RUN 4
#define LONGEST_RUN 64

typedef SIMD(CELL) cellv;

/* Lanes at any cell's address. PoCL splits vstore into pieces, as small as bytes, which halves the speed. */
typedef struct __attribute__((packed, aligned(sizeof(CELL)))) {
    cellv lanes;
} Cells;

/* Whether an item was taken: a bit for each of WIDTH capacities from a multiple of WIDTH. They start as 0. */
#define CLENGINE_UNCHECKED_POINTERS /* checking Choices would take one more build */
#if WIDTH == 16
typedef ushort Choices;
#else
typedef uchar Choices;
#endif

/* An item and its band, low <= c < end. It can be taken from `taking` up, and taking - weight >= origin. */
typedef struct {
    long weight, profit;
    long low, taking, end;
    long choices; /* those of capacity c are at choices + c / WIDTH */
} Step;

/* The step's capacities as positions in a window. */
SIMD_INLINE Step in_window(Step step, long origin)
{
    step.low -= origin;
    step.taking -= origin;
    step.end -= origin;
    step.choices += origin / WIDTH;
    return step;
}

SIMD_INLINE long choices_at(Step step, ulong c)
{
    return step.choices + (long)(c / WIDTH);
}

SIMD_INLINE Choices lanes_above(cellv a, cellv b)
{
#ifdef SIMD_SIGN_BITS
    return SIMD_SIGN_BITS(__builtin_convertvector(a > b, maskv));
#else
#define BIT_OF(lane) (CELL)(1 << lane)
    const cellv bits = a > b ? (cellv)(SIMD_LANES(BIT_OF)) : (cellv)0;
    return (Choices)simd_fold(bits, |);
#endif
}

SIMD_INLINE void update_cell(global const CELL *before, global CELL *after, long c, Step step,
                             global Choices *choices, bool records)
{
    const CELL left = before[c], taken = before[c - step.weight] + (CELL)step.profit;
    after[c] = taken > left ? taken : left;
    if (records)
        choices[choices_at(step, c)] |= (taken > left) << (ulong)c % WIDTH;
}

/* `c` is a multiple of WIDTH. */
SIMD_INLINE void update_lanes(global const CELL *before, global CELL *after, long c, Step step,
                              global Choices *choices, bool records)
{
    const cellv left = ((global const Cells *)(before + c))->lanes;
    const cellv taken = ((global const Cells *)(before + c - step.weight))->lanes + (CELL)step.profit;
    ((global Cells *)(after + c))->lanes = taken > left ? taken : left;
    if (records)
        choices[choices_at(step, c)] = lanes_above(taken, left);
}

/* The split schedule: one item a launch, and WIDTH cells of its band for each work-item. */
kernel void advance_split(global const CELL *before, global CELL *after, global const Step *steps, int index,
                          long origin, global Choices *choices, int records)
{
    const Step step = in_window(steps[index], origin);
    const long first = (step.low & -WIDTH) + (long)get_global_id(0) * WIDTH;
    if (first >= step.taking && first + WIDTH <= step.end) {
        update_lanes(before, after, first, step, choices, records);
        return;
    }
    for (long c = first; c < min(first + WIDTH, step.end); c++) {
        if (c >= step.taking)
            update_cell(before, after, c, step, choices, records);
        else
            after[c] = before[c];
    }
}

#ifdef GROUP
#define GROUP_TILE (GROUP * PER_ITEM)

/* The split schedule for the steps first <= i < end at once, at one lane. A work-group carries a tile of the
 * row through them in local memory. Its first `halo` cells are as many as the steps reach down in all: they
 * are worked out only for the sake of the rest, and belong to the tile before. */
__attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel void
advance_tiled(global const CELL *before, global CELL *after, global const Step *steps, int first, int end,
              int halo, long origin, global Choices *choices, int records)
{
    local CELL tile[GROUP_TILE];
    const int id = get_local_id(0);
    const long base =
        steps[first].low - origin - halo + (long)(get_global_id(0) / GROUP) * (GROUP_TILE - halo);
    const long top = steps[end - 1].end - origin;
    CELL cells[PER_ITEM];
    for (int k = 0; k < PER_ITEM; k++)
        cells[k] = before[clamp(base + k * GROUP + id, 0L, top - 1)];
    for (int i = first; i < end; i++) {
        for (int k = 0; k < PER_ITEM; k++)
            tile[k * GROUP + id] = cells[k];
        barrier(CLK_LOCAL_MEM_FENCE);
        const Step step = in_window(steps[i], origin + base);
        const int weight = min(step.weight, (long)GROUP_TILE);
        const int taking = clamp(step.taking, (long)weight, (long)GROUP_TILE),
                  stop = clamp(step.end, 0L, (long)GROUP_TILE);
        for (int k = 0; k < PER_ITEM; k++) {
            const int c = k * GROUP + id;
            const CELL taken = tile[max(c - weight, 0)] + (CELL)step.profit;
            const bool is_in_band = c >= taking && c < stop, is_taken = is_in_band && taken > cells[k];
            cells[k] = is_taken ? taken : cells[k];
            if (records && is_taken && c >= halo)
                choices[step.choices + c] = 1;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int k = 0; k < PER_ITEM; k++) {
        const int c = k * GROUP + id;
        if (c >= halo && base + c < top)
            after[base + c] = cells[k];
    }
}
#endif

/* Downwards, so that a cell is read before the same item overwrites it. */
SIMD_INLINE void update_in_place(global CELL *row, long low, long end, Step step, global Choices *choices,
                                 bool records)
{
    long c = end;
    while (c > low && c % WIDTH != 0)
        update_cell(row, row, --c, step, choices, records);
    for (; c - 4 * WIDTH >= low; c -= 4 * WIDTH) { /* PoCL ignores a pragma to unroll */
        update_lanes(row, row, c - WIDTH, step, choices, records);
        update_lanes(row, row, c - 2 * WIDTH, step, choices, records);
        update_lanes(row, row, c - 3 * WIDTH, step, choices, records);
        update_lanes(row, row, c - 4 * WIDTH, step, choices, records);
    }
    for (; c - WIDTH >= low; c -= WIDTH)
        update_lanes(row, row, c - WIDTH, step, choices, records);
    while (c > low)
        update_cell(row, row, --c, step, choices, records);
}

/* How far an item stays above the one before it, so that it reads only cells that that one has finished. */
SIMD_INLINE long lag(long weight)
{
    return (weight + WIDTH - 1) & -WIDTH;
}

static int run_length(global const Step *steps, int count, long reach)
{
    int length = 1;
    while (length < min(count, LONGEST_RUN) && (reach -= lag(steps[length].weight)) >= 0)
        length++;
    return length;
}

/* The items of a run go down the row together, a tile at a time, so that memory is crossed once for all. */
SIMD_INLINE void advance_run(global CELL *row, global const Step *steps, int count, long origin,
                             global Choices *choices, bool records)
{
    long top = LONG_MIN, bottom = LONG_MAX, shift = 0;
    for (int i = 0; i < count; i++) {
        shift += i > 0 ? lag(steps[i].weight) : 0;
        top = max(top, steps[i].end - origin - shift);
        bottom = min(bottom, steps[i].taking - origin - shift);
    }
    for (top = lag(top); top > bottom; top -= TILE) {
        long end = top;
        for (int i = 0; i < count; i++) {
            const Step step = in_window(steps[i], origin);
            end += i > 0 ? lag(step.weight) : 0;
            update_in_place(row, max(end - TILE, step.taking), min(end, step.end), step, choices, records);
        }
    }
}

/* The blocked schedule: one work-item applies the steps first <= i < end in place. */
kernel void advance_blocked(global CELL *row, global const Step *steps, int first, int end, long origin,
                            global Choices *choices, int records)
{
    for (int length; first < end; first += length) {
        length = run_length(steps + first, end - first, NEAR_REACH);
        if (length < SHORTEST_RUN)
            length = run_length(steps + first, end - first, FAR_REACH);
        if (records)
            advance_run(row, steps + first, length, origin, choices, true);
        else
            advance_run(row, steps + first, length, origin, choices, false);
    }
}

/* Shares a capacity between two rows: maximises rising[first + i] + falling[last - i] over i < count.
 * Each of `size` work-items reports its best sum, that sum's i, and its part from `rising`. */
kernel void join(global const CELL *rising, long first, global const CELL *falling, long last, long count,
                 long size, global long *reports)
{
    const long id = get_global_id(0);
#if WIDTH == 1
    const long start = id, end = count, stride = size;
#else
    const long share = (count + size - 1) / size, start = id * share, end = min(start + share, count),
               stride = 1;
#endif
    long best = -1, place = 0;
    for (long i = start; i < end; i += stride) {
        const long sum = (long)rising[first + i] + (long)falling[last - i];
        if (sum > best) {
            best = sum;
            place = i;
        }
    }
    vstore3((long3)(best, place, (long)rising[first + place]), id, reports);
}

/* One work-item follows the recorded choices back from a capacity of the last row. */
kernel void trace(global const Step *steps, int count, global const Choices *choices, long capacity,
                  global char *taken, int offset)
{
    for (int i = count - 1; i >= 0; i--) {
        const Step step = steps[i];
        const bool is_in_band = capacity >= step.taking && capacity < step.end;
        taken[offset + i] =
            is_in_band & choices[is_in_band ? choices_at(step, capacity) : 0] >> capacity % WIDTH;
        capacity -= taken[offset + i] ? step.weight : 0;
    }
}
