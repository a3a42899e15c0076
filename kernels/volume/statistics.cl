/* The range, sum and histogram of a volume's finite values. Define VOXEL as char, uchar, short, ushort or
 * float.
 *
 * Other programs include this file, so every name starts with volume_, and floats are tested, ordered and
 * summed as integers, which no fast-math option can disturb. Voxels are taken in runs of 16. */
#pragma once

#define VOLUME_RUN 16
#define VOLUME_RUNS_PER_ITEM 1024 /* lua/clengine/volume/statistics.lua has the same two figures */
#define VOLUME_IS_FLOAT (sizeof(VOXEL) == sizeof(float))
#define VOLUME_FIXED_POINT_BITS 46 /* a work-item's 2^14 values of this size add up within a long */
#define VOLUME_MAGNITUDE 0x7fffffff
#define VOLUME_INFINITY 0x7f800000

/* An integer voxel is its value; a float is its bits. A lane of `valid` is -1 for a finite voxel, else 0. */
typedef struct {
    int16 bits, valid;
} volume_run;

/* The last run of a volume may be short. */
static volume_run volume_load_tail(global const VOXEL *voxels, int length)
{
    int bits[VOLUME_RUN], valid[VOLUME_RUN];
    for (int lane = 0; lane < VOLUME_RUN; lane++) {
        const int index = lane < length ? lane : 0;
        bits[lane] = VOLUME_IS_FLOAT ? ((global const int *)voxels)[index] : (int)voxels[index];
        valid[lane] = -(lane < length);
    }
    return (volume_run){vload16(0, bits), vload16(0, valid)};
}

static inline __attribute__((always_inline)) volume_run volume_load(global const VOXEL *voxels, ulong count,
                                                                    ulong first)
{
    volume_run run = {(int16)0, (int16)-1};
    if (count - first < VOLUME_RUN)
        run = volume_load_tail(voxels + first, (int)(count - first));
    else if (VOLUME_IS_FLOAT)
        run.bits = vload16(0, (global const int *)voxels + first);
    else
        run.bits = convert_int16(vload16(0, voxels + first));
    if (VOLUME_IS_FLOAT)
        run.valid &= (run.bits & VOLUME_MAGNITUDE) < VOLUME_INFINITY;
    run.bits &= run.valid;
    return run;
}

/* Integers in the order of the values. It is its own inverse. */
#define VOLUME_ORDERED(bits) (VOLUME_IS_FLOAT ? (bits) ^ (((bits) >> 31) & VOLUME_MAGNITUDE) : (bits))

typedef struct {
    int low, high; /* as bits */
    long count, sum;
} volume_summary;

/* Over the runs that start at first, first + stride and so on, before end. A float's sum means nothing. */
static volume_summary volume_summarise(global const VOXEL *voxels, ulong first, ulong stride, ulong end)
{
    int16 lows = INT_MAX, highs = INT_MIN, counts = 0, sums = 0;
    for (ulong start = first; start < end; start += stride) {
        const volume_run run = volume_load(voxels, end, start);
        const int16 keys = VOLUME_ORDERED(run.bits);
        lows = (run.valid & (keys < lows)) ? keys : lows;
        highs = (run.valid & (keys > highs)) ? keys : highs;
        counts -= run.valid;
        sums += VOLUME_IS_FLOAT ? (int16)0 : run.bits;
    }
    int lanes[4][VOLUME_RUN];
    vstore16(lows, 0, lanes[0]);
    vstore16(highs, 0, lanes[1]);
    vstore16(counts, 0, lanes[2]);
    vstore16(sums, 0, lanes[3]);
    volume_summary all = {INT_MAX, INT_MIN, 0, 0};
    for (int lane = 0; lane < VOLUME_RUN; lane++)
        all = (volume_summary){min(all.low, lanes[0][lane]), max(all.high, lanes[1][lane]),
                               all.count + lanes[2][lane], all.sum + lanes[3][lane]};
    return (volume_summary){VOLUME_ORDERED(all.low), VOLUME_ORDERED(all.high), all.count, all.sum};
}

