/* The table that gives each value its colour and opacity. */
#pragma once

#include "space.h"

/* The first value, the entries for each value and the last entry. Read once, they stay in registers through a
 * loop. */
SIMD_INLINE float3 table_extent(constant Palette *palette)
{
    return (float3)(palette->first_value, palette->entries_per_value, palette->last_entry + 1);
}

/* A value's place in the table of colours, in halves of an entry: an address scales its index by 8 for free,
 * but not by 16. The table's first entry is transparent. */
SIMD_INLINE uintv entry_of(float3 extent, floatv value, maskv shows)
{
    const floatv entry = simd_clamp((value - extent.x) * extent.y + 1.5f, 1.0f, extent.z);
    return as_uintv(shows ? 2 * convert_intv(entry) : 0);
}

/* An entry is red, green, blue and the opacity of a whole step. */
SIMD_INLINE floatv look_up(global const float4 *table, const simd_words *entries, Vector *colour)
{
#if WIDTH == 1
    const float4 entry = table[entries->vector / 2];
    *colour = entry.xyz;
    return entry.w;
#else
    uintv words[4];
    simd_gather_quad(table, stored_lanes(entries), sizeof(float2), words);
    *colour = (Vector){as_floatv(words[0]), as_floatv(words[1]), as_floatv(words[2])};
    return as_floatv(words[3]);
#endif
}

SIMD_INLINE floatv classify(constant Palette *palette, global const float4 *table, floatv value,
                            Vector *colour)
{
    const simd_words entry = {entry_of(table_extent(palette), value, is_visible(palette, value))};
    return look_up(table, &entry, colour);
}
