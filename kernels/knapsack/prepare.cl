/* From an instance to what the bounds need, and from a solution back.
 *
 * Items are sorted by falling profit per weight, so that equal ones meet. Those form a kind, which is cut
 * into bundles of 1, 2, 4 and so on: any number of them is a sum of bundles. The rest of the solver sees only
 * bundles. */
#include "ratios.h"

typedef struct {
    Item item;
    long position; /* from 0 */
} Placed;

typedef struct {
    Item item; /* one of them, less the common divisors */
    long count;
    long first; /* in the sorted items */
} Kind;

/* The host knows the fields by position. */
typedef struct {
    long kinds, bundles, weightless; /* that last many sorted items are in every solution */
    long weightless_profit, profit_unit, capacity;
    long split, profit, slack; /* of the prefix of bundles that fits */
    long greedy_gain, prefix_items;
    Item total, largest, rate;
} Summary;

typedef struct {
    long key;
    uint kind, unused;
} Keyed;

/* An item that cannot help gets no profit, and so comes last. */
kernel void place_items(long count, long span, long capacity, global const long *profits,
                        global const long *weights, global Placed *placed)
{
    const long first = get_global_id(0) * span;
    for (long i = first; i < min(first + span, count); i++) {
        const bool helps = profits[i] > 0 && weights[i] <= capacity;
        placed[i] = (Placed){{helps ? weights[i] : 1, helps ? profits[i] : 0}, i};
    }
}

/* Ties are scrambled, since a subset of like weights reaches few sums. Equal items keep their order. */
INLINE bool must_pass(Item later, Item earlier)
{
    const ulong scrambler = 0x9E3779B97F4A7C15UL;
    const bool is_before = (ulong)later.weight * scrambler < (ulong)earlier.weight * scrambler;
    return is_richer(later, earlier) | (!is_richer(earlier, later) & is_before);
}

/* One pass of a merge sort, over sorted runs of a length. A work-item writes a span of the result. */
kernel void merge_runs(long count, long span, long run, global const Placed *from, global Placed *to)
{
    const long end = min((long)(get_global_id(0) + 1) * span, count);
    for (long at = get_global_id(0) * span; at < end;) {
        const long start = at & -2 * run, middle = min(start + run, count), stop = min(middle + run, count);
        long left = max(start, at - (stop - middle));
        for (long high = min(at, middle); left < high;) {
            const long tried = (left + high) / 2;
            if (must_pass(from[middle + at - 1 - tried].item, from[tried].item))
                high = tried;
            else
                left = tried + 1;
        }
        for (long right = middle + at - left; at < min(stop, end); at++) {
            const bool passes = must_pass(from[min(right, stop - 1)].item, from[min(left, middle - 1)].item);
            const bool is_right = (left == middle) | ((right < stop) & passes);
            to[at] = from[is_right ? right : left];
            right += is_right, left += !is_right;
        }
    }
}

static long common_divisor(long a, long b)
{
    while (a != 1 && b != 0) {
        const long rest = a % b;
        a = b, b = rest;
    }
    return a;
}

INLINE long quantity_of(Placed placed, global const long *quantities, long has_quantities)
{
    return has_quantities ? quantities[placed.position] : 1;
}

/* Lists the kinds, with no more of each than can fit. One work-item does it. */
kernel void find_kinds(long count, long capacity, long has_quantities, global const Placed *sorted,
                       global const long *quantities, global Kind *kinds, global Summary *summary)
{
    if (count == 0)
        return;
    long i = 0, found = 0, weightless_profit = 0;
    for (; i < count && sorted[i].item.weight == 0; i++)
        weightless_profit += sorted[i].item.profit * quantity_of(sorted[i], quantities, has_quantities);
    summary->weightless = i, summary->weightless_profit = weightless_profit;
    Item unit = {0, 0};
    while (i < count && sorted[i].item.profit > 0) {
        Kind kind = {sorted[i].item, 0, i};
        for (; i < count && sorted[i].item.weight == kind.item.weight &&
               sorted[i].item.profit == kind.item.profit;
             i++)
            kind.count += min(quantity_of(sorted[i], quantities, has_quantities), capacity - kind.count);
        if (kind.count > 1)
            kind.count = min(kind.count, capacity / kind.item.weight);
        if (kind.count == 0)
            continue;
        unit = (Item){common_divisor(unit.weight, kind.item.weight),
                      common_divisor(unit.profit, kind.item.profit)};
        kinds[found++] = kind;
    }
    for (long k = 0; k < found && (unit.weight > 1 || unit.profit > 1); k++)
        kinds[k].item = (Item){kinds[k].item.weight / unit.weight, kinds[k].item.profit / unit.profit};
    summary->kinds = found, summary->profit_unit = max(unit.profit, 1L);
    summary->capacity = capacity / max(unit.weight, 1L);
}

/* The size of a kind's next bundle, after so many of its items. */
INLINE long bundle_size(long count, long used)
{
    return min(used + 1, count - used);
}

