/* Voxels in global memory, x fastest. A volume that one buffer cannot hold lies in several, its parts, each
 * with 2^part_shift slices of its own. Every part also has the slice before those and the two after, and
 * slack for a vector, so all of a cell's neighbours may be read from the cell's own part, even where the
 * volume ends. PARTS is 1 or 32. */
#pragma once

#include "vector.h"

#if PARTS == 1
#define EACH_PART(F, name) F(name, 0)
#else
#define TWO_PARTS(F, name, part) F(name, part##0) F(name, part##1)
#define FOUR_PARTS(F, name, part) TWO_PARTS(F, name, part##0) TWO_PARTS(F, name, part##1)
#define EIGHT_PARTS(F, name, part) FOUR_PARTS(F, name, part##0) FOUR_PARTS(F, name, part##1)
#define SIXTEEN_PARTS(F, name, part) EIGHT_PARTS(F, name, part##0) EIGHT_PARTS(F, name, part##1)
#define EACH_PART(F, name) SIXTEEN_PARTS(F, name, 0) SIXTEEN_PARTS(F, name, 1)
#endif
#define PART_PARAMETER(name, part) , global const uchar *name##part
#define PART_POINTER(name, part) name##part,

/* A kernel's parameters for the parts, after its others; and the Store that they make. */
#define STORE_PARAMETERS(name) EACH_PART(PART_PARAMETER, name)
#define STORE_OF(name) ((Store){{EACH_PART(PART_POINTER, name)}})

typedef struct {
    global const uchar *parts[PARTS];
} Store;

/* The first voxel of a row, for voxels of so many bytes. */
SIMD_INLINE global const uchar *row_in(constant Grid *grid, const Store *store, const int bytes, int y, int z)
{
    const int part = PARTS > 1 ? z >> grid->part_shift : 0;
    const size_t slices = z - (part << grid->part_shift);
    return store->parts[part] + (grid->lead + (size_t)y * grid->row + slices * grid->slice) * bytes;
}

/* A voxel for each lane. */
typedef struct {
    simd_words index;
#if PARTS > 1
    simd_words part;
#endif
} Address;

SIMD_INLINE void locate(constant Grid *grid, intv x, intv y, intv z, Address *address)
{
#if PARTS > 1
    store_lanes(as_uintv(z >> grid->part_shift), &address->part);
    z &= (1 << grid->part_shift) - 1;
#endif
    store_lanes(as_uintv(x) + as_uintv(y) * grid->row + as_uintv(z) * grid->slice, &address->index);
}

/* The first of its own voxels in the part that holds a lane's. */
SIMD_INLINE global const uchar *start_of(constant Grid *grid, const Store *store, const int bytes,
                                         const Address *address, int lane)
{
#if PARTS > 1
    return store->parts[STORED(address->part, lane)] + (size_t)grid->lead * bytes;
#else
    return store->parts[0] + (size_t)grid->lead * bytes;
#endif
}

/* Each lane's voxel is at its start plus its index times the bytes. */
typedef struct {
    global const uchar *starts[WIDTH];
    size_t indices[WIDTH];
    int bytes;
} Place;

SIMD_INLINE Place place_in(constant Grid *grid, const Store *store, const int bytes, const Address *address)
{
    Place place;
    place.bytes = bytes;
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++) {
        place.starts[lane] = start_of(grid, store, bytes, address, lane);
        place.indices[lane] = STORED(address->index, lane);
    }
    return place;
}

/* How many voxels further on lies the one that is so many rows and slices away. */
SIMD_INLINE ptrdiff_t offset_of(constant Grid *grid, const int rows, const int slices)
{
    return rows * (ptrdiff_t)grid->row + slices * (ptrdiff_t)grid->slice;
}

#define LANE_POINTER(lane) (place->starts[lane] + offset * place->bytes + place->indices[lane] * place->bytes)
#define LANE_WORD(lane) ((global const simd_loose_word *)LANE_POINTER(lane))->bits

/* Each lane's four bytes, from `offset` voxels past its place. */
SIMD_INLINE uintv read_word(const Place *place, ptrdiff_t offset)
{
    return (uintv)(SIMD_LANES(LANE_WORD));
}

#if WIDTH > 1
typedef struct __attribute__((packed)) {
    ulong bits;
} LooseLong;
typedef ulong HalfAsManyLongs __attribute__((ext_vector_type(WIDTH / 2)));

#define LANE_LONG(lane) ((global const LooseLong *)LANE_POINTER(lane))->bits
#define TWO_LONGS(lane) LANE_LONG(lane), LANE_LONG(lane + 1)
#define EVERY_OTHER(first) first, first + 2, WIDTH + first, WIDTH + first + 2

/* The same for eight bytes. */
SIMD_INLINE void read_two_words(const Place *place, ptrdiff_t offset, uintv *words)
{
    const uintv low = as_uintv((HalfAsManyLongs)(SIMD_PARTS(TWO_LONGS, 0))),
                high = as_uintv((HalfAsManyLongs)(SIMD_PARTS(TWO_LONGS, 2)));
    words[0] = SIMD_INTERLEAVE(low, high, EVERY_OTHER, 0);
    words[1] = SIMD_INTERLEAVE(low, high, EVERY_OTHER, 1);
}
#endif
