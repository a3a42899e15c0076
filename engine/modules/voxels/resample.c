/* Weighted sums of voxels on the host, for volumes that are not yet on a device or too large for one. */
#include "module.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { BLOCK = 1024, MOST_SOURCES = 2 };

typedef void adder(double *sums, const void *data, size_t first, size_t count, double weight);
typedef void storer(void *data, size_t first, size_t count, const double *values);

#define ADDER(name, type) \
    static void name(double *sums, const void *data, size_t first, size_t count, double weight) \
    { \
        for (size_t i = 0; i < count; i++) \
            sums[i] += weight * ((const type *)data)[first + i]; \
    }

#define STORER(name, type, convert, ...) \
    static void name(void *data, size_t first, size_t count, const double *values) \
    { \
        for (size_t i = 0; i < count; i++) \
            ((type *)data)[first + i] = (type)convert(values[i], __VA_ARGS__); \
    }

/* NaN becomes the lowest. */
static int nearest_within(double value, int low, int high)
{
    const double clamped = value > low ? (value < high ? value : high) : low;
    return (int)(clamped - low + 0.5) + low;
}

#define UNCHANGED(value, unused) (value)

ADDER(add_char, int8_t)
ADDER(add_uchar, uint8_t)
ADDER(add_short, int16_t)
ADDER(add_ushort, uint16_t)
ADDER(add_int, int32_t)
ADDER(add_uint, uint32_t)
ADDER(add_float, float)
ADDER(add_double, double)
STORER(store_char, int8_t, nearest_within, INT8_MIN, INT8_MAX)
STORER(store_uchar, uint8_t, nearest_within, 0, UINT8_MAX)
STORER(store_short, int16_t, nearest_within, INT16_MIN, INT16_MAX)
STORER(store_ushort, uint16_t, nearest_within, 0, UINT16_MAX)
STORER(store_float, float, UNCHANGED, 0)

typedef struct {
    const char *name;
    adder *add;
    storer *store;
} voxel_type;

static const voxel_type voxel_types[] = {
    {"char", add_char, store_char},
    {"uchar", add_uchar, store_uchar},
    {"short", add_short, store_short},
    {"ushort", add_ushort, store_ushort},
    {"float", add_float, store_float},
    {"int", add_int, NULL},
    {"uint", add_uint, NULL},
    {"double", add_double, NULL},
    {NULL, NULL, NULL},
};

static const voxel_type *check_type(lua_State *L, int index, const clengine_array *array, bool is_stored)
{
    const voxel_type *type = voxel_types;
    while (type->name && strcmp(type->name, array->type) != 0)
        type++;
    luaL_argcheck(L, type->name && (type->store || !is_stored), index, "expected an array of voxels");
    return type;
}

static size_t smaller(size_t one, size_t other)
{
    return one < other ? one : other;
}

/* voxels.mix(target, offset, source, weight[, source, weight]): the nearest value to the weighted sum */
int module_mix(lua_State *L)
{
    const clengine_array target = clengine_check_array(L, 1, CLENGINE_READ_WRITE);
    storer *store = check_type(L, 1, &target, true)->store;
    const double offset = luaL_checknumber(L, 2);
    struct {
        const void *data;
        adder *add;
        double weight;
    } sources[MOST_SOURCES];
    int source_count = 0;
    for (int index = 3; source_count < MOST_SOURCES && !lua_isnoneornil(L, index); index += 2) {
        const clengine_array source = clengine_check_array(L, index, CLENGINE_READ);
        luaL_argcheck(L, source.count == target.count, index, "expected an array of the target's length");
        sources[source_count].data = source.data;
        sources[source_count].add = check_type(L, index, &source, false)->add;
        sources[source_count++].weight = luaL_checknumber(L, index + 1);
    }
    double sums[BLOCK];
    for (size_t first = 0; first < target.count; first += BLOCK) {
        const size_t count = smaller(BLOCK, target.count - first);
        for (size_t i = 0; i < count; i++)
            sums[i] = offset;
        for (int i = 0; i < source_count; i++)
            sources[i].add(sums, sources[i].data, first, count, sources[i].weight);
        store(target.data, first, count, sums);
    }
    return 0;
}

/* Totals down the rows of one row of blocks, by column. */
typedef struct {
    double *sums, *counts;
    size_t length;
} columns;

