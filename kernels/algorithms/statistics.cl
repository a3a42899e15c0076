/* The range and sum of a buffer's finite elements, and its histogram.
 *
 * Users' programs include this file through volume/statistics.cl. So every name starts with cle_, no header
 * is used, and floats are tested, ordered and summed as integers, which no fast-math option can disturb.
 *
 * CLE_ELEMENT           the input's type
 * CLE_VALUE             the same type, or float for half
 * CLE_HALF, CLE_DOUBLE  defined for those types
 * CLE_WIDE              defined for a type of 8 bytes
 * CLE_FINITE_ONLY       defined if no bin has an infinite edge; the histogram is then safe under fast math */
#pragma once

#ifdef CLE_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* A histogram samples in runs. lua/toolkit/clengine/algorithms/statistics.lua has that figure too. */
#define CLE_RUN 16
#define CLE_LOCAL_BINS 4096
#define CLE_MAX_COPIES 16
#define CLE_MAX_GROUP 256
#define CLE_SEGMENT 16
#define CLE_INLINE static inline __attribute__((always_inline))

/* What a work-item loads at once. A GPU's compiler makes one access of it only if it is known to be aligned.
 */
#define CLE_PASTE(a, b) a##b
#define CLE_JOIN(a, b) CLE_PASTE(a, b)
#define CLE_VECTOR(name) CLE_JOIN(name, CLE_LANES)
#if CLENGINE_WIDTH > 1
#define CLE_LANES 16
#define cle_vector_at(type, at) vload16(0, (global const type *)(at))
#define cle_halves_at(at) vload_half16(0, at)
#else
#define CLE_LANES 4
#define cle_vector_at(type, at) (*(global const CLE_VECTOR(type) *)(at))
#define cle_halves_at(at) vloada_half4(0, at)
#endif

/* Many spans take several launches, each with an offset, which get_group_id leaves out. */
#define CLE_SPAN_INDEX (get_global_id(0) / get_local_size(0))

/* An element's word is an integer's value, or a float's bits. */
#ifdef CLE_WIDE
typedef long cle_word;
typedef CLE_VECTOR(long) cle_words;
#define CLE_MAGNITUDE LONG_MAX
#define CLE_FRACTION_BITS 52
#define CLE_BIAS 1023
#else
typedef int cle_word;
typedef CLE_VECTOR(int) cle_words;
#define CLE_MAGNITUDE INT_MAX
#define CLE_FRACTION_BITS 23
#define CLE_BIAS 127
#endif

typedef CLE_VECTOR(long) cle_longs;
#define cle_to_longs CLE_VECTOR(convert_long)

#ifdef CLE_HALF
#define cle_value_at(at) vload_half(0, at)
#define cle_word_at(at) as_int(vload_half(0, at))
#define cle_words_at(at) CLE_VECTOR(as_int)(cle_halves_at(at))
#else
#define cle_value_at(at) (*(at))
#define cle_word_at(at) (CLE_IS_SHORT ? (cle_word)cle_value_at(at) : *(global const cle_word *)(at))
#ifdef CLE_WIDE
#define cle_words_at(at) cle_vector_at(long, at)
#else
#define cle_words_at(at) \
    (CLE_IS_SHORT ? CLE_VECTOR(convert_int)(cle_vector_at(CLE_ELEMENT, at)) : cle_vector_at(int, at))
#endif
#endif

#define CLE_IS_SHORT (sizeof(CLE_VALUE) < sizeof(int))
#define CLE_IS_FLOAT ((CLE_VALUE)0.5f != 0)
#define CLE_IS_UNSIGNED ((CLE_VALUE)(-1) > 0)
#define CLE_IS_FINITE(word) (((word)&CLE_MAGNITUDE) < (cle_word)(2 * CLE_BIAS + 1) << CLE_FRACTION_BITS)

/* Signed words in the order of the values. It is its own inverse. */
#define CLE_ORDERED(word) \
    (CLE_IS_FLOAT ? (word) ^ (((word) >> (8 * sizeof(cle_word) - 1)) & CLE_MAGNITUDE) \
                  : (word) ^ (CLE_IS_UNSIGNED ? ~CLE_MAGNITUDE : 0))

