/* For the checks of the engine itself. The host declares selftest_line, whose fields have padding between
 * them. */
kernel void apply_line(selftest_line line, global int *values)
{
    values[get_global_id(0)] = line.slope * values[get_global_id(0)] + line.intercept;
}

#ifdef __IMAGE_SUPPORT__
/* Samples halfway from each pixel to its right neighbour. */
kernel void between_pixels(read_only image2d_t source, sampler_t sampler, write_only image2d_t target)
{
    const int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(target, pixel, read_imagef(source, sampler, convert_float2(pixel) + (float2)(1.0f, 0.5f)));
}
#endif
