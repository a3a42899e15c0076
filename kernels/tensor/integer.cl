/* NumPy's division, power and shifts of an integer type T. Nothing here traps: a zero divisor gives zero. */
#include "elements.h"

#define IS_SIGNED ((T)-1 < (T)0)

SIMD_INLINE VECTOR TYPED(floor_divide)(VECTOR a, VECTOR b)
{
    const VECTOR zero = 0, one = 1, minus_one = (T)-1;
    if (!IS_SIGNED)
        return b == zero ? zero : a / (b == zero ? one : b);
    const VECTOR divisor = (b == zero) | (b == minus_one) ? one : b;
    const VECTOR quotient = a / divisor, rest = a - quotient * divisor;
    const VECTOR floored = (rest != zero) & ((rest ^ divisor) < zero) ? quotient - one : quotient;
    return b == zero ? zero : b == minus_one ? (VECTOR)WRAPPING(zero, -, a) : floored;
}

SIMD_INLINE VECTOR TYPED(modulo)(VECTOR a, VECTOR b)
{
    const VECTOR zero = 0, whole = WRAPPING(b, *, TYPED(floor_divide)(a, b));
    return b == zero ? zero : (VECTOR)WRAPPING(a, -, whole);
}

/* A negative exponent gives the whole part of the true power. */
SIMD_INLINE VECTOR TYPED(power)(VECTOR base, VECTOR exponent)
{
    const VECTOR zero = 0, one = 1;
    VECTOR result = (exponent < zero) & (base != one) & (base != (VECTOR)(T)-1) ? zero : one;
    for (exponent = exponent < zero ? exponent & one : exponent; simd_any(CONVERT(int, exponent != zero));
         exponent >>= 1) {
        result = (exponent & one) != zero ? (VECTOR)WRAPPING(result, *, base) : result;
        base = WRAPPING(base, *, base);
    }
    return result;
}

SIMD_INLINE VECTOR TYPED(shift_left)(VECTOR a, VECTOR bits)
{
    const VECTOR zero = 0;
    return (bits < zero) | (bits >= (VECTOR)(T)(8 * sizeof(T))) ? zero : a << bits;
}

SIMD_INLINE VECTOR TYPED(shift_right)(VECTOR a, VECTOR bits)
{
    const VECTOR zero = 0, sign = a < zero ? (VECTOR)(T)-1 : zero;
    return (bits < zero) | (bits >= (VECTOR)(T)(8 * sizeof(T))) ? sign : a >> bits;
}
