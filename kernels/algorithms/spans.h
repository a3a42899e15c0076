/* How the algorithms split their work, and how they reach elements.
 *
 * Each work-group owns a span: a run of consecutive elements. On a CPU the group is one item, which walks its
 * span in order, WIDTH lanes at a time. On a GPU, GROUP neighbouring items take neighbouring elements.
 * GROUP is a power of two up to 256, and a span is a multiple of GROUP * WIDTH and below 2^31. */
#pragma once
#include "simd.h"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define TILE (GROUP * WIDTH)

#if GROUP == 1
#define ITEM 0
#define group_barrier() ((void)0)
#define count_one(counter) ((void)++*(counter))
#else
#define ITEM ((uint)get_local_id(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define count_one(counter) ((void)atomic_inc(counter))
#endif

/* These ask a CPU for memory, which cannot fault, so they may reach beyond a buffer. A stream goes to the
 * second-level cache, which can have more requests in flight; the line after a write goes to the first. */
#if GROUP == 1 && (defined(__x86_64__) || defined(__aarch64__))
#define fetch_ahead(pointer, bytes) __builtin_prefetch((const void *)((ulong)(pointer) + (bytes)), 0, 2)
#define fetch_next_line(pointer) __builtin_prefetch((const void *)((ulong)(pointer) + 64), 1, 3)
#else
#define fetch_ahead(pointer, bytes) ((void)0)
#define fetch_next_line(pointer) ((void)0)
#endif

/* In bytes. A processor's own prefetching stops at each page. */
#define READ_AHEAD 4096

SIMD_INLINE ulong span_begin(ulong span)
{
    return get_group_id(0) * span;
}

SIMD_INLINE ulong span_end(ulong span, ulong count)
{
    return min(span_begin(span) + span, count);
}

/* A buffer's storage is `plain` or `half`. Few devices compute in half, so it is read and written as float.
 */
#define load_one(storage, pointer) SIMD_JOIN(load_one_, storage)(pointer)
#define load_lanes(storage, pointer) SIMD_JOIN(load_lanes_, storage)(pointer)
#define store_one(storage, value, pointer) SIMD_JOIN(store_one_, storage)(value, pointer)
#define store_lanes(storage, value, pointer) SIMD_JOIN(store_lanes_, storage)(value, pointer)

#define load_one_plain(pointer) (*(pointer))
#define load_lanes_plain(pointer) simd_load(pointer)
#define store_one_plain(value, pointer) ((void)(*(pointer) = (value)))
#define store_lanes_plain(value, pointer) simd_store(value, pointer)
#define load_one_half(pointer) vload_half(0, pointer)
#define load_lanes_half(pointer) SIMD(vload_half)(0, pointer)
#define store_one_half(value, pointer) vstore_half((float)(value), 0, pointer)
#define store_lanes_half(value, pointer) SIMD(vstore_half)(value, 0, pointer)

#if WIDTH == 1
#define convert_lanes(type, value) ((type)(value))
#else
#define convert_lanes(type, value) SIMD(SIMD_JOIN(convert_, type))(value)
#endif
