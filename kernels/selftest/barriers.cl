/* The least and the greatest input, by a tree in local memory. PoCL 3.1 gets the interleaved form wrong. */
#define ITEM get_local_id(0)
#define ITEMS get_local_size(0)

kernel void probe(global const uint *input, uint count, global uint *output)
{
    local uint least[256], greatest[256];
    uint low = UINT_MAX, high = 0;
    for (uint at = ITEM; at < count; at += ITEMS) {
        low = min(low, input[at]);
        high = max(high, input[at]);
    }
    least[ITEM] = low;
    greatest[ITEM] = high;
    barrier(CLK_LOCAL_MEM_FENCE);
#ifdef ADVICE
    for (uint stride = ITEMS / 2; stride > 0; stride /= 2) {
        if (ITEM < stride) {
#else
    for (uint stride = 1; stride < ITEMS; stride *= 2) {
        if (ITEM + stride < ITEMS && ITEM % (2 * stride) == 0) {
#endif
            least[ITEM] = min(least[ITEM], least[ITEM + stride]);
            greatest[ITEM] = max(greatest[ITEM], greatest[ITEM + stride]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (ITEM == 0) {
        output[0] = least[0];
        output[1] = greatest[0];
    }
}