/* The power of two that brings the larger of two floats to the full width of the fixed point. */
static int volume_fixed_point_shift(int low, int high)
{
    const int exponent = (max(low & VOLUME_MAGNITUDE, high & VOLUME_MAGNITUDE) >> 23) - 127;
    return min(VOLUME_FIXED_POINT_BITS - exponent, 127);
}

static long volume_fixed_point_sum(global const VOXEL *voxels, ulong first, ulong stride, ulong end,
                                   int shift)
{
    const float scale = as_float((shift + 127) << 23);
    long8 sums = 0;
    for (ulong start = first; start < end; start += stride) {
        const float16 scaled = as_float16(volume_load(voxels, end, start).bits) * scale;
        sums += convert_long8(scaled.lo) + convert_long8(scaled.hi);
    }
    const long4 halves = sums.lo + sums.hi;
    return halves.x + halves.y + halves.z + halves.w;
}

/* A work-group shares a span of the volume, its items taking runs in turn. Each item writes five numbers:
 * count, the bits of low and high, sum and shift. The true sum is sum / 2^shift. */
kernel void volume_statistics(global const VOXEL *voxels, ulong count, global long *results)
{
    const ulong stride = get_local_size(0) * VOLUME_RUN;
    const ulong span = stride * VOLUME_RUNS_PER_ITEM;
    const ulong first = get_group_id(0) * span + get_local_id(0) * VOLUME_RUN;
    const ulong end = min(count, (get_group_id(0) + 1) * span);

    const volume_summary summary = volume_summarise(voxels, first, stride, end);
    const int shift = VOLUME_IS_FLOAT ? volume_fixed_point_shift(summary.low, summary.high) : 0;
    global long *result = results + 5 * get_global_id(0);
    result[0] = summary.count;
    result[1] = summary.low;
    result[2] = summary.high;
    result[3] = VOLUME_IS_FLOAT ? volume_fixed_point_sum(voxels, first, stride, end, shift) : summary.sum;
    result[4] = shift;
}

/* One run out of each `every`. Its place among them is scrambled, so that no pattern in the volume is in
 * step. */
static ulong volume_sampled_run(uint sample, uint every)
{
    uint scrambled = sample * 0x9e3779b9u;
    scrambled = (scrambled ^ (scrambled >> 15)) * 0x85ebca6bu;
    return (ulong)sample * every + (((ulong)scrambled * every) >> 32);
}

/* Each lane's bin, or `bins` for a value that is left out. */
static inline __attribute__((always_inline)) int16 volume_bins(volume_run run, float scale, float low,
                                                               float high, int bins)
{
    const float16 values = (VOLUME_IS_FLOAT ? as_float16(run.bits) : convert_float16(run.bits)) * scale;
    const int16 inside = run.valid & (values >= low) & (values <= high);
    const float16 above = inside ? values - low : 0.0f;
    const int16 found = convert_int16(above * (float)bins / (high > low ? high - low : 1.0f));
    return inside ? min(found, (int16)(bins - 1)) : (int16)bins;
}

/* Each work-group counts into its own zeroed row of bins + 1. The bounds come multiplied by `scale`, a power
 * of two that keeps their difference from overflowing. */
kernel void volume_histogram(global const VOXEL *voxels, ulong count, uint samples, uint every, float scale,
                             float low, float high, int bins, global uint *rows)
{
    global uint *row = rows + get_group_id(0) * (bins + 1);
    const uint share = (samples + (uint)get_num_groups(0) - 1) / (uint)get_num_groups(0);
    const uint end = min(samples, ((uint)get_group_id(0) + 1) * share);
    for (uint sample = get_group_id(0) * share + get_local_id(0); sample < end; sample += get_local_size(0)) {
        const ulong first = volume_sampled_run(sample, every) * VOLUME_RUN;
        if (first >= count)
            break;
        int found[VOLUME_RUN];
        vstore16(volume_bins(volume_load(voxels, count, first), scale, low, high, bins), 0, found);
        for (int lane = 0; lane < VOLUME_RUN; lane++)
            if (get_local_size(0) == 1)
                row[found[lane]]++;
            else
                atomic_inc(row + found[lane]);
    }
}
