/* Does nothing but the reads of the ray caster's inner loop: 16 bytes for each lane, from a table in the
 * nearest cache. ENTRIES is a power of two. */
#include "clengine/raycast/vector.h"

kernel void read_quads(global const uint *table, uint rounds, global uint *results)
{
    uintv index = as_uintv(simd_lane()) * 37, sum = 0;
#pragma unroll 4
    for (uint round = 0; round < rounds; round++) {
        uintv words[4];
        index = (index + 101) & (ENTRIES - 1);
        simd_gather_quad(table, via_memory(index * 2), sizeof(uint2), words);
        sum += (words[0] ^ words[1]) + (words[2] ^ words[3]);
    }
    results[get_global_id(0)] = simd_fold(sum, +);
}
