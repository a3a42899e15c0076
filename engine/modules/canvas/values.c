/* Turns an array of numbers into colours. */
#include "canvas.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef double (*reader)(const void *data, size_t index);

/* A view of an array need not be aligned. */
#define READER(name, type) \
    static double read_##name(const void *data, size_t index) \
    { \
        type value; \
        memcpy(&value, (const char *)data + index * sizeof value, sizeof value); \
        return (double)value; \
    }
READER(char, int8_t)
READER(uchar, uint8_t)
READER(short, int16_t)
READER(ushort, uint16_t)
READER(int, int32_t)
READER(uint, uint32_t)
READER(long, int64_t)
READER(ulong, uint64_t)
READER(float, float)
READER(double, double)

static double read_half(const void *data, size_t index)
{
    const int bits = (int)read_ushort(data, index), exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static reader check_reader(lua_State *L, const clengine_array *values)
{
    static const struct {
        const char *type;
        reader read;
    } readers[] = {{"char", read_char},     {"uchar", read_uchar},  {"short", read_short},
                   {"ushort", read_ushort}, {"int", read_int},      {"uint", read_uint},
                   {"long", read_long},     {"ulong", read_ulong},  {"half", read_half},
                   {"float", read_float},   {"double", read_double}};
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (strcmp(values->type, readers[i].type) == 0)
            return readers[i].read;
    luaL_argerror(L, 1, "expected an array of scalars");
    return read_uchar;
}

/* canvas.range(values) */
int canvas_range(lua_State *L)
{
    const clengine_array values = clengine_check_array(L, 1, CLENGINE_READ);
    const reader read = check_reader(L, &values);
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < values.count; i++) {
        const double value = read(values.data, i);
        if (isfinite(value)) {
            low = MIN(low, value);
            high = MAX(high, value);
        }
    }
    lua_pushnumber(L, low);
    lua_pushnumber(L, high);
    return low <= high ? 2 : 0;
}

/* canvas.map(values, colours, low, high) */
int canvas_map(lua_State *L)
{
    const double low = canvas_check_number(L, 3, -DBL_MAX, DBL_MAX),
                 high = canvas_check_number(L, 4, low, DBL_MAX);
    const clengine_array pixels =
        clengine_new_array(L, "uchar4", clengine_check_array(L, 1, CLENGINE_READ).count);
    const clengine_array colours = canvas_check_pixels(L, 2),
                         values = clengine_check_array(L, 1, CLENGINE_READ);
    const reader read = check_reader(L, &values);
    for (size_t i = 0; i < MIN(values.count, pixels.count); i++) {
        const double value = read(values.data, i), place = (value - low) / (high - low);
        const size_t entry = place >= 1  ? colours.count - 1
                             : place > 0 ? (size_t)(place * (double)(colours.count - 1) + 0.5)
                                         : 0;
        if (!isnan(value))
            memcpy((char *)pixels.data + 4 * i, (const char *)colours.data + 4 * entry, 4);
    }
    return 1;
}
