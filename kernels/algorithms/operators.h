/* The operators that reductions and scans share, and running totals under them.
 *
 * TOTAL        the type that is computed in
 * OPERATOR     one of the operator_ macros below; operator_custom needs WIDTH 1
 * TOTAL_BITS   for float_min and float_max, the signed integer of TOTAL's size
 * COMPENSATED  for a sum of floats, whether a total carries the rounding errors of its additions */
#pragma once
#include "spans.h"

typedef SIMD(TOTAL) totalv;

typedef union {
    totalv vector;
    TOTAL lanes[WIDTH];
} total_lanes;

/* These serve scalars and vectors alike; `bits` reinterprets either. A NaN wins, and -0 is less than +0. */
#define operator_sum(a, b, bits) ((a) + (b))
#define operator_product(a, b, bits) ((a) * (b))
#define operator_min(a, b, bits) ((a) < (b) ? (a) : (b))
#define operator_max(a, b, bits) ((a) > (b) ? (a) : (b))
#define operator_float_min(a, b, bits) \
    ((((a) < (b)) | ((a) != (a)) | (((a) == (b)) & (bits(a) < 0))) ? (a) : (b))
#define operator_float_max(a, b, bits) \
    ((((a) > (b)) | ((a) != (a)) | (((a) == (b)) & (bits(b) < 0))) ? (a) : (b))
#define operator_custom(a, b, bits) expression(a, b)

#define AS_BITS SIMD_JOIN(as_, TOTAL_BITS)

SIMD_INLINE TOTAL combine(TOTAL earlier, TOTAL later)
{
    return OPERATOR(earlier, later, AS_BITS);
}

SIMD_INLINE totalv combine_lanes(totalv earlier, totalv later)
{
    return OPERATOR(earlier, later, SIMD(AS_BITS));
}

/* A total, and if COMPENSATED its error. It is no struct, since Mesa 25.0 loses updates to one in a loop. */
#if COMPENSATED
typedef SIMD_JOIN(TOTAL, 2) tally;
#define make_tally(value, error) ((tally)(value, error))
#define value_of(total) ((total).x)
#define error_of(total) ((total).y)
#else
typedef TOTAL tally;
#define make_tally(value, error) (value)
#define value_of(total) (total)
#define error_of(total) ((TOTAL)0)
#endif

typedef struct {
    totalv value, error;
} tallyv;

/* Knuth's two-sum: exactly what rounding took from sum = a + b. It is NaN once the sum is not finite. */
#define ROUNDING_ERROR(a, b, sum) (((a) - ((sum) - ((sum) - (a)))) + ((b) - ((sum) - (a))))

SIMD_INLINE tally join(tally earlier, tally later)
{
    const TOTAL a = value_of(earlier), b = value_of(later), joined = combine(a, b);
    return make_tally(joined, error_of(earlier) + error_of(later) + ROUNDING_ERROR(a, b, joined));
}

SIMD_INLINE tally append(tally earlier, TOTAL later)
{
    const TOTAL joined = combine(value_of(earlier), later);
    return make_tally(joined, error_of(earlier) + ROUNDING_ERROR(value_of(earlier), later, joined));
}

SIMD_INLINE tallyv extend(tallyv earlier, totalv later)
{
    tallyv joined = {combine_lanes(earlier.value, later), 0};
#if COMPENSATED
    joined.error = earlier.error + ROUNDING_ERROR(earlier.value, later, joined.value);
#endif
    return joined;
}

/* A compensated sum's terms are multiplied by `scale`, with which the host avoids an overflow. */
#if COMPENSATED
#define scaled(terms, scale) ((terms) * (TOTAL)(scale))
#else
#define scaled(terms, scale) (terms)
#endif

/* The plain result of `earlier`, with its error, and then `later`. Adding an error of 0 would turn -0 into
 * +0. */
SIMD_INLINE totalv settle(totalv earlier, totalv error, totalv later)
{
#if COMPENSATED
    later = ((error < 0) | (error > 0)) ? later + error : later;
#endif
    return combine_lanes(earlier, later);
}
