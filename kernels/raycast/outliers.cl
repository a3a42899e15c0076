/* Floats that stand for missing data, such as -FLT_MAX. Both kernels take a buffer as rows of `length`. */
#include "rows.h"

/* Notes which exponents occur. The rows take turns among TABLES tables, so that cores seldom share one. */
kernel void note_exponents(global const uint *restrict voxels, ulong count, int length,
                           global uchar *restrict tables)
{
    const ulong first = (ulong)ROW_Y * length;
    global uchar *occurs = tables + ROW_Y % TABLES * 256;
    ALONG_ROW (x, 1, (int)min((ulong)length, count - first))
        occurs[voxels[first + x] >> 23 & 0xff] = 1;
}

/* `change` is the limit, and what takes the place of values that are not within it. */
kernel void replace_beyond(global float *restrict voxels, ulong count, int length, float2 change)
{
    const ulong first = (ulong)ROW_Y * length;
    ALONG_ROW (x, 1, (int)min((ulong)length, count - first))
        if (!(fabs(voxels[first + x]) < change.x))
            voxels[first + x] = change.y;
}
