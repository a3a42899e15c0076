#include "product.h"

#include <limits.h>
#include <string.h>

enum { C = 1, A, B, M, N, K, BATCHES };

static int check_size(lua_State *L, int index)
{
    const lua_Integer size = luaL_checkinteger(L, index);
    luaL_argcheck(L, size >= 1 && size <= INT_MAX, index, "expected a size from 1 to 2^31 - 1");
    return (int)size;
}

static size_t check_field(lua_State *L, int index, const char *name, lua_Integer most)
{
    int is_integer = lua_getfield(L, index, name) == LUA_TNIL;
    const lua_Integer value = is_integer ? 0 : lua_tointegerx(L, -1, &is_integer);
    if (!is_integer || value < 0 || value > most)
        luaL_argerror(L, index, lua_pushfstring(L, "%s: expected a whole number from 0 to %I", name, most));
    lua_pop(L, 1);
    return (size_t)value;
}

/* Reads all but the handle, and pushes the buffer. */
static blas_matrix check_layout(lua_State *L, int index, int rows, int columns, int batches)
{
    luaL_checktype(L, index, LUA_TTABLE);
    lua_getfield(L, index, "transposed");
    const bool is_transposed = lua_toboolean(L, -1);
    lua_pop(L, 1);
    blas_matrix matrix = {
        .offset = check_field(L, index, "offset", LUA_MAXINTEGER),
        .rows = is_transposed ? columns : rows,
        .columns = is_transposed ? rows : columns,
        .batch_stride = batches > 1 ? check_field(L, index, "batch_stride", LUA_MAXINTEGER / batches) : 0,
        .is_transposed = is_transposed,
    };
    /* BLAS checks the leading dimension even of a single row, where it means nothing. */
    matrix.leading = matrix.rows > 1 ? (int)check_field(L, index, "leading", INT_MAX) : matrix.columns;
    luaL_argcheck(L, matrix.leading >= matrix.columns, index, "leading: expected at least a row's length");
    matrix.extent =
        (batches - 1) * matrix.batch_stride + (size_t)(matrix.rows - 1) * matrix.leading + matrix.columns;
    lua_getfield(L, index, "buffer");
    return matrix;
}

static void place(lua_State *L, int index, blas_matrix *matrix, const clengine_buffer *c)
{
    const clengine_buffer buffer = clengine_check_buffer(L, BATCHES + index, CLENGINE_READ);
    luaL_argcheck(L, buffer.queue == c->queue && strcmp(buffer.type, c->type) == 0, index,
                  "expected one context and one type");
    luaL_argcheck(L, matrix->offset <= buffer.count && matrix->extent <= buffer.count - matrix->offset, index,
                  "the matrix reaches beyond its buffer");
    matrix->memory = buffer.memory;
    matrix->offset += buffer.offset / buffer.element_size;
}

static bool overlap(const blas_matrix *a, const blas_matrix *b)
{
    return a->memory == b->memory && a->offset < b->offset + b->extent && b->offset < a->offset + a->extent;
}

static blas_type check_type(lua_State *L, const char *name)
{
    static const char *const names[] = {"float", "double", "float2", "double2"};
    for (blas_type type = BLAS_FLOAT; type <= BLAS_DOUBLE2; type++)
        if (strcmp(name, names[type]) == 0)
            return type;
    return luaL_argerror(L, C, "expected a buffer of float, double, float2 or double2");
}

blas_product blas_check_product(lua_State *L)
{
    lua_settop(L, BATCHES);
    blas_product product = {.m = check_size(L, M),
                            .n = check_size(L, N),
                            .k = check_size(L, K),
                            .batches = check_size(L, BATCHES),
                            .c_index = BATCHES + C};
    /* A field's metamethod could close a buffer, so all fields are read before any handle. */
    product.c = check_layout(L, C, product.m, product.n, product.batches);
    product.a = check_layout(L, A, product.m, product.k, product.batches);
    product.b = check_layout(L, B, product.k, product.n, product.batches);
    luaL_argcheck(L, !product.c.is_transposed, C, "the result cannot be transposed");

    const clengine_buffer c = clengine_check_buffer(L, product.c_index, CLENGINE_READ_WRITE);
    product.type = check_type(L, c.type);
    product.element_size = c.element_size;
    product.queue = c.queue;
    place(L, C, &product.c, &c);
    place(L, A, &product.a, &c);
    place(L, B, &product.b, &c);
    luaL_argcheck(L, !overlap(&product.c, &product.a) && !overlap(&product.c, &product.b), C,
                  "the result overlaps a factor");
    return product;
}

blas_gemv blas_as_gemv(const blas_product *product)
{
    const blas_matrix *a = &product->a, *b = &product->b;
    if (product->n == 1)
        return (blas_gemv){a, b, a->is_transposed, b->is_transposed ? 1 : b->leading, product->c.leading};
    return (blas_gemv){b, a, !b->is_transposed, a->is_transposed ? a->leading : 1, 1};
}
