/* clengine.clblast, for clengine.tensor.gemm: matrix products on the device. */
#include "product.h"

#include <clblast_c.h>
#include <limits.h>

/* Gives CALL a routine's letter, and its type's one and zero. */
#define BY_TYPE(type, CALL) \
    ((type) == BLAS_FLOAT    ? CALL(S, 1, 0) \
     : (type) == BLAS_DOUBLE ? CALL(D, 1, 0) \
     : (type) == BLAS_FLOAT2 ? CALL(C, (cl_float2){{1}}, (cl_float2){{0}}) \
                             : CALL(Z, (cl_double2){{1}}, (cl_double2){{0}}))

static CLBlastTranspose transpose(bool is_transposed)
{
    return is_transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
}

/* CLBlast's gemv multiplies the old c by zero, which would keep a NaN. So c, which has no gaps, is cleared.
 */
static int gemv(blas_product *p, cl_event *event)
{
    const blas_gemv v = blas_as_gemv(p);
    const cl_double2 nothing = {{0}};
    const cl_int status =
        clEnqueueFillBuffer(p->queue, p->c.memory, &nothing, p->element_size, p->c.offset * p->element_size,
                            p->c.extent * p->element_size, 0, NULL, NULL);
    if (status != CL_SUCCESS)
        return status;
#define GEMV(letter, one, zero) \
    CLBlast##letter##gemv(CLBlastLayoutRowMajor, transpose(v.is_transposed), v.matrix->rows, \
                          v.matrix->columns, one, v.matrix->memory, v.matrix->offset, v.matrix->leading, \
                          v.x->memory, v.x->offset, v.x_step, zero, p->c.memory, p->c.offset, v.c_step, \
                          &p->queue, event)
    return BY_TYPE(p->type, GEMV);
}

static int gemm(blas_product *p, cl_event *event)
{
#define GEMM(letter, one, zero) \
    CLBlast##letter##gemm(CLBlastLayoutRowMajor, transpose(p->a.is_transposed), \
                          transpose(p->b.is_transposed), p->m, p->n, p->k, one, p->a.memory, p->a.offset, \
                          p->a.leading, p->b.memory, p->b.offset, p->b.leading, zero, p->c.memory, \
                          p->c.offset, p->c.leading, &p->queue, event)
    return BY_TYPE(p->type, GEMM);
}

static int batched_gemm(blas_product *p, cl_event *event)
{
#define BATCHED_GEMM(letter, one, zero) \
    CLBlast##letter##gemmStridedBatched( \
        CLBlastLayoutRowMajor, transpose(p->a.is_transposed), transpose(p->b.is_transposed), p->m, p->n, \
        p->k, one, p->a.memory, p->a.offset, p->a.leading, p->a.batch_stride, p->b.memory, p->b.offset, \
        p->b.leading, p->b.batch_stride, zero, p->c.memory, p->c.offset, p->c.leading, p->c.batch_stride, \
        p->batches, &p->queue, event)
    return BY_TYPE(p->type, BATCHED_GEMM);
}

static bool fits_int(const blas_matrix *matrix)
{
    return matrix->offset + matrix->extent <= INT_MAX;
}

/* clblast.multiply(c, a, b, m, n, k, batches) -> event */
static int multiply(lua_State *L)
{
    blas_product p = blas_check_product(L);
    if (!fits_int(&p.c) || !fits_int(&p.a) || !fits_int(&p.b))
        return luaL_error(L, "CLBlast reaches only the first 2^31 - 1 elements of a buffer");
    const bool is_gemv = p.batches == 1 && (p.m == 1 || (p.n == 1 && p.c.leading == 1));
    cl_event event = NULL;
    const int status = (is_gemv ? gemv : p.batches == 1 ? gemm : batched_gemm)(&p, &event);
    if (status != CLBlastSuccess)
        return luaL_error(L, "CLBlast's matrix product failed with status %d", status);
    const bool is_adopted = clengine_adopt_event(L, p.c_index, is_gemv ? "gemv" : "gemm", event);
    clReleaseEvent(event);
    return is_adopted ? 1 : lua_error(L);
}

/* clblast.clear_cache() */
static int clear_cache(lua_State *L)
{
    (void)L;
    CLBlastClearCache();
    return 0;
}

CLENGINE_API int luaopen_clengine_clblast(lua_State *L)
{
    static const luaL_Reg functions[] = {{"multiply", multiply}, {"clear_cache", clear_cache}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
