/* Labels at any point, with smooth borders. */
#pragma once

#include "store.h"

SIMD_INLINE int within(int place, int size)
{
    return place < 0 ? 0 : place < size ? place : size - 1;
}

SIMD_INLINE int label_at(constant Grid *grid, const Store *labels, int x, int y, int z)
{
    global const uchar *row =
        row_in(grid, labels, VOXEL_BYTES, within(y, grid->size.y), within(z, grid->size.z));
    return ((global const VOXEL *)row)[within(x, grid->size.x)];
}

SIMD_INLINE int3 corner_offset(int corner)
{
    return (int3)(corner & 1, corner >> 1 & 1, corner >> 2);
}

/* The label that has the most trilinear weight among a cell's corners. */
SIMD_INLINE int vote(const int *corners, float3 share)
{
    float weights[8], most = -1.0f;
    int winner = corners[0], differences = 0;
    for (int i = 0; i < 8; i++) {
        weights[i] = (i & 1 ? share.x : 1 - share.x) * (i & 2 ? share.y : 1 - share.y) *
                     (i & 4 ? share.z : 1 - share.z);
        differences |= corners[i] ^ winner;
    }
    for (int i = 0; differences && i < 8; i++) {
        float weight = 0.0f;
        for (int j = 0; j < 8; j++)
            weight += corners[j] == corners[i] ? weights[j] : 0.0f;
        if (weight > most)
            most = weight, winner = corners[i];
    }
    return winner;
}
