/* From an instance to what the bounds need, and from a solution back.
 *
 * Items are sorted by falling profit per weight, so that equal ones meet. Those form a kind, which is cut
 * into bundles of 1, 2, 4 and so on: any number of them is a sum of bundles. The rest of the solver sees only
 * bundles.
 *
 * A position that is carried through nested loops is an int: with a long, Intel's GPU compiler 1.0.12504
 * crashes. */
#include "ratios.h"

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
    long is_valid, is_sorted, listed;
    Item solution;
} Summary;

typedef struct {
    long key;
    uint kind, unused;
} Keyed;

/* The instance's own figures. */
typedef struct {
    global const long *profits, *weights, *quantities;
    long capacity, has_quantities;
} Instance;

#define INSTANCE_PARAMETERS \
    long capacity, long has_quantities, global const long *profits, global const long *weights, \
        global const long *quantities
#define INSTANCE ((Instance){profits, weights, quantities, capacity, has_quantities})

/* An item that cannot help gets no profit, and so comes last. */
INLINE Item item_at(Instance instance, long position)
{
    const Item item = {instance.weights[position], instance.profits[position]};
    const bool helps = (item.profit > 0) & (item.weight <= instance.capacity);
    return (Item){helps ? item.weight : 1, helps ? item.profit : 0};
}

INLINE long quantity_at(Instance instance, long position)
{
    return instance.has_quantities ? instance.quantities[position] : 1;
}

/* Ties in the order are scrambled, since a subset of like weights reaches few sums. */
INLINE ulong scrambled(Item item)
{
    return (ulong)item.weight * 0x9E3779B97F4A7C15UL;
}

#if WIDTH > 1
#define DIGIT_BITS 11
#define DIGITS 4
#define POSITION_BITS (64 - DIGITS * DIGIT_BITS)

/* On one core, a radix sort by the rounded ratio is several times as fast as merging. An insertion sort then
 * makes the order exact, or gives up and returns false if that would take long. There are at most
 * 2^POSITION_BITS items. */
INLINE bool sort_by_radix(long count, Instance instance, global ulong *order, global ulong *spare)
{
    const ulong digit_mask = (1 << DIGIT_BITS) - 1, position_mask = (1 << POSITION_BITS) - 1;
    uint starts[DIGITS][1 << DIGIT_BITS] = {{0}};
    for (long i = 0; i < count; i++) {
        const Item item = item_at(instance, i);
        const ulong ratio = ~as_uint((float)item.profit / (float)item.weight);
        const ulong key = order[i] = ratio << 32 | (scrambled(item) >> 32 & ~position_mask) | i;
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit][key >> (POSITION_BITS + digit * DIGIT_BITS) & digit_mask]++;
    }
    for (int digit = 0; digit < DIGITS; digit++) {
        for (uint value = 0, sum = 0; value <= digit_mask; value++) {
            sum += starts[digit][value];
            starts[digit][value] = sum - starts[digit][value];
        }
        global const ulong *from = digit % 2 ? spare : order;
        global ulong *to = digit % 2 ? order : spare;
        for (long i = 0; i < count; i++)
            to[starts[digit][from[i] >> (POSITION_BITS + digit * DIGIT_BITS) & digit_mask]++] = from[i];
    }
    long moves_left = 4 * count;
    for (long i = 0; i < count; i++) {
        const long position = order[i] & position_mask;
        const Item item = item_at(instance, position);
        long at = i;
        for (; at > 0 && moves_left > 0 && is_more_efficient(item, item_at(instance, order[at - 1]));
             at--, moves_left--)
            order[at] = order[at - 1];
        order[at] = position;
    }
    return moves_left > 0;
}
#endif

INLINE bool must_pass(Instance instance, long later_position, long earlier_position)
{
    const Item later = item_at(instance, later_position), earlier = item_at(instance, earlier_position);
    return is_more_efficient(later, earlier) |
           (!is_more_efficient(earlier, later) & (scrambled(later) < scrambled(earlier)));
}

/* One pass of a stable merge sort, over sorted runs of a length. The first, for runs of 0, only lists the
 * positions. A work-item writes a span of the result. */
