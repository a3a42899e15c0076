/* Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011). It
 * turns a counter and a key into a block of four random words. Each of the WIDTH lanes makes a block of its
 * own. */
#pragma once
#include "simd.h"

typedef struct {
    uintv words[4];
} philox_block;

/* The counter is `block` and then `stream`, and the key is `seed`, each with its low word first. */
SIMD_INLINE philox_block philox(ulong seed, ulong stream, ulongv block)
{
    /* Words stay in 64-bit lanes, where their products are. The high halves hold leftovers. */
    ulongv a = block, b = block >> 32, c = stream, d = stream >> 32;
    uint key0 = (uint)seed, key1 = (uint)(seed >> 32);
#pragma unroll
    for (int step = 0; step < 10; step++) {
        const ulongv first = (a & 0xFFFFFFFFul) * 0xD2511F53ul, second = (c & 0xFFFFFFFFul) * 0xCD9E8D57ul;
        a = (second >> 32) ^ b ^ (ulong)key0;
        b = second;
        c = (first >> 32) ^ d ^ (ulong)key1;
        d = first;
        key0 += 0x9E3779B9u;
        key1 += 0xBB67AE85u;
    }
    return (philox_block){{convert_uintv(a), convert_uintv(b), convert_uintv(c), convert_uintv(d)}};
}

/* A word as a float from 0 up to but not including 1. */
SIMD_INLINE floatv philox_float(uintv word)
{
    return convert_floatv(as_intv(word >> 8)) * 0x1p-24f;
}
