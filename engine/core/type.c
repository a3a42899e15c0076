#include "type.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SCALARS = 11, SHAPES = 6, HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00 };

static const double half_max = 65504;

#define SHAPE(row, text, kind, bytes, count, room) \
    { \
        .name = (text), .family = (kind), .size = (size_t)(bytes) * (room), \
        .alignment = (size_t)(bytes) * (room), .scalar = &builtins[row][0], .lanes = (count) \
    }
#define ROW(row, text, kind, bytes) \
    { \
        SHAPE(row, #text, kind, bytes, 1, 1), SHAPE(row, #text "2", kind, bytes, 2, 2), \
            SHAPE(row, #text "3", kind, bytes, 3, 4), SHAPE(row, #text "4", kind, bytes, 4, 4), \
            SHAPE(row, #text "8", kind, bytes, 8, 8), SHAPE(row, #text "16", kind, bytes, 16, 16) \
    }

static const cle_type builtins[SCALARS][SHAPES] = {
    ROW(0, float, CLE_FLOATING, 4),  ROW(1, int, CLE_SIGNED, 4),     ROW(2, uint, CLE_UNSIGNED, 4),
    ROW(3, char, CLE_SIGNED, 1),     ROW(4, uchar, CLE_UNSIGNED, 1), ROW(5, short, CLE_SIGNED, 2),
    ROW(6, ushort, CLE_UNSIGNED, 2), ROW(7, long, CLE_SIGNED, 8),    ROW(8, ulong, CLE_UNSIGNED, 8),
    ROW(9, double, CLE_FLOATING, 8), ROW(10, half, CLE_FLOATING, 2),
};

const cle_type *cle_type_at(size_t index)
{
    return index / SCALARS < SHAPES ? &builtins[index % SCALARS][index / SCALARS] : NULL;
}

const cle_type *cle_type_find(const char *name)
{
    const cle_type *type = NULL;
    for (size_t i = 0; (type = cle_type_at(i)) && strcmp(type->name, name) != 0; i++)
        continue;
    return type;
}

static size_t round_up(size_t size, size_t multiple)
{
    return (size + multiple - 1) / multiple * multiple;
}

void cle_type_lay_out(cle_type *type, const char *name, cle_field *fields, size_t field_count)
{
    *type = (cle_type){.name = name,
                       .family = CLE_STRUCT,
                       .alignment = 1,
                       .scalar = type,
                       .lanes = 1,
                       .fields = fields,
                       .field_count = field_count};
    for (cle_field *field = fields; field < fields + field_count; field++) {
        field->offset = round_up(type->size, field->type->alignment);
        type->size = field->offset + field->type->size * (field->length ? field->length : 1);
        if (field->type->alignment > type->alignment)
            type->alignment = field->type->alignment;
        if (field->type->depth >= type->depth)
            type->depth = field->type->depth + 1;
    }
    type->size = round_up(type->size, type->alignment);
}

static double half_to_real(uint16_t bits)
{
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

static uint16_t real_to_half(double value)
{
    const int sign = signbit(value) ? HALF_SIGN : 0;
    if (!isfinite(value))
        return (uint16_t)(isnan(value) ? HALF_NAN : sign | HALF_INFINITY);
    const int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
    /* The leading 1 of the rounded significand, or its carry, lands in the exponent field. */
    const int significand = (int)nearbyint(ldexp(fabs(value), 10 - exponent));
    const int bits = ((exponent + 14) << 10) + significand;
    return (uint16_t)(sign | (bits < HALF_INFINITY ? bits : HALF_INFINITY));
}

#define RETURN_LOADED(c_type) \
    do { \
        c_type loaded; \
        memcpy(&loaded, from, sizeof loaded); \
        return loaded; \
    } while (0)

static uint64_t load_bits(size_t size, const void *from)
{
    switch (size) {
    case 1: RETURN_LOADED(uint8_t);
    case 2: RETURN_LOADED(uint16_t);
    case 4: RETURN_LOADED(uint32_t);
    default: RETURN_LOADED(uint64_t);
    }
}

static void store_bits(size_t size, void *to, uint64_t bits)
{
    switch (size) {
    case 1: memcpy(to, &(uint8_t){(uint8_t)bits}, 1); break;
    case 2: memcpy(to, &(uint16_t){(uint16_t)bits}, 2); break;
    case 4: memcpy(to, &(uint32_t){(uint32_t)bits}, 4); break;
    default: memcpy(to, &bits, 8);
    }
}

int64_t cle_load_integer(const cle_type *scalar, const void *from)
{
    const uint64_t sign = scalar->family == CLE_SIGNED ? UINT64_C(1) << (8 * scalar->size - 1) : 0;
    return (int64_t)((load_bits(scalar->size, from) ^ sign) - sign);
}

double cle_load_real(const cle_type *scalar, const void *from)
{
    if (scalar->family == CLE_UNSIGNED)
        return (double)load_bits(scalar->size, from);
    if (scalar->family == CLE_SIGNED)
        return (double)cle_load_integer(scalar, from);
    switch (scalar->size) {
    case 2: return half_to_real((uint16_t)load_bits(2, from));
    case 4: RETURN_LOADED(float);
    default: RETURN_LOADED(double);
    }
}

/* The limits of an integer type narrower than 64 bits. */
static int64_t highest(const cle_type *scalar)
{
    return (INT64_C(1) << (8 * scalar->size - (scalar->family == CLE_SIGNED))) - 1;
}

static int64_t lowest(const cle_type *scalar)
{
    return scalar->family == CLE_SIGNED ? -highest(scalar) - 1 : 0;
}

static bool store_floating(size_t size, void *to, double value)
{
    if (size == sizeof(double)) {
        memcpy(to, &value, size);
    } else if (size == sizeof(float)) {
        const float narrow = (float)value;
        if (isinf(narrow) && !isinf(value))
            return false;
        memcpy(to, &narrow, size);
    } else {
        const uint16_t bits = real_to_half(value);
        if ((bits & ~HALF_SIGN) == HALF_INFINITY && !isinf(value))
            return false;
        store_bits(size, to, bits);
    }
    return true;
}

bool cle_store_integer(const cle_type *scalar, void *to, int64_t value)
{
    if (scalar->family == CLE_FLOATING)
        return store_floating(scalar->size, to, (double)value);
    if (scalar->size < 8 && (value < lowest(scalar) || value > highest(scalar)))
        return false;
    store_bits(scalar->size, to, (uint64_t)value);
    return true;
}

bool cle_store_real(const cle_type *scalar, void *to, double value)
{
    if (scalar->family == CLE_FLOATING)
        return store_floating(scalar->size, to, value);
    if (value != floor(value))
        return false;
    if (scalar->family == CLE_UNSIGNED && scalar->size == 8)
        return value >= 0 && value < 0x1p64 && cle_store_integer(scalar, to, (int64_t)(uint64_t)value);
    return value >= -0x1p63 && value < 0x1p63 && cle_store_integer(scalar, to, (int64_t)value);
}

void cle_type_describe_range(const cle_type *scalar, char *text, size_t capacity)
{
    if (scalar->size == 8)
        snprintf(text, capacity, scalar->family == CLE_FLOATING ? "a number" : "a 64-bit integer");
    else if (scalar->family == CLE_FLOATING)
        snprintf(text, capacity, "a number of magnitude up to %g", scalar->size == 2 ? half_max : FLT_MAX);
    else
        snprintf(text, capacity, "an integer from %" PRId64 " to %" PRId64, lowest(scalar), highest(scalar));
}
