/* Loads and stores of a type T that memory holds as another, STORED: a bool or a half. */
#include "elements.h"

#ifndef TENSOR_ENCODINGS
#define TENSOR_ENCODINGS
SIMD_INLINE boolv decode_bool(ucharv byte)
{
    return CONVERT(int, byte) != 0;
}

SIMD_INLINE ucharv encode_bool(boolv truth)
{
    return CONVERT(uchar, truth & 1);
}

SIMD_INLINE halfv decode_half(ushortv bits)
{
    return SIMD(vload_half)(0, (const half *)&bits);
}

SIMD_INLINE ushortv encode_half(halfv value)
{
    ushortv bits;
    SIMD(vstore_half)(value, 0, (half *)&bits);
    return bits;
}
#endif

SIMD_INLINE VECTOR TYPED(load)(global const void *from, INDEX stride, int live)
{
    return TYPED(decode)(SIMD_JOIN(load_, STORED)(from, stride, live));
}

SIMD_INLINE VECTOR TYPED(pick)(global const void *from, longv offsets, int live)
{
    return TYPED(decode)(SIMD_JOIN(pick_, STORED)(from, offsets, live));
}

SIMD_INLINE void TYPED(store)(VECTOR value, global void *to, INDEX stride, int live)
{
    SIMD_JOIN(store_, STORED)(TYPED(encode)(value), to, stride, live);
}
