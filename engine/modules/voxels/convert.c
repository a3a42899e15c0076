/* Loops over a volume on the host: byte order, unused bits, channels, and wide types brought down to float.
 */
#include "module.h"

#include <complex.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
    BLOCK = 1024,
    /* Magnitudes within this many doublings of 1 leave a kernel room to square differences in float. */
    SAFE_EXPONENT = 60,
    /* An offset of more than this many times the range would cost float over 8 of its 24 bits. */
    LARGE_OFFSET = 256,
    LARGEST_EXACT_INTEGER = 1 << 24,
};

/* Without SSSE3 a compiler swaps one element at a time. Vectors of shorts need only shifts, and then shuffles
 * for the wider types. */
typedef uint16_t shorts __attribute__((vector_size(16)));

static inline shorts swap_vector(shorts run, size_t size)
{
    run = run << 8 | run >> 8;
    return size == 2   ? run
           : size == 4 ? (shorts){run[1], run[0], run[3], run[2], run[5], run[4], run[7], run[6]}
                       : (shorts){run[3], run[2], run[1], run[0], run[7], run[6], run[5], run[4]};
}

static inline void swap_all(char *data, size_t bytes, size_t size)
{
    shorts run = {0};
    for (; bytes >= sizeof run; data += sizeof run, bytes -= sizeof run) {
        memcpy(&run, data, sizeof run);
        run = swap_vector(run, size);
        memcpy(data, &run, sizeof run);
    }
    if (bytes == 0)
        return;
    shorts last = {0};
    memcpy(&last, data, bytes);
    last = swap_vector(last, size);
    memcpy(data, &last, bytes);
}

/* voxels.swap(array): reverses the bytes of each element of a scalar type */
int module_swap(lua_State *L)
{
    const clengine_array array = clengine_check_array(L, 1, CLENGINE_READ_WRITE);
    const size_t bytes = array.count * array.element_size;
    switch (array.element_size) {
    case 2: swap_all(array.data, bytes, 2); break;
    case 4: swap_all(array.data, bytes, 4); break;
    case 8: swap_all(array.data, bytes, 8); break;
    default: break;
    }
    return 0;
}

#define KEEP_BITS(type, words, count, shift, mask, sign) \
    for (size_t i = 0; i < (count); i++) \
    ((type *)(words))[i] = (type)(((((type *)(words))[i] >> (shift) & (mask)) ^ (sign)) - (sign))

/* voxels.keep_bits(array, count, lowest): each integer becomes that many of its bits, with their sign if its
 * type has one */
int module_keep_bits(lua_State *L)
{
    const clengine_array array = clengine_check_array(L, 1, CLENGINE_READ_WRITE);
    const lua_Integer count = luaL_checkinteger(L, 2);
    const lua_Integer lowest = luaL_checkinteger(L, 3);
    luaL_argcheck(L, count >= 1 && count <= 32, 2, "expected 1 to 32 bits");
    luaL_argcheck(L, lowest >= 0 && lowest < 32, 3, "expected a bit from 0 to 31");
    const unsigned shift = (unsigned)lowest;
    const uint32_t mask = UINT32_MAX >> (32 - count);
    const uint32_t sign = array.type[0] == 'u' ? 0 : 1U << (count - 1);
    switch (array.element_size) {
    case 1: KEEP_BITS(uint8_t, array.data, array.count, shift, mask, sign); break;
    case 2: KEEP_BITS(uint16_t, array.data, array.count, shift, mask, sign); break;
    case 4: KEEP_BITS(uint32_t, array.data, array.count, shift, mask, sign); break;
    default: break;
    }
    return 0;
}

#define PICK(type, to, from, count, samples, channel) \
    for (size_t i = 0; i < (count); i++) \
    ((type *)(to))[i] = ((const type *)(from))[i * (samples) + (channel)]

/* voxels.pick(target, source, channel from 0): the source has several numbers for each of the target's */
int module_pick(lua_State *L)
{
    const clengine_array target = clengine_check_array(L, 1, CLENGINE_READ_WRITE);
    const clengine_array source = clengine_check_array(L, 2, CLENGINE_READ);
    const size_t channel = (size_t)luaL_checkinteger(L, 3);
    const size_t samples = target.count ? source.count / target.count : 0;
    luaL_argcheck(L, source.element_size == target.element_size, 2, "expected the target's type");
    luaL_argcheck(L, channel < samples, 3, "the source has no such channel");
    switch (target.element_size) {
    case 1: PICK(uint8_t, target.data, source.data, target.count, samples, channel); break;
    case 2: PICK(uint16_t, target.data, source.data, target.count, samples, channel); break;
    case 4: PICK(uint32_t, target.data, source.data, target.count, samples, channel); break;
    case 8: PICK(uint64_t, target.data, source.data, target.count, samples, channel); break;
    default: return luaL_argerror(L, 1, "expected an array of a scalar type");
    }
    return 0;
}