/* Lists the bundles, finds the prefix that fits, and marks the later ones that still fit. One work-item does
 * it. */
kernel void make_bundles(long count, global const Kind *kinds, global Item *bundles, global char *is_changed,
                         global Summary *summary)
{
    if (count == 0)
        return;
    Summary found = *summary;
    long room = found.capacity;
    found.split = -1;
    for (long k = 0; k < found.kinds; k++) {
        const Kind kind = kinds[k];
        for (long used = 0, size; used < kind.count; used += size, found.bundles++) {
            size = bundle_size(kind.count, used);
            const Item bundle = bundles[found.bundles] =
                (Item){size * kind.item.weight, size * kind.item.profit};
            if (found.split < 0 && bundle.weight > room) {
                found.split = found.bundles, found.slack = room, found.rate = kind.item;
                found.prefix_items += room / kind.item.weight;
            }
            if (found.split < 0) {
                room -= bundle.weight, found.profit += bundle.profit, found.prefix_items += size;
            } else if (bundle.weight <= room) {
                room -= bundle.weight, found.greedy_gain += bundle.profit;
                is_changed[found.bundles] = 1;
            }
            found.total = (Item){found.total.weight + bundle.weight, found.total.profit + bundle.profit};
            found.largest =
                (Item){max(found.largest.weight, bundle.weight), max(found.largest.profit, bundle.profit)};
        }
    }
    if (found.split < 0)
        found.split = found.bundles;
    *summary = found;
}

INLINE Item plus(Item sum, Kind kind, long count)
{
    return (Item){sum.weight + count * kind.item.weight, sum.profit + count * kind.item.profit};
}

/* The sums over the items with the highest keys, by quickselect. It drops what it has decided, and moves
 * nothing else. */
static Item sum_of_highest(global Keyed *keyed, long length, long wanted, global const Kind *kinds)
{
    Item sum = {0, 0};
    for (ulong seed = length; wanted > 0 && length > 0;) {
        seed = seed * 6364136223846793005UL + 1;
        const long pivot = keyed[(seed >> 32) % length].key;
        long above = 0, kept = 0;
        for (long i = 0; i < length; i++)
            above += keyed[i].key > pivot ? kinds[keyed[i].kind].count : 0;
        const bool is_among_them = above >= wanted;
        if (!is_among_them)
            wanted -= above;
        for (long i = 0; i < length; i++) {
            const Keyed one = keyed[kept] = keyed[i];
            kept += is_among_them ? one.key > pivot : one.key < pivot;
            if (is_among_them)
                continue;
            const Kind kind = kinds[one.kind];
            const long tied = one.key == pivot ? min(wanted, kind.count) : 0;
            sum = plus(sum, kind, one.key > pivot ? kind.count : tied), wanted -= tied;
        }
        length = kept;
    }
    return sum;
}

/* Sums the set of items that is worth most if each unit of weight costs price / scale, among those with at
 * most so many items, or at least as many. No key may overflow. One work-item does it. */
kernel void best_subset(long count, long limit, long is_least, long price, long scale,
                        global const Kind *kinds, global Keyed *keyed, global Item *result)
{
    long worthwhile = 0;
    Item sum = {0, 0};
    for (long k = 0; k < count; k++) {
        const long key = kinds[k].item.profit * scale - kinds[k].item.weight * price,
                   taken = key > 0 ? kinds[k].count : 0;
        keyed[k] = (Keyed){key, k, 0};
        sum = plus(sum, kinds[k], taken), worthwhile += taken;
    }
    *result = (is_least ? worthwhile >= limit : worthwhile <= limit)
                  ? sum
                  : sum_of_highest(keyed, count, limit, kinds);
}

/* Lists a solution's positions from 1, after their number, and how many it has of each. `is_changed` marks
 * the bundles in which it differs from the prefix, and `counts` starts as zeros. One work-item does it. */
kernel void list_solution(long count, long has_quantities, global const Summary *summary,
                          global const Placed *sorted, global const long *quantities,
                          global const Kind *kinds, global const char *is_changed, global long *positions,
                          global long *counts)
{
    if (count == 0)
        return;
    for (long i = 0; i < summary->weightless; i++)
        counts[sorted[i].position] = quantity_of(sorted[i], quantities, has_quantities);
    for (long k = 0, bundle = 0; k < summary->kinds; k++) {
        long taken = 0;
        for (long used = 0, size; used < kinds[k].count; used += size, bundle++) {
            size = bundle_size(kinds[k].count, used);
            taken += (bundle < summary->split) != (is_changed[bundle] != 0) ? size : 0;
        }
        for (long i = kinds[k].first; taken > 0; i++)
            taken -= counts[sorted[i].position] =
                min(taken, quantity_of(sorted[i], quantities, has_quantities));
    }
    long listed = 0;
    for (long i = 0; i < count; i++) {
        const long taken = counts[i];
        counts[listed] = taken, positions[listed + 1] = i + 1;
        listed += taken > 0;
    }
    positions[0] = listed;
}
