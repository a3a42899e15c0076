/* What a Fourier transform of real numbers needs around VkFFT's complex one. */
#include "real.h"

kernel void fourier_widen(ulong count, global real2 *output, global const real *input, ulong offset)
{
    const ulong i = get_global_id(0);
    if (i < count)
        output[i] = (real2)(input[offset + i], 0);
}

/* The first `count` powers of exp(sign pi i / count). */
kernel void fourier_roots(ulong count, global real2 *roots, int sign)
{
    const ulong i = get_global_id(0);
    if (i < count)
        roots[i] = (real2)(cospi((real)i / count), sign * sinpi((real)i / count));
}

/* The row of the opposite frequency. `lengths` are those of the axes before the last, from the innermost, and
 * are negated for each axis that was not transformed. */
ulong opposite_row(ulong row, long8 lengths)
{
    long list[8];
    vstore8(lengths, 0, list);
    ulong opposite = 0, stride = 1;
    for (int axis = 0; row > 0; axis++) {
        const ulong length = abs(list[axis]), place = row % length;
        opposite += stride * (list[axis] > 0 && place > 0 ? length - place : place);
        row /= length;
        stride *= length;
    }
    return opposite;
}

/* `packed` is the transform of an array whose real and imaginary parts are the even and odd columns of a real
 * one. Conjugate symmetry separates those two transforms, and a butterfly joins them into the real array's.
 * Work-item (i, row) takes span i of the row's `pairs` columns. */
kernel void fourier_unpack(global real2 *output, global const real2 *packed, global const real2 *roots,
                           ulong pairs, ulong span, long8 lengths, REAL scale)
{
    const ulong row = get_global_id(1), first = get_global_id(0) * span, end = min(first + span, pairs);
    global const real2 *own = packed + row * pairs, *opposite = packed + opposite_row(row, lengths) * pairs;
    output += 2 * row * pairs;
    for (ulong i = first; i < end; i++) {
        const real2 a = own[i] * (scale / 2), b = opposite[i > 0 ? pairs - i : 0] * (scale / 2);
        const real2 even = (real2)(a.x + b.x, a.y - b.y);
        const real2 odd = complex_product(roots[i], (real2)(a.y + b.y, b.x - a.x));
        output[i] = even + odd;
        output[pairs + i] = even - odd;
    }
}
