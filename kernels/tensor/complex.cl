/* A complex type T whose parts are of the type STORED. Memory has them in pairs, and registers apart. */
#include "elements.h"

#define PART SIMD_JOIN(STORED, v)
#define OF_PART(name) SIMD_JOIN(name##_, STORED)

#ifndef TENSOR_PART_FUNCTIONS
#define TENSOR_PART_FUNCTIONS
#define exp_float simd_exp
#define log_float simd_log
#define sin_float simd_sin
#define cos_float simd_cos
#define exp_double exp
#define log_double log
#define sin_double sin
#define cos_double cos
#endif

typedef struct {
    PART re, im;
} VECTOR;

SIMD_INLINE VECTOR TYPED(make)(PART re, PART im)
{
    return (VECTOR){re, im};
}

SIMD_INLINE VECTOR TYPED(load)(global const void *pairs, INDEX stride, int live)
{
    global const STORED *from = pairs;
#if WIDTH > 1
    if (stride == 1 && live == WIDTH) {
        const PART low = simd_load(from), high = simd_load(from + WIDTH);
        return TYPED(make)((PART)(low.even, high.even), (PART)(low.odd, high.odd));
    }
#endif
    return TYPED(make)(OF_PART(load)(from, 2 * stride, live), OF_PART(load)(from + 1, 2 * stride, live));
}

SIMD_INLINE VECTOR TYPED(pick)(global const void *pairs, longv offsets, int live)
{
    global const STORED *from = pairs;
    return TYPED(make)(OF_PART(pick)(from, 2 * offsets, live), OF_PART(pick)(from + 1, 2 * offsets, live));
}

SIMD_INLINE void TYPED(store)(VECTOR z, global void *pairs, INDEX stride, int live)
{
    global STORED *to = pairs;
#if WIDTH > 1
    if (stride == 1 && live == WIDTH) {
        PART low = 0, high = 0;
        low.even = z.re.lo, low.odd = z.im.lo, high.even = z.re.hi, high.odd = z.im.hi;
        simd_store(low, to);
        simd_store(high, to + WIDTH);
        return;
    }
#endif
    OF_PART(store)(z.re, to, 2 * stride, live);
    OF_PART(store)(z.im, to + 1, 2 * stride, live);
}

SIMD_INLINE VECTOR TYPED(multiply)(VECTOR a, VECTOR b)
{
    return TYPED(make)(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* Smith's method, which squares nothing and so overflows only when the quotient does. */
SIMD_INLINE VECTOR TYPED(divide)(VECTOR a, VECTOR b)
{
    const PART one = 1, across = fabs(b.re), up = fabs(b.im);
    const PART re = across >= up ? one : b.re / b.im, im = across < up ? one : up == 0 ? up : b.im / b.re;
    const PART scale = b.re * re + b.im * im;
    return TYPED(make)((a.re * re + a.im * im) / scale, (a.im * re - a.re * im) / scale);
}

SIMD_INLINE VECTOR TYPED(exp)(VECTOR z)
{
    const PART size = OF_PART(exp)(z.re);
    return TYPED(make)(size * OF_PART(cos)(z.im), z.im == 0 ? z.im : size * OF_PART(sin)(z.im));
}

SIMD_INLINE VECTOR TYPED(log)(VECTOR z)
{
    return TYPED(make)(OF_PART(log)(OF_PART(hypot)(z.re, z.im)), atan2(z.im, z.re));
}

SIMD_INLINE VECTOR TYPED(sqrt)(VECTOR z)
{
    const PART large = sqrt(fabs(z.re) / 2 + OF_PART(hypot)(z.re, z.im) / 2);
    const PART small = large == 0 ? large : fabs(z.im) / (2 * large);
    return TYPED(make)(z.re < 0 ? small : large, copysign(z.re < 0 ? large : small, z.im));
}

SIMD_INLINE VECTOR TYPED(power)(VECTOR base, VECTOR exponent)
{
    const VECTOR z = TYPED(exp)(TYPED(multiply)(exponent, TYPED(log)(base)));
    const PART zero = 0, size = fabs(base.re) + fabs(base.im), order = fabs(exponent.re) + fabs(exponent.im);
    return TYPED(make)(order == 0                        ? zero + 1
                       : (size == 0) & (exponent.re > 0) ? zero
                                                         : z.re,
                       (order == 0) | ((size == 0) & (exponent.re > 0)) ? zero : z.im);
}

SIMD_INLINE VECTOR TYPED(sin)(VECTOR z)
{
    return TYPED(make)(OF_PART(sin)(z.re) * cosh(z.im), OF_PART(cos)(z.re) * sinh(z.im));
}

SIMD_INLINE VECTOR TYPED(cos)(VECTOR z)
{
    return TYPED(make)(OF_PART(cos)(z.re) * cosh(z.im), -OF_PART(sin)(z.re) * sinh(z.im));
}

/* From the sum formula, in which nothing overflows. */
SIMD_INLINE VECTOR TYPED(tanh)(VECTOR z)
{
    const PART re = tanh(z.re), im = tan(z.im);
    return TYPED(divide)(TYPED(make)(re, im), TYPED(make)(1, re * im));
}
