/* How the algorithms split their work, and how they reach elements.
 *
 * Each work-group owns a span: a run of consecutive elements. Where ON_CPU is defined the group is one item,
 * which walks its span in order, WIDTH lanes at a time. Elsewhere WIDTH is 1, and GROUP neighbouring items
 * take neighbouring elements. GROUP is a power of two from 1 to 256. A span is a multiple of 2,048 and below
 * 2^31. */
#pragma once
#include "simd.h"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

/* Many spans take several launches, each with an offset, which get_group_id leaves out. */
#define SPAN_INDEX (get_global_id(0) / GROUP)

#if GROUP == 1
#define ITEM 0
#define group_barrier() ((void)0)
#else
#define ITEM ((uint)get_local_id(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#endif

/* These ask a CPU for memory, which cannot fault, so they may reach beyond a buffer. A stream goes to the
 * second-level cache, which can have more requests in flight; the line after a write goes to the first. */
#if defined(ON_CPU) && (defined(__x86_64__) || defined(__aarch64__))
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
    return SPAN_INDEX * span;
}

SIMD_INLINE ulong span_end(ulong span, ulong count)
{
    return min(span_begin(span) + span, count);
}

SIMD_INLINE uint span_size(ulong span, ulong count)
{
    return span_end(span, count) - span_begin(span);
}

SIMD_INLINE ulong span_count(ulong span, ulong count)
{
    return (count + span - 1) / span;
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

/* Four scalars from an offset that is a multiple of four. Unlike vload4, this tells a GPU's compiler that
 * they are aligned, which it needs for one wide access. */
#define QUAD(name) SIMD_JOIN(name, 4)
#define load_quad(storage, type, pointer) SIMD_JOIN(load_quad_, storage)(type, pointer)
#define store_quad(storage, type, value, pointer) SIMD_JOIN(store_quad_, storage)(type, value, pointer)

#define load_quad_plain(type, pointer) (*(global const QUAD(type) *)(pointer))
#define store_quad_plain(type, value, pointer) ((void)(*(global QUAD(type) *)(pointer) = (value)))
#define load_quad_half(type, pointer) vloada_half4(0, pointer)
#define store_quad_half(type, value, pointer) vstorea_half4(value, 0, pointer)

#if WIDTH == 1
#define convert_lanes(type, value) ((type)(value))
#else
#define convert_lanes(type, value) SIMD(SIMD_JOIN(convert_, type))(value)
#endif