/* A lane of `valid` is -1 for a finite element. Elsewhere both are 0. */
typedef struct {
    cle_words words, valid;
} cle_run;

static cle_run cle_load_tail(global const CLE_ELEMENT *input, int length)
{
    cle_word words[CLE_LANES], valid[CLE_LANES];
    for (int lane = 0; lane < CLE_LANES; lane++) {
        words[lane] = cle_word_at(input + (lane < length ? lane : 0));
        valid[lane] = -(lane < length);
    }
    return (cle_run){CLE_VECTOR(vload)(0, words), CLE_VECTOR(vload)(0, valid)};
}

CLE_INLINE cle_run cle_load(global const CLE_ELEMENT *input, ulong first, ulong end)
{
    cle_run run = end - first < CLE_LANES ? cle_load_tail(input + first, (int)(end - first))
                                          : (cle_run){cle_words_at(input + first), (cle_words)-1};
    if (CLE_IS_FLOAT)
        run.valid &= CLE_IS_FINITE(run.words);
    run.words &= run.valid;
    return run;
}

/* The values times 2^shift, as integers. */
CLE_INLINE cle_longs cle_fixed_point(cle_words words, cle_word shift)
{
    const cle_word scale = (shift + CLE_BIAS) << CLE_FRACTION_BITS;
#if defined(CLE_DOUBLE)
    return cle_to_longs(CLE_VECTOR(as_double)(words) * as_double(scale));
#elif defined(CLE_WIDE)
    return words;
#else
    return CLE_IS_FLOAT      ? cle_to_longs(CLE_VECTOR(as_float)(words) * as_float(scale))
           : CLE_IS_UNSIGNED ? cle_to_longs(CLE_VECTOR(as_uint)(words))
                             : cle_to_longs(words);
#endif
}

/* The sum is (upper * 2^32 + lower) / 2^shift. Until they are stored, `low` and `high` are CLE_ORDERED. */
typedef struct {
    long count, low, high, upper, lower, shift;
} cle_summary;

/* Over the runs that start at first, first + stride and so on, before end. Only short integers get their sum.
 */
CLE_INLINE cle_summary cle_range(global const CLE_ELEMENT *input, ulong first, ulong stride, ulong end)
{
    cle_words lows = CLE_MAGNITUDE, highs = ~CLE_MAGNITUDE, counts = 0, sums = 0;
    for (ulong start = first; start < end; start += stride) {
        const cle_run run = cle_load(input, start, end);
        const cle_words keys = CLE_ORDERED(run.words);
        lows = (run.valid & (keys < lows)) ? keys : lows;
        highs = (run.valid & (keys > highs)) ? keys : highs;
        counts -= run.valid;
        sums += CLE_IS_SHORT ? run.words : (cle_words)0;
    }
    cle_word lanes[4][CLE_LANES], low = CLE_MAGNITUDE, high = ~CLE_MAGNITUDE;
    CLE_VECTOR(vstore)(lows, 0, lanes[0]);
    CLE_VECTOR(vstore)(highs, 0, lanes[1]);
    CLE_VECTOR(vstore)(counts, 0, lanes[2]);
    CLE_VECTOR(vstore)(sums, 0, lanes[3]);
    long count = 0, sum = 0;
    for (int lane = 0; lane < CLE_LANES; lane++) {
        low = min(low, lanes[0][lane]);
        high = max(high, lanes[1][lane]);
        count += lanes[2][lane];
        sum += lanes[3][lane];
    }
    return (cle_summary){count, low, high, 0, sum, 0};
}

CLE_INLINE long cle_add_lanes(cle_longs lanes)
{
#if CLE_LANES == 16
    const long4 quarters = lanes.lo.lo + lanes.lo.hi + lanes.hi.lo + lanes.hi.hi;
#else
    const long4 quarters = lanes;
#endif
    return quarters.x + quarters.y + quarters.z + quarters.w;
}

/* The summaries at first, first + stride and so on, before end, as one. They have one shift. */
CLE_INLINE cle_summary cle_merge(local const cle_summary *parts, uint first, uint stride, uint end)
{
    cle_summary all = parts[first];
#pragma unroll 1
    for (uint at = first + stride; at < end; at += stride) {
        all.count += parts[at].count;
        all.low = min(all.low, parts[at].low);
        all.high = max(all.high, parts[at].high);
        all.upper += parts[at].upper;
        all.lower += parts[at].lower;
    }
    return all;
}

