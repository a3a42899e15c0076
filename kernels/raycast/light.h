/* What soft light is worked out from: a coarse lattice of cubic cells around what is visible, along the
 * patient's axes. It has planes of a byte for each cell. The first BLURS hold a cell's opacity, each blurred
 * twice as widely as the last. The next four hold how open the sky is there: on average, and toward +x, +y
 * and +z. */
#pragma once

#include "vector.h"

#define SKY_PLANE BLURS
/* The optical depth of a cell that is solid. */
#define SOLID_DEPTH 1.4f

SIMD_INLINE int index_in(constant Lattice *lattice, int plane, int3 cell)
{
    const int3 size = lattice->size;
    return (plane + 1) * LATTICE_PADDING + ((plane * size.z + cell.z) * size.y + cell.y) * size.x + cell.x;
}

/* PoCL's own conversions from and to bytes go lane by lane. */
#if WIDTH > 1
#define CONVERT(value, type) __builtin_convertvector(value, type)
typedef struct __attribute__((packed)) {
    ucharv cells;
} LooseCells;
#define CELLS_AT(pointer) ((global LooseCells *)(pointer))->cells
#else
#define CONVERT(value, type) ((type)(value))
#define CELLS_AT(pointer) (*(pointer))
#endif

/* WIDTH cells of a row. */
SIMD_INLINE void store_cells(floatv levels, global uchar *first)
{
    const intv bytes = convert_intv(simd_clamp(levels, 0.0f, 1.0f) * 255 + 0.5f);
    CELLS_AT(first) = CONVERT(bytes, ucharv);
}

/* From 0 to 255. */
SIMD_INLINE floatv load_cells(global const uchar *first)
{
    return convert_floatv(CONVERT(CELLS_AT(first), intv));
}

/* The share of the light that passes an optical depth. It is near enough to exp(-depth), and reaches 0. */
SIMD_INLINE floatv passing(floatv depth)
{
    const floatv root = simd_max(1 - 0.25f * depth, 0.0f), square = root * root;
    return square * square;
}
