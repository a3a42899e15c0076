/* The arguments of multiply(c, a, b, m, n, k, batches), which clengine.clblast and clengine.openblas share.
 */
#ifndef CLENGINE_PRODUCT_H
#define CLENGINE_PRODUCT_H

#include <CL/cl.h>
#include <clengine.h>

typedef enum { BLAS_FLOAT, BLAS_DOUBLE, BLAS_FLOAT2, BLAS_DOUBLE2 } blas_type;

/* A batch of row-major matrices. All numbers are in elements. */
typedef struct {
    cl_mem memory;
    size_t offset;     /* in `memory` */
    size_t extent;     /* from there to the end of the last matrix */
    int rows, columns; /* as stored */
    int leading;
    size_t batch_stride;
    bool is_transposed;
} blas_matrix;

typedef struct {
    blas_matrix c, a, b;
    int m, n, k, batches;
    blas_type type;
    size_t element_size;
    cl_command_queue queue;
    int c_index; /* of its buffer on the stack */
} blas_product;

/* Raises unless every matrix lies in its buffer, and c is apart from a and b. The handles are valid until Lua
 * code or the collector next runs. */
blas_product blas_check_product(lua_State *L);

/* Where m or n is 1, the product is c = matrix x. */
typedef struct {
    const blas_matrix *matrix, *x;
    bool is_transposed;
    int x_step, c_step;
} blas_gemv;

blas_gemv blas_as_gemv(const blas_product *product);

#endif