/* Leaves the work-group's summary in `parts[CLE_MAX_GROUP]`. */
CLE_INLINE void cle_merge_group(cle_summary own, local cle_summary *parts)
{
    const uint item = get_local_id(0), items = get_local_size(0);
    parts[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < CLE_SEGMENT)
        parts[item] = cle_merge(parts, item, CLE_SEGMENT, items);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0)
        parts[CLE_MAX_GROUP] = cle_merge(parts, 0, 1, min(items, (uint)CLE_SEGMENT));
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* A work-group shares a span, its work-items taking vectors in turn, at most 2^15 each. Wider elements are
 * summed in a second pass, in a fixed point whose 62 bits the largest of them fills. */
kernel void cle_summarise(global const CLE_ELEMENT *input, ulong count, ulong span, global long *summaries)
{
    local cle_summary parts[CLE_MAX_GROUP + 1];
    local const cle_summary *all = parts + CLE_MAX_GROUP;
    const ulong stride = get_local_size(0) * CLE_LANES, begin = CLE_SPAN_INDEX * span;
    const ulong first = begin + get_local_id(0) * CLE_LANES, end = min(count, begin + span);
    cle_summary own = cle_range(input, first, stride, end);
    if (CLE_IS_FLOAT) {
        cle_merge_group(own, parts);
        const cle_word low = all->low, high = all->high;
        const long largest = max(CLE_ORDERED(low) & CLE_MAGNITUDE, CLE_ORDERED(high) & CLE_MAGNITUDE);
        own.shift = min(61 + CLE_BIAS - (largest >> CLE_FRACTION_BITS), (long)CLE_BIAS);
    }
    if (!CLE_IS_SHORT) {
        cle_longs uppers = 0, lowers = 0;
        for (ulong start = first; start < end; start += stride) {
            const cle_longs terms = cle_fixed_point(cle_load(input, start, end).words, (cle_word)own.shift);
            uppers += CLE_IS_UNSIGNED ? CLE_VECTOR(as_long)(CLE_VECTOR(as_ulong)(terms) >> 32) : terms >> 32;
            lowers += terms & 0xffffffffL;
        }
        own.upper = cle_add_lanes(uppers);
        own.lower = cle_add_lanes(lowers);
    }
    cle_merge_group(own, parts);
    if (get_local_id(0) == 0) {
        const cle_word low = all->low, high = all->high;
        ((global cle_summary *)summaries)[CLE_SPAN_INDEX] = (cle_summary){
            all->count, CLE_ORDERED(low), CLE_ORDERED(high), all->upper, all->lower, all->shift};
    }
}

/* `starts` has each bin's least value, and then the last bin's greatest. `scale` and `bias` are not negative.
 */
typedef struct {
    global const CLE_VALUE *starts;
    CLE_VALUE least, top;
    uint count;
    float scale, bias;
} cle_bins;

/* Where the bins are equal this is right, but for a value next to an edge. */
CLE_INLINE uint cle_guess(CLE_VALUE value, cle_bins bins)
{
    const float above = CLE_IS_FLOAT || CLE_IS_SHORT   ? (float)(value - bins.least)
                        : sizeof value == sizeof(uint) ? (float)((uint)value - (uint)bins.least)
                                                       : (float)((ulong)value - (ulong)bins.least);
    const float estimate = above * bins.scale + bins.bias, last = bins.count - 1;
    const uint guess = (int)(estimate < last ? (estimate > 0 ? estimate : 0) : last);
    return guess < bins.count ? guess : 0;
}

/* An element's bin, or the count of bins for none. Comparisons decide, so that rounding never moves it to
 * another. */
