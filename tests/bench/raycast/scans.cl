/* Large scans for the benchmarks, of type VOXEL and values from LEAST to MOST. The range is the scan's size.
 */

/* Nearly normal, with a deviation of 1: the sum of a hash's four bytes. */
static float noise_at(uint index)
{
    index = (index ^ index >> 16) * 0x85ebca6bu;
    index = (index ^ index >> 13) * 0xc2b2ae35u;
    const float4 bytes = convert_float4(as_uchar4(index ^ index >> 16));
    return (bytes.x + bytes.y + bytes.z + bytes.w - 510) / 147.8f;
}

static void put(global VOXEL *scan, float value, float noise)
{
    const uint index =
        (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
    scan[index] = (VOXEL)rint(clamp(value + noise * noise_at(index), (float)LEAST, (float)MOST));
}

/* From 0 to 1 along each axis. */
static float3 own_place(void)
{
    return (float3)(get_global_id(0), get_global_id(1), get_global_id(2)) /
           (float3)(get_global_size(0) - 1, get_global_size(1) - 1, get_global_size(2) - 1);
}

static float catmull_rom(float distance)
{
    const float d = distance < 0 ? -distance : distance;
    return d < 1 ? 1 + d * d * (1.5f * d - 2.5f) : 2 + d * (d * (2.5f - 0.5f * d) - 4);
}

kernel void enlarge(global VOXEL *scan, float noise, global const float *source, int3 size)
{
    const float3 place = own_place() * convert_float3(size - 1);
    const int3 cell = convert_int3(place);
    float sum = 0;
    for (int z = cell.z - 1; z <= cell.z + 2; z++)
        for (int y = cell.y - 1; y <= cell.y + 2; y++) {
            global const float *row =
                source + (clamp(z, 0, size.z - 1) * size.y + clamp(y, 0, size.y - 1)) * size.x;
            const float weight = catmull_rom(place.z - z) * catmull_rom(place.y - y);
            for (int x = cell.x - 1; x <= cell.x + 2; x++)
                sum += weight * catmull_rom(place.x - x) * row[clamp(x, 0, size.x - 1)];
        }
    put(scan, sum, noise);
}

/* A ball of soft tissue, full of winding tubes that lie where two wavy fields are both near 0. */
kernel void grow_vessels(global VOXEL *scan, float noise)
{
    const float3 place = 2 * own_place() - 1, phase = 27 * place + 2 * sin(7 * place.yzx + 1);
    const float one = dot(sin(phase), cos(phase.yzx)),
                other = dot(sin(0.77f * phase.zxy + 2), cos(1.13f * phase));
    put(scan, dot(place, place) < 0.95f ? 40 + 700 * exp(-25 * (one * one + other * other)) : -1000, noise);
}
