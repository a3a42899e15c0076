/* A packet's pixels. A work-item has a square patch of WIDTH by WIDTH of them, as WIDTH packets. Patches lie
 * on one grid over the whole picture, so how it is tiled changes nothing. */
#pragma once

#include "vector.h"

#define PACKET_COLUMNS (WIDTH >= 8 ? 4 : WIDTH == 4 ? 2 : 1)
#define PACKET_ROWS (WIDTH / PACKET_COLUMNS)

/* The range counts patches from FIRST_PATCH, because PoCL would compile once more for an offset of 0. */
SIMD_INLINE int2 patch_corner(void)
{
    return ((int2)((int)get_global_id(0), (int)get_global_id(1)) - FIRST_PATCH) * WIDTH;
}

SIMD_INLINE int2 packet_corner(int packet)
{
    return patch_corner() + (int2)(packet % PACKET_ROWS * PACKET_COLUMNS, packet / PACKET_ROWS * PACKET_ROWS);
}

SIMD_INLINE floatv columns_from(int2 corner)
{
    return convert_floatv(corner.x + simd_lane() % PACKET_COLUMNS);
}

SIMD_INLINE floatv rows_from(int2 corner)
{
    return convert_floatv(corner.y + simd_lane() / PACKET_COLUMNS);
}

SIMD_INLINE uintv to_byte(floatv level)
{
    return as_uintv(convert_intv(simd_clamp(level, 0.0f, 1.0f) * 255 + 0.5f));
}

/* Red in the lowest byte. The colour comes multiplied by its alpha. */
SIMD_INLINE uintv to_pixels(Vector colour, floatv alpha)
{
    return to_byte(colour.x) | to_byte(colour.y) << 8 | to_byte(colour.z) << 16 | to_byte(alpha) << 24;
}

SIMD_INLINE floatv level_of(uintv pixels, const int channel)
{
    return convert_floatv(as_intv(pixels >> 8 * channel & 0xff)) * (1.0f / 255);
}

/* Lays a colour over some pixels. */
SIMD_INLINE uintv cover(uintv pixels, Vector colour, floatv opacity)
{
    const Vector under = {level_of(pixels, 0), level_of(pixels, 1), level_of(pixels, 2)};
    return to_pixels(advance(scale(under, 1 - opacity), colour, opacity),
                     blend(level_of(pixels, 3), 1.0f, opacity));
}

/* Adds light to some pixels. */
SIMD_INLINE uintv brighten(uintv pixels, Vector colour, floatv opacity)
{
    const Vector under = {level_of(pixels, 0), level_of(pixels, 1), level_of(pixels, 2)};
    return to_pixels(advance(under, colour, 1.0f), blend(level_of(pixels, 3), 1.0f, opacity));
}

SIMD_INLINE void store_packet(global uint *picture, int2 size, int2 corner, uintv pixels)
{
    const simd_words packet = {pixels};
    global uint *first = picture + (size_t)corner.y * size.x + corner.x;
    const bool is_whole = corner.x + PACKET_COLUMNS <= size.x && corner.y + PACKET_ROWS <= size.y;
    if (is_whole)
#pragma unroll
        for (int lane = 0; lane < WIDTH; lane++)
            first[(size_t)(lane / PACKET_COLUMNS) * size.x + lane % PACKET_COLUMNS] = packet.lanes[lane];
    else
        for (int y = 0; y < min(PACKET_ROWS, size.y - corner.y); y++)
            for (int x = 0; x < min(PACKET_COLUMNS, size.x - corner.x); x++)
                first[(size_t)y * size.x + x] = packet.lanes[y * PACKET_COLUMNS + x];
}

/* Lanes beyond the picture get 0. */
SIMD_INLINE uintv load_packet(global const uint *picture, int2 size, int2 corner)
{
    simd_words packet = {0};
    for (int y = 0; y < min(PACKET_ROWS, size.y - corner.y); y++)
        for (int x = 0; x < min(PACKET_COLUMNS, size.x - corner.x); x++)
            packet.lanes[y * PACKET_COLUMNS + x] = picture[(size_t)(corner.y + y) * size.x + corner.x + x];
    return packet.vector;
}

/* What overlays need to know of a ray, in one word: a float of its mean depth in mm from the eye, with its
 * brightness in place of the lowest byte. */
SIMD_INLINE uintv to_depths(floatv depth, floatv brightness)
{
    return (as_uintv(depth) & ~0xffu) | to_byte(brightness);
}