static void add_finite(const columns *totals, const float *row)
{
    for (size_t x = 0; x < totals->length; x++) {
        const bool is_finite = isfinite(row[x]);
        totals->sums[x] += is_finite ? row[x] : 0;
        totals->counts[x] += is_finite;
    }
}

/* For blocks that are deeper than a slab: each one's sum and count so far. The sums are of rescaled values,
 * since the slabs' scales may differ. */
typedef struct {
    double (*blocks)[2];
    double slope, intercept, target_slope, target_intercept;
} running_totals;

static double running_mean(const running_totals *running, size_t block, double sum, double count)
{
    double *total = running->blocks[block];
    total[0] += sum * running->slope + count * running->intercept;
    total[1] += count;
    return total[1] > 0 ? (total[0] / total[1] - running->target_intercept) / running->target_slope : NAN;
}

/* Leaves the blocks' means at the start of the sums, and returns how many. Without counts, every column has
 * `rows` values. */
static size_t take_means(const columns *totals, size_t side, size_t rows, running_totals *running)
{
    size_t block = 0;
    for (size_t first = 0; first < totals->length; first += side) {
        double sum = 0;
        double count = 0;
        for (size_t x = first; x < smaller(first + side, totals->length); x++) {
            sum += totals->sums[x];
            count += totals->counts ? totals->counts[x] : (double)rows;
        }
        const double mean = count > 0 ? sum / count : NAN;
        totals->sums[block] = running->blocks ? running_mean(running, block, sum, count) : mean;
        block++;
    }
    if (running->blocks)
        running->blocks += block;
    return block;
}

static size_t check_size(lua_State *L, int index)
{
    const lua_Integer size = luaL_checkinteger(L, index);
    luaL_argcheck(L, size >= 1 && size <= INT32_MAX, index, "expected a size from 1");
    return (size_t)size;
}

/* voxels.shrink(target, source, width, height, side[, totals[, slope, intercept, target_slope,
 * target_intercept]]): the source is whole slices, and the target is one slice with the mean of the finite
 * values in each block of side x side voxels through all of them, and through the earlier ones in `totals` */
int module_shrink(lua_State *L)
{
    const size_t width = check_size(L, 3);
    const size_t height = check_size(L, 4);
    const size_t side = check_size(L, 5);
    lua_settop(L, 10); /* so that the scratch memory is not taken for an argument */
    double *scratch = lua_newuserdatauv(L, 2 * width * sizeof *scratch, 0);
    const clengine_array target = clengine_check_array(L, 1, CLENGINE_READ_WRITE);
    const clengine_array source = clengine_check_array(L, 2, CLENGINE_READ);
    storer *store = check_type(L, 1, &target, true)->store;
    adder *add = check_type(L, 2, &source, false)->add;
    luaL_argcheck(L, target.count == ((width - 1) / side + 1) * ((height - 1) / side + 1), 1,
                  "expected one element a block");

    running_totals running = {NULL, luaL_optnumber(L, 7, 1), luaL_optnumber(L, 8, 0), luaL_optnumber(L, 9, 1),
                              luaL_optnumber(L, 10, 0)};
    if (lua_toboolean(L, 6)) {
        const clengine_array earlier = clengine_check_array(L, 6, CLENGINE_READ_WRITE);
        luaL_argcheck(L, strcmp(earlier.type, "double") == 0 && earlier.count == 2 * target.count, 6,
                      "expected two doubles a block");
        running.blocks = earlier.data;
    }

    const size_t depth = source.count / (width * height);
    const columns totals = {scratch, add == add_float ? scratch + width : NULL, width};
    for (size_t top = 0; top < height; top += side) {
        const size_t rows = smaller(side, height - top);
        memset(scratch, 0, 2 * width * sizeof *scratch);
        for (size_t row = 0; row < rows * depth; row++) {
            const size_t first = (row / rows * height + top + row % rows) * width;
            if (totals.counts)
                add_finite(&totals, (const float *)source.data + first);
            else
                add(totals.sums, source.data, first, width, 1);
        }
        const size_t blocks = take_means(&totals, side, rows * depth, &running);
        store(target.data, top / side * blocks, blocks, totals.sums);
    }
    return 0;
}
