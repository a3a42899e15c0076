/* Loads and stores of a plain type T. Lanes lie `stride` elements apart, and idle ones touch no memory. */
#include "elements.h"

typedef union {
    VECTOR vector;
    T lanes[WIDTH];
} TYPED(lanes);

#if WIDTH > 1
/* These two serve only short rows and strided stores, so one copy of each is enough. */
static __attribute__((noinline)) void TYPED(load_few)(T *lanes, global const T *from, INDEX stride, int live)
{
#pragma clang loop unroll(disable) vectorize(disable)
    for (int lane = 0; lane < live; lane++)
        lanes[lane] = from[lane * stride];
}

static __attribute__((noinline)) void TYPED(store_few)(const T *lanes, global T *to, INDEX stride, int live)
{
#pragma clang loop unroll(disable) vectorize(disable)
    for (int lane = 0; lane < live; lane++)
        to[lane * stride] = lanes[lane];
}
#endif

#define STRIDED_LANE(lane) from[(lane)*stride]

SIMD_INLINE VECTOR TYPED(load)(global const T *from, INDEX stride, int live)
{
#if WIDTH > 1
    if (__builtin_expect(live < WIDTH, 0)) {
        TYPED(lanes) few = {0};
        TYPED(load_few)(few.lanes, from, stride, live);
        return few.vector;
    }
#endif
    return stride == 1 ? simd_load(from) : (VECTOR)(SIMD_LANES(STRIDED_LANE));
}

/* Each lane has an offset of its own. */
SIMD_INLINE VECTOR TYPED(pick)(global const T *from, longv offsets, int live)
{
    const union {
        longv vector;
        long lanes[WIDTH];
    } at = {offsets};
    TYPED(lanes) picked = {0};
    for (int lane = 0; lane < live; lane++)
        picked.lanes[lane] = from[at.lanes[lane]];
    return picked.vector;
}

SIMD_INLINE void TYPED(store)(VECTOR value, global T *to, INDEX stride, int live)
{
#if WIDTH > 1
    if (__builtin_expect(live < WIDTH || stride != 1, 0)) {
        const TYPED(lanes) few = {value};
        if (live == 1)
            *to = value.s0;
        else
            TYPED(store_few)(few.lanes, to, stride, live);
        return;
    }
#endif
    simd_store(value, to);
}
