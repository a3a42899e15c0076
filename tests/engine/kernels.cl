/* The kernels of the engine's specs, in one program so that the driver builds once. */
typedef float real;
typedef float4 colour;
typedef long amount;
typedef sampler_t lookup;

kernel void saxpy(float a, global const float *x, global float *y)
{
    const size_t i = get_global_id(0);
    y[i] += a * x[i];
}

kernel void add(global float *sum, float a, float b)
{
    *sum = a + b;
}

kernel void integers(global long *out, char c, uchar uc, short s, ushort us, int i, uint ui, long l, ulong ul)
{
    vstore8((long8)(c, uc, s, us, i, ui, l, ul), 0, out);
}

kernel void vectors(global float3 *out, float3 a, int2 b, double c)
{
    out[1] = a;
    out[2] = (float3)(b.x, b.y, c);
}

kernel void typedefs(global real *out, real a, colour b, amount c)
{
    *out = a + b.w + c;
}

kernel void count(global uint *counts, uint width, uint height)
{
    atomic_inc(counts + (get_global_id(2) * height + get_global_id(1)) * width + get_global_id(0));
}

/* Sums each group's values. */
kernel void sum_groups(constant int *values, local int *scratch, global int *sums)
{
    scratch[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 0;
    for (size_t i = 0; i < get_local_size(0); i++)
        sum += scratch[i];
    if (get_local_id(0) == 0)
        sums[get_group_id(0)] = sum;
}

/* 4 KiB of each work-item's own memory live across a barrier. */
kernel void hoard(global int *out)
{
    int own[1024];
    for (int i = 0; i < 1024; i++)
        own[i] = i + out[1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_global_id(0) == 0)
        out[0] = own[out[2]] + get_local_size(0);
}

__attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed_group(global int *size)
{
    *size = get_local_size(0) * 10 + get_local_size(1);
}

kernel void two_locals(local int *a, local int *b)
{
}

kernel void lookup_by_typedef(lookup sampler)
{
}

/* Keeps one core busy, then sets the first element. */
kernel void spin(volatile global uint *state, ulong rounds)
{
    for (ulong i = 0; i < rounds; i++)
        state[1] = state[1] * 3 + 1;
    state[0] = 1;
}

kernel void greet(int number)
{
    printf("hello %d\n", number);
}

kernel void divide(global int *pair)
{
    pair[0] /= pair[1];
}

kernel void double_halves(global half *values)
{
    vstore_half(2 * vload_half(get_global_id(0), values), get_global_id(0), values);
}

kernel void sample(read_only image2d_t image, sampler_t sampler, float2 where, global float4 *out)
{
    *out = read_imagef(image, sampler, where);
}

kernel void sample_volume(read_only image3d_t image, int4 where, global uint4 *out)
{
    *out = read_imageui(image, where);
}

kernel void paint(write_only image2d_t image)
{
    const int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(image, pixel, (float4)(pixel.x, pixel.y, 0, 1));
}
