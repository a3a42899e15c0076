/* Probabilities as mantissa * 2^exponent. Each has an exponent of its own, so none underflows, however far it
 * lies below the others in its cell. `times` leaves a mantissa from 1 to 2, and a sum's may be more. An
 * exponent is a whole number, or minus infinity where there is no derivation. */
typedef struct {
    float mantissa, exponent;
} cyk_value;

typedef struct {
    floatv mantissa, exponent;
} cyk_lanes;

/* The arithmetic for one value and for a vector of them. In `power`, the NaN between two infinite exponents
 * gives 0, as does a gap beyond a float's range; adding 2^23 leaves the biased exponent in the low bits. */
#define DEFINE_ARITHMETIC(type, real, whole, power, times) \
    SIMD_INLINE real power(real gap) \
    { \
        return as_##real(as_##whole((gap > -127.0f ? gap : (real)-127.0f) + (0x1p23f + 127.0f)) << 23); \
    } \
    SIMD_INLINE type times(type a, type b) \
    { \
        const whole bits = as_##whole(a.mantissa * b.mantissa); \
        const type product = {as_##real((bits & 0x007fffff) | 0x3f800000), \
                              a.exponent + b.exponent + convert_##real((bits >> 23) - 127)}; \
        return product; \
    }

DEFINE_ARITHMETIC(cyk_value, float, int, power_of_two, times)
DEFINE_ARITHMETIC(cyk_lanes, floatv, intv, powers_of_two, times_lanes)

SIMD_INLINE cyk_value plus(cyk_value a, cyk_value b)
{
    const float top = a.exponent > b.exponent ? a.exponent : b.exponent;
    const cyk_value sum = {
        a.mantissa * power_of_two(a.exponent - top) + b.mantissa * power_of_two(b.exponent - top), top};
    return sum;
}

SIMD_INLINE cyk_value nothing(void)
{
    const cyk_value value = {0.0f, -INFINITY};
    return value;
}

SIMD_INLINE bool is_derived(cyk_value value)
{
    return value.exponent > -INFINITY;
}

SIMD_INLINE cyk_value unit(void)
{
    const cyk_value value = {1.0f, 0.0f};
    return value;
}

/* The host has solved the cycles, so a node has its whole sum before it is used. */
SIMD_INLINE bool merge(global cyk_value *known, cyk_value more)
{
    *known = plus(*known, more);
    return false;
}

SIMD_INLINE cyk_lanes broadcast(cyk_value value)
{
    const cyk_lanes all = {(floatv)value.mantissa, (floatv)value.exponent};
    return all;
}

SIMD_INLINE cyk_lanes gather_lanes(global const cyk_value *values, global const uint *nodes)
{
#if WIDTH == 1
    return broadcast(values[*nodes]);
#else
#define BITS_OF(lane) ((global const ulong *)values)[nodes[lane]]
    const ulongv both = (ulongv)(SIMD_LANES(BITS_OF));
    const floatv low = as_floatv(both.lo), high = as_floatv(both.hi);
    const cyk_lanes found = {(floatv)(low.even, high.even), (floatv)(low.odd, high.odd)};
    return found;
#endif
}

/* Unlike a cyk_lanes in memory, these two keep each value's halves together. */
SIMD_INLINE cyk_lanes load_lanes(global const cyk_value *first)
{
#if WIDTH == 1
    return broadcast(*first);
#else
    const floatv low = simd_load((global const float *)first),
                 high = simd_load((global const float *)first + WIDTH);
    const cyk_lanes found = {(floatv)(low.even, high.even), (floatv)(low.odd, high.odd)};
    return found;
#endif
}

SIMD_INLINE void store_lanes(global cyk_value *first, cyk_lanes values)
{
#if WIDTH == 1
    first->mantissa = values.mantissa;
    first->exponent = values.exponent;
#else
    floatv low = 0.0f, high = 0.0f;
    low.even = values.mantissa.lo;
    low.odd = values.exponent.lo;
    high.even = values.mantissa.hi;
    high.odd = values.exponent.hi;
    ((global floatv *)first)[0] = low;
    ((global floatv *)first)[1] = high;
#endif
}
