/* clengine.openblas, for clengine.tensor.gemm: matrix products on the host, in a CPU device's mapped buffers.
 */
#include "product.h"

#include <cblas.h>

enum { C, A, B, MATRICES };

static const float FLOAT2_ONE[2] = {1}, FLOAT2_ZERO[2] = {0};
static const double DOUBLE2_ONE[2] = {1}, DOUBLE2_ZERO[2] = {0};

/* Gives CALL a routine's letter, and its type's one and zero. */
#define BY_TYPE(type, CALL) \
    ((type) == BLAS_FLOAT    ? CALL(s, 1, 0) \
     : (type) == BLAS_DOUBLE ? CALL(d, 1, 0) \
     : (type) == BLAS_FLOAT2 ? CALL(c, FLOAT2_ONE, FLOAT2_ZERO) \
                             : CALL(z, DOUBLE2_ONE, DOUBLE2_ZERO))

static enum CBLAS_TRANSPOSE transpose(bool is_transposed)
{
    return is_transposed ? CblasTrans : CblasNoTrans;
}

static void gemv(const blas_product *p, void *c, const void *a, const void *b)
{
    const blas_gemv v = blas_as_gemv(p);
    const void *matrix = v.matrix == &p->a ? a : b, *x = v.matrix == &p->a ? b : a;
#define GEMV(letter, one, zero) \
    cblas_##letter##gemv(CblasRowMajor, transpose(v.is_transposed), v.matrix->rows, v.matrix->columns, one, \
                         matrix, v.matrix->leading, x, v.x_step, zero, c, v.c_step)
    BY_TYPE(p->type, GEMV);
}

static void gemm(const blas_product *p, void *c, const void *a, const void *b)
{
#define GEMM(letter, one, zero) \
    cblas_##letter##gemm(CblasRowMajor, transpose(p->a.is_transposed), transpose(p->b.is_transposed), p->m, \
                         p->n, p->k, one, a, p->a.leading, b, p->b.leading, zero, c, p->c.leading)
    BY_TYPE(p->type, GEMM);
}

/* The engine's own wait, which can be interrupted. A failure leaves its message on the stack. */
static bool wait_in_lua(lua_State *L, int buffer_index, cl_event event)
{
    if (!clengine_adopt_event(L, buffer_index, "map", event))
        return false;
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, -2);
    return lua_pcall(L, 1, 0, 0) == LUA_OK;
}

/* openblas.multiply(c, a, b, m, n, k, batches). The engine maps a buffer only once at a time, and the three
 * may share one, so they are mapped here. */
static int multiply(lua_State *L)
{
    const blas_product p = blas_check_product(L);
    const blas_matrix *matrices[MATRICES] = {&p.c, &p.a, &p.b};
    const size_t size = p.element_size;
    char *data[MATRICES];
    cl_event mapped = NULL;
    cl_int status = CL_SUCCESS;
    int count = 0;
    /* Lua may run during the wait, and close any of these. */
    clRetainCommandQueue(p.queue);
    for (; count < MATRICES; count++) {
        const blas_matrix *matrix = matrices[count];
        data[count] = clEnqueueMapBuffer(
            p.queue, matrix->memory, CL_FALSE, count == C ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ,
            matrix->offset * size, matrix->extent * size, 0, NULL, count == B ? &mapped : NULL, &status);
        if (status != CL_SUCCESS)
            break;
        clRetainMemObject(matrix->memory);
    }

    bool has_message = false;
    if (status == CL_SUCCESS) {
        has_message = !wait_in_lua(L, p.c_index, mapped);
        status = has_message ? CL_SUCCESS : clWaitForEvents(1, &mapped);
        clReleaseEvent(mapped);
    }
    for (int batch = 0; status == CL_SUCCESS && !has_message && batch < p.batches; batch++)
        (p.m == 1 || p.n == 1 ? gemv : gemm)(&p, data[C] + batch * p.c.batch_stride * size,
                                             data[A] + batch * p.a.batch_stride * size,
                                             data[B] + batch * p.b.batch_stride * size);

    while (count-- > 0) {
        const cl_int unmapped =
            clEnqueueUnmapMemObject(p.queue, matrices[count]->memory, data[count], 0, NULL, NULL);
        status = status == CL_SUCCESS ? unmapped : status;
        clReleaseMemObject(matrices[count]->memory);
    }
    clReleaseCommandQueue(p.queue);
    if (has_message)
        return lua_error(L);
    return status == CL_SUCCESS ? 0 : luaL_error(L, "mapping a matrix failed with status %d", status);
}

CLENGINE_API int luaopen_clengine_openblas(lua_State *L)
{
    lua_newtable(L);
    if (luaL_loadstring(L, "local event <close> = ...; event:wait()") != LUA_OK)
        return lua_error(L);
    lua_pushcclosure(L, multiply, 1);
    lua_setfield(L, -2, "multiply");
    return 1;
}
