/* Exact comparisons of profit per weight. Amounts are below 2^62, so a product may need 128 bits.
 *
 * Every kernel over this file does nothing if its integer arguments are all 0, which is how it is warmed up.
 */
#pragma once

#define AMOUNT_LIMIT (1L << 62)
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    long weight, profit;
} Item;

/* Whether a * b + c * d >= 0. Unless `is_wide`, that sum is known to fit in 64 bits. */
INLINE bool is_not_negative(long a, long b, long c, long d, bool is_wide)
{
    const ulong first = (ulong)a * (ulong)b, low = first + (ulong)c * (ulong)d;
    if (!is_wide)
        return (long)low >= 0;
#if defined(__x86_64__) || defined(__aarch64__)
    /* A CPU driver may build mul_hi from four products. */
    return (__int128)a * b + (__int128)c * d >= 0;
#else
    return mul_hi(a, b) + mul_hi(c, d) + (low < first) >= 0;
#endif
}

/* Whether one item has more profit per weight than another. */
INLINE bool is_more_efficient(Item a, Item b)
{
    return !is_not_negative(b.profit, a.weight, -a.profit, b.weight, true);
}