/* Gives `count` elements from `first`, less `origin`, which is a whole number for an integer type. */
typedef void widener(const void *data, size_t first, size_t count, double origin, double *values);

#define WIDENER(name, type, value) \
    static void name(const void *data, size_t first, size_t count, double origin, double *values) \
    { \
        const type *stored = data; \
        for (size_t i = first; i < first + count; i++) \
            values[i - first] = (double)((value)-origin); \
    }

WIDENER(widen_int, int32_t, stored[i])
WIDENER(widen_uint, uint32_t, stored[i])
/* double would round these two before the origin is taken off. */
WIDENER(widen_long, int64_t, (long double)stored[i])
WIDENER(widen_ulong, uint64_t, (long double)stored[i])
WIDENER(widen_double, double, stored[i])
/* hypot would raise the glibc that a bundle needs to 2.35. */
WIDENER(widen_complex_float, float, cabs(__builtin_complex((double)stored[2 * i], (double)stored[2 * i + 1])))
WIDENER(widen_complex_double, double, cabs(__builtin_complex(stored[2 * i], stored[2 * i + 1])))

typedef struct {
    const char *name;
    widener *widen;
    bool is_integer;
} wide_type;

static const wide_type wide_types[] = {
    {"int", widen_int, true},
    {"uint", widen_uint, true},
    {"long", widen_long, true},
    {"ulong", widen_ulong, true},
    {"double", widen_double, false},
    {"float2", widen_complex_float, false},
    {"double2", widen_complex_double, false},
    {NULL, NULL, false},
};

static size_t block_length(const clengine_array *array, size_t first)
{
    return array->count - first < BLOCK ? array->count - first : BLOCK;
}

typedef struct {
    double low, high;
} range;

static range finite_range(const clengine_array *array, const wide_type *type)
{
    range found = {INFINITY, -INFINITY};
    double values[BLOCK];
    for (size_t first = 0; first < array->count; first += BLOCK) {
        const size_t count = block_length(array, first);
        type->widen(array->data, first, count, 0, values);
        for (size_t i = 0; i < count; i++) {
            found.low = values[i] < found.low && isfinite(values[i]) ? values[i] : found.low;
            found.high = values[i] > found.high && isfinite(values[i]) ? values[i] : found.high;
        }
    }
    return found.low <= found.high ? found : (range){0, 0};
}

/* Values stay as they are wherever float holds them well, so that labels remain labels. */
static double choose_origin(range values, const wide_type *type)
{
    const double largest = fmax(fabs(values.low), fabs(values.high));
    const double width = values.high - values.low;
    if (type->is_integer)
        return largest > LARGEST_EXACT_INTEGER && largest > width ? values.low : 0;
    return largest / LARGE_OFFSET > width ? values.low : 0;
}

/* A power of two, which divides exactly. It shrinks no more than it must, so values beside an outlier last.
 */
static double choose_unit(range values, double origin)
{
    const double largest = fmax(fabs(values.low - origin), fabs(values.high - origin));
    const int exponent = largest > 0 ? ilogb(largest) : 0;
    if (exponent > SAFE_EXPONENT)
        return ldexp(1, exponent - SAFE_EXPONENT);
    return exponent < -SAFE_EXPONENT ? ldexp(1, exponent) : 1;
}

/* voxels.narrow(array) -> floats, unit, origin: an element is its float * unit + origin. A pair of numbers is
 * complex, and gives its magnitude. */
int module_narrow(lua_State *L)
{
    const clengine_array target =
        clengine_new_array(L, "float", clengine_check_array(L, 1, CLENGINE_READ).count);
    /* The collector may have run, and closed the source. */
    const clengine_array source = clengine_check_array(L, 1, CLENGINE_READ);
    const wide_type *type = wide_types;
    while (type->name && strcmp(type->name, source.type) != 0)
        type++;
    if (!type->name)
        return luaL_argerror(L, 1, "expected an array of a type that is wider than float");

    const range found = finite_range(&source, type);
    const double origin = choose_origin(found, type);
    const double unit = choose_unit(found, origin);
    double values[BLOCK];
    float *floats = target.data;
    for (size_t first = 0; first < source.count; first += BLOCK) {
        const size_t count = block_length(&source, first);
        type->widen(source.data, first, count, origin, values);
        for (size_t i = 0; i < count; i++)
            floats[first + i] = (float)(values[i] / unit);
    }
    lua_pushnumber(L, unit);
    lua_pushnumber(L, origin);
    return 3;
}