kernel void merge_runs(long count, long span, long run, INSTANCE_PARAMETERS, global const ulong *from,
                       global ulong *to)
{
    const long end = min((long)(get_global_id(0) + 1) * span, count);
    long at = get_global_id(0) * span;
    for (; run == 0 && at < end; at++)
        to[at] = at;
    while (at < end) {
        const long start = at & -2 * run, middle = min(start + run, count), stop = min(middle + run, count);
        long left = max(start, at - (stop - middle));
        for (long high = min(at, middle); left < high;) {
            const long tried = (left + high) / 2;
            if (must_pass(INSTANCE, from[middle + at - 1 - tried], from[tried]))
                high = tried;
            else
                left = tried + 1;
        }
        for (long right = middle + at - left; at < min(stop, end); at++) {
            const bool passes = must_pass(INSTANCE, from[min(right, stop - 1)], from[min(left, middle - 1)]);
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

/* Lists the kinds, with no more of each than can fit. */
INLINE void find_kinds(long count, Instance instance, global const ulong *order, global Kind *kinds,
                       global Summary *summary)
{
    int i = 0;
    long found = 0, weightless_profit = 0;
    for (; i < count && item_at(instance, order[i]).weight == 0; i++)
        weightless_profit += instance.profits[order[i]] * quantity_at(instance, order[i]);
    summary->weightless = i, summary->weightless_profit = weightless_profit;
    Item unit = {0, 0};
    while (i < count && item_at(instance, order[i]).profit > 0) {
        Kind kind = {item_at(instance, order[i]), 0, i};
        for (; i < count && instance.weights[order[i]] == kind.item.weight &&
               instance.profits[order[i]] == kind.item.profit;
             i++)
            kind.count += min(quantity_at(instance, order[i]), instance.capacity - kind.count);
        if (kind.count > 1)
            kind.count = min(kind.count, instance.capacity / kind.item.weight);
        if (kind.count == 0)
            continue;
        unit = (Item){common_divisor(unit.weight, kind.item.weight),
                      common_divisor(unit.profit, kind.item.profit)};
        kinds[found++] = kind;
    }
    for (long k = 0; k < found && (unit.weight > 1 || unit.profit > 1); k++)
        kinds[k].item = (Item){kinds[k].item.weight / unit.weight, kinds[k].item.profit / unit.profit};
    summary->kinds = found, summary->profit_unit = max(unit.profit, 1L);
    summary->capacity = instance.capacity / max(unit.weight, 1L);
}

/* The size of a kind's next bundle, after so many of its items. */
INLINE long bundle_size(long count, long used)
{
    return min(used + 1, count - used);
}

/* Lists the bundles, finds the prefix that fits, and marks the later ones that still fit. */
INLINE void make_bundles(global const Kind *kinds, global Item *bundles, global char *is_changed,
                         global Summary *summary)
{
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

/* Whether no amount is negative, and their sums are below 2^62. */
INLINE bool are_valid(long count, Instance instance)
{
    ulong profit = 0, weight = 0, bits = 0;
    for (long i = 0; i < count; i++) {
        profit += instance.profits[i], weight += instance.weights[i];
        bits |= instance.profits[i] | instance.weights[i] | profit | weight;
    }
    return bits >> 62 == 0;
}

/* Checks, sorts and bundles the items, as far as it can. If it leaves them unsorted, the host has them
 * merged, and launches it again. One work-item does it. It starts its summary afresh, since PoCL 7.1 runs
 * the last steps twice. */
kernel void prepare(long count, INSTANCE_PARAMETERS, long is_sorted, global ulong *order, global ulong *spare,
                    global Kind *kinds, global Item *bundles, global char *is_changed,
                    global Summary *summary)
{
    const bool is_valid = count > 0 && (is_sorted || are_valid(count, INSTANCE));
#if WIDTH > 1
    if (is_valid && !is_sorted && count <= 1 << POSITION_BITS)
        is_sorted = sort_by_radix(count, INSTANCE, order, spare);
#endif
    if (is_valid)
        *summary = (Summary){.is_valid = 1, .is_sorted = is_sorted};
    if (is_valid && is_sorted) {
        find_kinds(count, INSTANCE, order, kinds, summary);
        make_bundles(kinds, bundles, is_changed, summary);
    }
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

/* Lists a solution's positions from 1 and how many it has of each, and adds it up from the instance's own
 * figures. `is_changed` marks the bundles in which it differs from the prefix. One work-item does it. */
kernel void list_solution(long count, INSTANCE_PARAMETERS, global Summary *summary, global const ulong *order,
                          global const Kind *kinds, global const char *is_changed, global long *positions,
                          global ulong *counts)
{
    if (count == 0)
        return;
    for (long i = 0; i < count; i++)
        counts[order[i]] = i < summary->weightless ? quantity_at(INSTANCE, order[i]) : 0;
    for (int k = 0, bundle = 0; k < summary->kinds; k++) {
        long taken = 0;
        for (long used = 0, size; used < kinds[k].count; used += size, bundle++) {
            size = bundle_size(kinds[k].count, used);
            taken += (bundle < summary->split) != (is_changed[bundle] != 0) ? size : 0;
        }
        for (long i = kinds[k].first; taken > 0; i++)
            taken -= counts[order[i]] = min(taken, quantity_at(INSTANCE, order[i]));
    }
    long listed = 0;
    Item sum = {0, 0};
    for (long i = 0; i < count; i++) {
        const long taken = counts[i];
        sum = (Item){sum.weight + taken * weights[i], sum.profit + taken * profits[i]};
        counts[listed] = taken, positions[listed] = i + 1;
        listed += taken > 0;
    }
    summary->listed = listed, summary->solution = sum;
}
