/* NumPy's floor division and remainder of T, which is float or double, and a fast length of a vector. */
#include "elements.h"

SIMD_INLINE VECTOR TYPED(modulo)(VECTOR a, VECTOR b)
{
    const VECTOR zero = 0, rest = fmod(a, b);
    return rest == zero ? copysign(zero, b) : (rest < zero) != (b < zero) ? rest + b : rest;
}

/* Flooring a / b would be one too high where that has rounded up to a whole number. */
SIMD_INLINE VECTOR TYPED(floor_divide)(VECTOR a, VECTOR b)
{
    const VECTOR zero = 0, rest = fmod(a, b), towards_zero = rint((a - rest) / b);
    const VECTOR floored = (rest != zero) & ((rest < zero) != (b < zero)) ? towards_zero - 1 : towards_zero;
    return b == zero ? a / b : floored == zero ? copysign(zero, a / b) : floored;
}

SIMD_INLINE VECTOR TYPED(hypot)(VECTOR a, VECTOR b)
{
    const VECTOR x = fabs(a), y = fabs(b), infinite = (T)INFINITY;
    const VECTOR large = x > y ? x : y, ratio = (x > y ? y : x) / large;
    return (x == infinite) | (y == infinite) ? infinite : x + y == 0 ? x : large * sqrt(1 + ratio * ratio);
}
