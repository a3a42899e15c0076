/* Sparse matrices in compressed sparse row form. Row r has the entries from starts[r] up to starts[r + 1],
 * whose columns, in `indices`, ascend. Everything counts from 0. */
#include "real.h"

#if IS_COMPLEX
typedef real2 element;
#define PRODUCT(a, b) complex_product(a, b)
#else
typedef real element;
#define PRODUCT(a, b) ((a) * (b))
#endif

/* ---- From triplets. A key is an entry's place in the dense matrix. ---- */

kernel void csr_keys(ulong count, global ulong *keys, global const long *row_of, global const long *column_of,
                     ulong columns)
{
    const ulong i = get_global_id(0);
    if (i < count)
        keys[i] = (row_of[i] - 1) * columns + (column_of[i] - 1);
}

/* The position of each sorted key that differs from the one before; UINT_MAX for the others. */
kernel void csr_heads(ulong count, global uint *heads, global const ulong *keys)
{
    const ulong i = get_global_id(0);
    if (i < count)
        heads[i] = i == 0 || keys[i] != keys[i - 1] ? (uint)i : UINT_MAX;
}

/* Sums each run of equal keys, which starts at a head. */
kernel void csr_merge(ulong count, global uint *indices, global element *values, global const uint *heads,
                      global const ulong *keys, global const element *sorted, ulong triplets, ulong columns)
{
    const ulong i = get_global_id(0);
    if (i >= count)
        return;
    const ulong first = heads[i], end = i + 1 < count ? heads[i + 1] : triplets;
    element sum = sorted[first];
    for (ulong j = first + 1; j < end; j++)
        sum += sorted[j];
    values[i] = sum;
    indices[i] = keys[first] % columns;
}

/* Finds each row's first entry by bisection. */
kernel void csr_starts(ulong count, global uint *starts, global const uint *heads, global const ulong *keys,
                       ulong entries, ulong columns)
{
    const ulong row = get_global_id(0);
    if (row >= count)
        return;
    ulong low = 0, high = entries;
    while (low < high) {
        const ulong middle = (low + high) / 2;
        if (keys[heads[middle]] < row * columns)
            low = middle + 1;
        else
            high = middle;
    }
    starts[row] = low;
}

/* ---- The product with a dense matrix of n columns, which starts at input[offset] ---- */

/* Every `step`th term of a row's product with the column that starts at `input`. */
SIMD_INLINE element dot_row(global const uint *indices, global const element *values, ulong first, ulong end,
                            uint step, global const element *input, ulong n)
{
    element sum = 0;
    for (ulong i = first; i < end; i += step)
        sum += PRODUCT(values[i], input[indices[i] * n]);
    return sum;
}

#if WIDTH > 1

#define PER_VECTOR (WIDTH / (1 + IS_COMPLEX))

/* The same for a vector of adjacent columns. */
SIMD_INLINE realv dot_row_vector(global const uint *indices, global const element *values, ulong first,
                                 ulong end, global const element *input, ulong n)
{
    realv sum = 0;
    for (ulong i = first; i < end; i++) {
        const realv other = simd_load((global const real *)(input + indices[i] * n));
#if IS_COMPLEX
        realv turned;
        turned.even = -other.odd, turned.odd = other.even;
        sum += values[i].x * other + values[i].y * turned;
#else
        sum += values[i] * other;
#endif
    }
    return sum;
}

/* The first row of one of the launch's parts, which have equal numbers of rows and entries together. */
uint first_row(global const uint *starts, uint rows, ulong part)
{
    const ulong work = ((ulong)starts[rows] + rows) * part / get_global_size(0);
    uint low = 0, high = rows;
    while (low < high) {
        const uint middle = low + (high - low) / 2;
        if ((ulong)starts[middle] + middle < work)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A work-item takes a run of rows. */
kernel void csr_multiply(global const uint *starts, global const uint *indices, global const element *values,
                         uint rows, global element *output, global const element *input, ulong offset,
                         ulong n)
{
    const uint first = first_row(starts, rows, get_global_id(0)),
               end = first_row(starts, rows, get_global_id(0) + 1);
    input += offset;
    if (n == 1) {
        for (uint row = first; row < end; row++)
            output[row] = dot_row(indices, values, starts[row], starts[row + 1], 1, input, 1);
        return;
    }
    for (uint row = first; row < end; row++)
        for (ulong column = 0; column < n;) {
            if (n < PER_VECTOR) {
                output[row * n + column] =
                    dot_row(indices, values, starts[row], starts[row + 1], 1, input + column, n);
                column++;
            } else {
                column = min(column, n - PER_VECTOR); /* the last vector overlaps the one before */
                simd_store(dot_row_vector(indices, values, starts[row], starts[row + 1], input + column, n),
                           (global real *)(output + row * n + column));
                column += PER_VECTOR;
            }
        }
}

#else

/* Each result has `sharers` adjacent work-items, so that their reads of a row are coalesced. That is a power
 * of two which divides the work-group's size. `sums` has an element for each work-item. */
kernel void csr_multiply(global const uint *starts, global const uint *indices, global const element *values,
                         uint rows, global element *output, global const element *input, ulong offset,
                         ulong n, uint sharers, local element *sums)
{
    const uint item = get_local_id(0), share = item & (sharers - 1);
    const ulong result = get_global_id(0) >> popcount(sharers - 1), row = result / n;
    sums[item] = row < rows ? dot_row(indices, values, (ulong)starts[row] + share, starts[row + 1], sharers,
                                      input + offset + (result - row * n), n)
                            : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (row < rows && share == 0) {
        element sum = 0;
        for (uint i = 0; i < sharers; i++)
            sum += sums[item + i];
        output[result] = sum;
    }
}

#endif
