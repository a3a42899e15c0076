/* Floats that stand for missing data, such as -FLT_MAX. Both kernels take a buffer as rows of `length`. */
#include "rows.h"

/* Notes which exponents occur. Most are known already, and reading is cheaper. */
kernel void note_exponents(global const uint *restrict voxels, ulong count, int length,
                           global uchar *restrict occurs)
{
    const ulong first = (ulong)ROW_Y * length;
    ALONG_ROW (x, 1, (int)min((ulong)length, count - first)) {
        const uint exponent = voxels[first + x] >> 23 & 0xff;
        if (!occurs[exponent])
            occurs[exponent] = 1;
    }
}

kernel void blank_beyond(global float *restrict voxels, ulong count, int length, float limit)
{
    const ulong first = (ulong)ROW_Y * length;
    ALONG_ROW (x, 1, (int)min((ulong)length, count - first))
        if (fabs(voxels[first + x]) >= limit)
            voxels[first + x] = NAN;
}
