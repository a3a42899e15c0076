/* Writes arrays as the lines of a table. */
#include "decimal.h"
#include "module.h"

#include <math.h>
#include <string.h>

enum { HEAD = 1, SEPARATOR, LINES, WIDTH, HEIGHT, FIRST_ARRAY, MOST_ARRAYS = 3 };

typedef char *writer(char *text, const void *elements, size_t index);

static char *write_signed(char *text, int64_t value)
{
    if (value < 0)
        *text++ = '-';
    return decimal_write_whole(text, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static char *write_float(char *text, float value)
{
    return decimal_write_real(text, value, true);
}

static char *write_double(char *text, double value)
{
    return decimal_write_real(text, value, false);
}

static char *write_half(char *text, uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float finite =
        exponent ? ldexpf((float)(fraction + 1024), exponent - 25) : ldexpf((float)fraction, -24);
    const float size = exponent < 31 ? finite : fraction ? NAN : INFINITY;
    return write_float(text, bits >> 15 ? -size : size);
}

#define SCALARS(X) \
    X(char, int8_t, write_signed) \
    X(uchar, uint8_t, decimal_write_whole) \
    X(short, int16_t, write_signed) \
    X(ushort, uint16_t, decimal_write_whole) \
    X(int, int32_t, write_signed) \
    X(uint, uint32_t, decimal_write_whole) \
    X(long, int64_t, write_signed) \
    X(ulong, uint64_t, decimal_write_whole) \
    X(half, uint16_t, write_half) \
    X(float, float, write_float) \
    X(double, double, write_double)

#define DEFINE_WRITER(name, type, write) \
    static char *write_##name##_at(char *text, const void *elements, size_t index) \
    { \
        type value; \
        memcpy(&value, (const char *)elements + index * sizeof value, sizeof value); \
        return write(text, value); \
    }
SCALARS(DEFINE_WRITER)

#define LIST_WRITER(name, type, write) {#name, sizeof(type), write_##name##_at},
static const struct {
    const char *name;
    size_t size;
    writer *write;
} scalars[] = {SCALARS(LIST_WRITER)};

typedef struct {
    const void *elements;
    size_t cells; /* in each line */
    writer *write;
} source;

static source check_source(lua_State *L, int index, size_t lines, size_t width)
{
    const clengine_array array = clengine_check_array(L, index, CLENGINE_READ);
    luaL_argcheck(L, array.count == lines * width, index, "not as long as the table");
    for (size_t i = 0; i < sizeof scalars / sizeof *scalars; i++) {
        const size_t lanes = array.element_size / scalars[i].size;
        if (strcmp(array.scalar, scalars[i].name) == 0 && lanes <= 2)
            return (source){array.data, width * lanes, scalars[i].write};
    }
    luaL_argerror(L, index, "expected numbers or pairs of them");
    return (source){0};
}

int module_format(lua_State *L)
{
    size_t head_length;
    const char *head = luaL_checklstring(L, HEAD, &head_length);
    const char separator = *luaL_checkstring(L, SEPARATOR);
    const size_t most_cells = SIZE_MAX / 1024;
    const size_t lines = module_check_size(L, LINES, most_cells);
    const size_t width = module_check_size(L, WIDTH, most_cells / (lines ? lines : 1));
    const size_t height = module_check_size(L, HEIGHT, most_cells);
    const int count = lua_gettop(L) - HEIGHT;
    luaL_argcheck(L, width > 0, WIDTH, "out of range");
    luaL_argcheck(L, lines == 0 || (height > 0 && lines % height == 0), HEIGHT, "does not divide the lines");
    luaL_argcheck(L, count >= 1 && count <= MOST_ARRAYS, FIRST_ARRAY, "expected one to three arrays");

    size_t cells = 0;
    for (int i = 0; i < count; i++)
        cells += check_source(L, FIRST_ARRAY + i, lines, width).cells;
    /* Pages that stay unwritten take no memory. The collector may run here, so the sources are taken after.
     */
    char *const start =
        clengine_new_array(L, "uchar", head_length + lines * cells * (DECIMAL_MAX_BYTES + 1)).data;
    source sources[MOST_ARRAYS];
    for (int i = 0; i < count; i++)
        sources[i] = check_source(L, FIRST_ARRAY + i, lines, width);

    char *text = mempcpy(start, head, head_length);
    for (size_t line = 0; line < lines; line++) {
        const size_t stored = line % height * (lines / height) + line / height;
        for (const source *from = sources; from < sources + count; from++) {
            for (size_t cell = 0; cell < from->cells; cell++) {
                text = from->write(text, from->elements, stored * from->cells + cell);
                *text++ = separator;
            }
        }
        text[-1] = '\n';
    }
    lua_pushinteger(L, text - start);
    return 2;
}