CLE_INLINE uint cle_bin_of(global const CLE_ELEMENT *element, uint guess, cle_bins bins)
{
#ifdef CLE_FINITE_ONLY
    if (CLE_IS_FLOAT && !CLE_IS_FINITE(cle_word_at(element)))
        return bins.count;
#endif
    const CLE_VALUE value = cle_value_at(element);
    if (bins.starts[guess] <= value && value < bins.starts[guess + 1])
        return guess;
    if (!(value >= bins.least && value <= bins.top))
        return bins.count;
    uint bin = 0;
    for (uint left = value == bins.top ? 0 : bins.count; left > 1; left -= left / 2)
        bin += bins.starts[bin + left / 2] <= value ? left / 2 : 0;
    return value == bins.top ? bins.count - 1 : bin;
}

/* Guessing apart from counting lets a CPU's compiler vectorise the guesses. */
CLE_INLINE void cle_count_run(global const CLE_ELEMENT *run, cle_bins bins, global uint *row)
{
    uint guesses[CLE_RUN];
    for (uint lane = 0; lane < CLE_RUN; lane++)
        guesses[lane] = cle_guess(cle_value_at(run + lane), bins);
#pragma unroll 1
    for (uint lane = 0; lane < CLE_RUN; lane++) {
        const uint bin = cle_bin_of(run + lane, guesses[lane], bins);
        if (bin < bins.count)
            row[bin]++;
    }
}

/* One run out of each `every`. Its place among them is scrambled, so that no pattern in the input is in step.
 */
CLE_INLINE ulong cle_sampled_run(ulong sample, uint every)
{
    uint scrambled = (uint)sample * 0x9e3779b9u;
    scrambled = (scrambled ^ (scrambled >> 15)) * 0x85ebca6bu;
    return sample * every + (((ulong)scrambled * every) >> 32);
}

/* A long is two words, since not every device has atomics of 64 bits. */
CLE_INLINE void cle_add_to(global long *total, uint amount)
{
#ifdef __ENDIAN_LITTLE__
    const uint low = 0;
#else
    const uint low = 1;
#endif
    if (amount > 0 && atomic_add((global uint *)total + low, amount) > UINT_MAX - amount)
        atomic_inc((global uint *)total + 1 - low);
}

/* Each work-group counts a span of the `sampled` elements, and adds that to `counts`. A lone work-item takes
 * a run at a time, and has a zeroed row of bins in `rows`. Several take neighbouring elements, and count in
 * local memory if the bins fit: in a few copies, so that equal elements seldom wait for one counter. */
kernel void cle_count_bins(global const CLE_ELEMENT *input, ulong sampled, ulong span, ulong count,
                           uint every, global const CLE_VALUE *starts, uint bin_count, float scale,
                           float bias, global uint *rows, global long *counts, uint first_bin)
{
    local uint shared[CLE_LOCAL_BINS];
    const cle_bins bins = {starts, starts[0], starts[bin_count], bin_count, scale, bias};
    const uint item = get_local_id(0), items = get_local_size(0);
    const uint copies = items > 1 ? min(CLE_LOCAL_BINS / bin_count, (uint)CLE_MAX_COPIES) : 0;
    const uint copy = item % max(copies, 1u);
    global uint *row = rows + (items > 1 ? 0 : CLE_SPAN_INDEX * bin_count);
    counts += first_bin;
    for (uint at = item; at < copies * bin_count; at += items)
        shared[at] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const ulong begin = CLE_SPAN_INDEX * span, end = min(sampled, begin + span);
    for (ulong place = begin + item; place < end; place += items == 1 ? CLE_RUN : items) {
        const ulong at =
            every == 1 ? place : cle_sampled_run(place / CLE_RUN, every) * CLE_RUN + place % CLE_RUN;
        if (items == 1 && at + CLE_RUN <= count) {
            cle_count_run(input + at, bins, row);
            continue;
        }
        for (ulong own = at; own < (items == 1 ? count : min(at + 1, count)); own++) {
            const uint bin = cle_bin_of(input + own, cle_guess(cle_value_at(input + own), bins), bins);
            if (bin == bin_count)
                continue;
            if (items == 1)
                row[bin]++;
            else if (copies > 0)
                atomic_inc(shared + bin * copies + copy);
            else
                cle_add_to(counts + bin, 1);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = item; bin < (items == 1 || copies > 0 ? bin_count : 0); bin += items) {
        uint total = items == 1 ? row[bin] : 0;
        for (uint other = 0; other < copies; other++)
            total += shared[bin * copies + other];
        cle_add_to(counts + bin, total);
    }
}
