/* What the clip box and the cutting plane leave. Places are in mm from the volume's centre. Without a box or
 * a plane, a Region has ones that are far away. */
#pragma once

#include "vector.h"

/* In mm, and positive on the side that is cut away. */
SIMD_INLINE floatv beyond_plane(constant Region *region, Vector point)
{
    return inner(spread(region->plane.xyz), point) - region->plane.w;
}

SIMD_INLINE maskv is_within(Vector point, float3 low, float3 high)
{
    return (point.x >= low.x) & (point.x <= high.x) & (point.y >= low.y) & (point.y <= high.y) &
           (point.z >= low.z) & (point.z <= high.z);
}

SIMD_INLINE maskv is_kept(constant Region *region, Vector point)
{
    const maskv is_in_box = is_within(point, region->low, region->high);
    return (beyond_plane(region, point) <= 0) & (region->cuts ? !is_in_box : is_in_box);
}
