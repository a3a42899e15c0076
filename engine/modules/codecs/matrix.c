/* From the numbers of a Matrix Market file to a whole matrix. The element across the diagonal is a stored one
 * with each of its lanes multiplied by a sign. */
#include "module.h"

#include <math.h>
#include <string.h>

typedef struct {
    size_t lanes;
    double signs[2];
    const char *type;
} element;

/* Lanes and signs, from the argument `first` on. */
static element check_element(lua_State *L, int first)
{
    const size_t lanes = module_check_size(L, first, 2);
    return (element){lanes,
                     {luaL_optnumber(L, first + 1, 0), luaL_optnumber(L, first + 2, 0)},
                     lanes == 2 ? "double2" : "double"};
}

/* Making an array may run the collector, so this is asked again after each. */
static const double *check_numbers(lua_State *L, size_t count)
{
    const clengine_array array = clengine_check_array(L, 1, CLENGINE_READ);
    luaL_argcheck(L, strcmp(array.type, "double") == 0 && array.count >= count, 1, "expected more doubles");
    return array.data;
}

static int64_t to_index(double number)
{
    return fabs(number) < 0x1p62 ? (int64_t)number : 0;
}

int module_entries(lua_State *L)
{
    const size_t stored = module_check_size(L, 2, SIZE_MAX / 64);
    const element kind = check_element(L, 3);
    const size_t width = 2 + kind.lanes, lanes = kind.lanes ? kind.lanes : 1;
    const bool is_mirrored = kind.signs[0] != 0;
    const double *numbers = check_numbers(L, stored * width);
    size_t count = stored;
    for (size_t i = 0; is_mirrored && i < stored; i++)
        count += numbers[i * width] != numbers[i * width + 1];

    int64_t *rows = clengine_new_array(L, "long", count).data;
    int64_t *columns = clengine_new_array(L, "long", count).data;
    double *values = clengine_new_array(L, kind.type, count).data;
    numbers = check_numbers(L, stored * width);
    for (size_t i = 0, image = stored; i < stored; i++, numbers += width) {
        rows[i] = to_index(numbers[0]);
        columns[i] = to_index(numbers[1]);
        for (size_t lane = 0; lane < lanes; lane++)
            values[i * lanes + lane] = kind.lanes ? numbers[2 + lane] : 1;
        if (image == count || numbers[0] == numbers[1])
            continue;
        rows[image] = columns[i];
        columns[image] = rows[i];
        for (size_t lane = 0; lane < lanes; lane++)
            values[image * lanes + lane] = kind.signs[lane] * values[i * lanes + lane];
        image++;
    }
    return 3;
}

int module_unpack_triangle(lua_State *L)
{
    const size_t side = module_check_size(L, 2, (size_t)1 << (4 * sizeof(size_t) - 3));
    const element kind = check_element(L, 3);
    const size_t below = kind.signs[0] < 0; /* a skew-symmetric matrix stores no diagonal */
    const size_t needed = (side * (side + 1) / 2 - below * side) * kind.lanes;
    luaL_argcheck(L, kind.lanes > 0, 3, "out of range");
    check_numbers(L, needed);
    double *matrix = clengine_new_array(L, kind.type, side * side).data;
    const double *numbers = check_numbers(L, needed);
    for (size_t column = 0; column < side; column++) {
        for (size_t row = column + below; row < side; row++) {
            for (size_t lane = 0; lane < kind.lanes; lane++, numbers++) {
                matrix[(column * side + row) * kind.lanes + lane] = kind.signs[lane] * *numbers;
                matrix[(row * side + column) * kind.lanes + lane] = *numbers;
            }
        }
    }
    return 1;
}
