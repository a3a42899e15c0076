/* What a chart holds for a node that derives a span: a count of trees if COUNTING, their total probability if
 * SUMMING, else a least cost. */
#define MINIMISING (!COUNTING && !SUMMING)

#if COUNTING

/* digits * 2^scale. The scale is 0 while the count is exact; beyond, the top digit is set. */
typedef struct {
    ulong digits;
    long scale;
} cyk_value;

#define INFINITE_SCALE (1L << 60)

SIMD_INLINE cyk_value make_count(ulong digits, long scale)
{
    const cyk_value count = {digits, min(scale, INFINITE_SCALE)};
    return count;
}

SIMD_INLINE cyk_value nothing(void)
{
    return make_count(0, 0);
}

SIMD_INLINE bool is_derived(cyk_value count)
{
    return count.digits != 0;
}

SIMD_INLINE cyk_value unit(void)
{
    return make_count(1, 0);
}

SIMD_INLINE cyk_value times(cyk_value a, cyk_value b)
{
    const ulong low = a.digits * b.digits;
    const ulong high = (a.digits | b.digits) >> 32 ? mul_hi(a.digits, b.digits) : 0;
    if (!high)
        return make_count(low, a.scale + b.scale);
    const ulong room = clz(high);
    return make_count(high << room | low >> 1 >> (63 - room), a.scale + b.scale + 64 - (long)room);
}

SIMD_INLINE cyk_value plus(cyk_value a, cyk_value b)
{
    const cyk_value large = a.scale < b.scale ? b : a, small = a.scale < b.scale ? a : b;
    const long gap = large.scale - small.scale;
    const ulong sum = large.digits + (gap < 64 ? small.digits >> gap : 0);
    return sum < large.digits ? make_count(sum >> 1 | 1UL << 63, large.scale + 1)
                              : make_count(sum, large.scale);
}

/* Joins another derivation to those known, and tells whether what was derived from them is out of date. A
 * finite count reaches a symbol before the symbol is used, and the edges of a cycle weigh infinity. */
SIMD_INLINE bool merge(global cyk_value *known, cyk_value more)
{
    const cyk_value before = *known;
    *known = plus(before, more);
    return more.scale == INFINITE_SCALE && before.scale != INFINITE_SCALE;
}

#elif SUMMING

#define CLENGINE_UNCHECKED_POINTERS /* checking cyk_value would take one more build */
#include "probability.h"

#else

#define CLENGINE_UNCHECKED_POINTERS
#if DOUBLE_COSTS
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double cyk_value;
typedef SIMD(double) cyk_lanes;
#else
typedef float cyk_value;
typedef floatv cyk_lanes;
#endif

#define NO_DERIVATION ((cyk_value)INFINITY)

SIMD_INLINE cyk_value nothing(void)
{
    return NO_DERIVATION;
}

SIMD_INLINE bool is_derived(cyk_value cost)
{
    return cost < NO_DERIVATION;
}

SIMD_INLINE cyk_value unit(void)
{
    return 0;
}

SIMD_INLINE cyk_value times(cyk_value a, cyk_value b)
{
    return a + b;
}

SIMD_INLINE cyk_value plus(cyk_value a, cyk_value b)
{
    return b < a ? b : a;
}

SIMD_INLINE bool merge(global cyk_value *known, cyk_value more)
{
    if (more >= *known)
        return false;
    *known = more;
    return true;
}

SIMD_INLINE cyk_lanes broadcast(cyk_value cost)
{
    return (cyk_lanes)cost;
}

SIMD_INLINE cyk_lanes times_lanes(cyk_lanes a, cyk_lanes b)
{
    return a + b;
}

SIMD_INLINE cyk_lanes gather_lanes(global const cyk_value *costs, global const uint *nodes)
{
#if DOUBLE_COSTS
#define COST_OF(lane) costs[nodes[lane]]
    return (cyk_lanes)(SIMD_LANES(COST_OF));
#else
    return simd_gather_float(costs, simd_load(nodes));
#endif
}

SIMD_INLINE void store_lanes(global cyk_value *first, cyk_lanes costs)
{
    *(global cyk_lanes *)first = costs;
}

#endif
