/* strtod and printf alone are no faster than NumPy's. So numbers of up to 19 digits are scaled as long
 * doubles, and libc has only those too near a tie to tell. It is never given a decimal mark, which is all
 * that a locale changes. */
#include "decimal.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No tie between two doubles has as many as TIE_DIGITS. */
enum { EXACT_DIGITS = 19, EXACT_POWERS = 28, TIE_DIGITS = 800, HUGE_EXPONENT = 100000000 };

static const long double powers_of_ten[EXACT_POWERS] = {
    1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
    1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
static const long double large_powers[] = {1e0L,   1e28L,  1e56L,  1e84L,  1e112L, 1e140L,
                                           1e168L, 1e196L, 1e224L, 1e252L, 1e280L};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool can_scale(long exponent)
{
    return (LDBL_MANT_DIG == 64 || LDBL_MANT_DIG == 113) && labs(exponent) < DBL_MAX_10_EXP;
}

static long double scale(long double value, long exponent)
{
    const size_t size = (size_t)labs(exponent);
    const long double power = large_powers[size / EXACT_POWERS] * powers_of_ten[size % EXACT_POWERS];
    return exponent < 0 ? value / power : value * power;
}

/* The double nearest to the digits in a text, whatever else is among them, times a power of ten. */
static double compose_slowly(const char *text, const char *end, long exponent)
{
    char digits[TIE_DIGITS + 32] = "0";
    char *next = digits + 1;
    for (; text < end; text++) {
        if (!is_digit(*text) || (*text == '0' && next == digits + 1))
            continue;
        if (next < digits + TIE_DIGITS) {
            *next++ = *text;
        } else {
            exponent++;
            if (*text != '0')
                next[-1] = '1';
        }
    }
    *next++ = 'e';
    *next++ = exponent < 0 ? '-' : '+';
    *decimal_write_whole(next, (uint64_t)labs(exponent)) = '\0';
    return strtod(digits, NULL);
}

/* The double nearest to `digits` times a power of ten. */
static double compose(uint64_t digits, long exponent)
{
    if (exponent == 0)
        return (double)digits;
    if (can_scale(exponent)) {
        /* The true value is between these two, since scaling rounds only three times. */
        const long double wide = scale((long double)digits, exponent);
        const double low = (double)(wide * (1 - 3 * LDBL_EPSILON));
        if (low == (double)(wide * (1 + 3 * LDBL_EPSILON)))
            return low;
    }
    char text[DECIMAL_MAX_BYTES];
    return compose_slowly(text, decimal_write_whole(text, digits), exponent);
}

/* The end of a lower-case word that the text starts with in either case, or NULL. */
static const char *skip_word(const char *text, const char *word)
{
    for (; *word; word++, text++)
        if ((*text | ' ') != *word)
            return NULL;
    return text;
}

static const char *read_special(const char *text, double *value)
{
    const char *end = skip_word(text, "nan");
    *value = end ? NAN : INFINITY;
    end = end ? end : skip_word(text, "infinity");
    return end ? end : skip_word(text, "inf");
}

/* Adds to `exponent`. Fortran writes a D for the E. */
static const char *read_exponent(const char *text, long *exponent)
{
    if ((*text | ' ') != 'e' && (*text | ' ') != 'd')
        return text;
    const char *next = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!is_digit(*next))
        return text;
    long size = 0;
    for (; is_digit(*next); next++)
        size = size < HUGE_EXPONENT ? size * 10 + (*next - '0') : size;
    *exponent += text[1] == '-' ? -size : size;
    return next;
}

static const char *read_magnitude(const char *text, int mark, double *value)
{
    const char *next = text;
    uint64_t digits = 0;
    long exponent = 0;
    for (; is_digit(*next); next++)
        digits = digits * 10 + (uint64_t)(*next - '0');
    long count = next - text;
    if (*next == mark)
        for (next++; is_digit(*next); next++, count++, exponent--)
            digits = digits * 10 + (uint64_t)(*next - '0');
    if (count == 0)
        return read_special(text, value);
    for (const char *zero = text; count > EXACT_DIGITS && (*zero == '0' || *zero == mark); zero++)
        count -= *zero == '0';
    const char *end = read_exponent(next, &exponent);
    *value = count <= EXACT_DIGITS ? compose(digits, exponent) : compose_slowly(text, next, exponent);
    return end;
}

const char *decimal_read(const char *text, int mark, double *value)
{
    const char *end = read_magnitude(text + (*text == '-' || *text == '+'), mark, value);
    *value = copysign(*value, *text == '-' ? -1 : 1);
    return end;
}

char *decimal_write_whole(char *text, uint64_t value)
{
    char digits[DECIMAL_MAX_BYTES];
    char *first = digits + sizeof digits;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    return mempcpy(text, first, (size_t)(digits + sizeof digits - first));
}

/* A positive value as about `precision` digits times a power of ten. */
static uint64_t round_to_digits(double value, int precision, long *exponent)
{
    *exponent = (long)floor(ilogb(value) * (M_LN2 / M_LN10)) + 1 - precision;
    if (can_scale(*exponent) && can_scale(*exponent + 1)) {
        *exponent += scale(value, -*exponent) >= powers_of_ten[precision];
        return (uint64_t)llrintl(scale(value, -*exponent));
    }
    char text[2 * DECIMAL_MAX_BYTES];
    (void)snprintf(text, sizeof text, "%.*e", precision - 1, value);
    uint64_t digits = 0;
    const char *next = text;
    for (; *next != 'e'; next++)
        digits = is_digit(*next) ? digits * 10 + (uint64_t)(*next - '0') : digits;
    *exponent = 1 - precision;
    read_exponent(next, exponent);
    return digits;
}

/* Lays digits out as Python does, but that a whole number has no point. */
static char *write_digits(char *text, uint64_t digits, long exponent)
{
    for (; digits % 10 == 0; digits /= 10)
        exponent++;
    char figures[DECIMAL_MAX_BYTES];
    const long count = decimal_write_whole(figures, digits) - figures;
    const long power = count + exponent - 1;
    const bool is_plain = power >= -4 && power < 16;
    const long point = is_plain ? power + 1 : 1;
    for (long place = point > 0 ? 0 : point - 1; place < count || place < point; place++) {
        if (place == point)
            *text++ = '.';
        *text++ = (char)(place >= 0 && place < count ? figures[place] : '0');
    }
    if (is_plain)
        return text;
    *text++ = 'e';
    *text++ = power < 0 ? '-' : '+';
    return decimal_write_whole(text, (uint64_t)labs(power));
}

char *decimal_write_real(char *text, double value, bool is_single)
{
    if (isnan(value))
        return mempcpy(text, "nan", 3);
    if (signbit(value))
        *text++ = '-';
    value = fabs(value);
    if (value == 0 || isinf(value))
        return value == 0 ? mempcpy(text, "0", 1) : mempcpy(text, "inf", 3);
    for (int precision = is_single ? FLT_DIG : DBL_DIG;; precision++) {
        long exponent;
        const uint64_t digits = round_to_digits(value, precision, &exponent);
        if (precision == DBL_DECIMAL_DIG)
            return write_digits(text, digits, exponent);
        const double read_back = compose(digits, exponent);
        if ((is_single ? (float)read_back : read_back) == value)
            return write_digits(text, digits, exponent);
    }
}
