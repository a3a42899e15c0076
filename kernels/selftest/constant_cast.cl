/* A constant scalar as a vector of its parts. rusticl's compiler aborts on it. */
kernel void probe(global const uint *input, uint count, global uint *output)
{
#ifdef ADVICE
    const uint seven = (uint2)(7, 7).y;
#else
    const uint seven = as_uint2(0x700000007L).y;
#endif
    output[get_global_id(0)] = input[get_global_id(0)] + seven;
}
