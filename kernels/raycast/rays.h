/* From pixels to rays, and to the stretches of them that are shown. */
#pragma once

#include "region.h"
#include "sample.h"

/* Through pixel centres. A ray's origin is level with the volume's centre, where floats are finest.
 * Returns the length of ray for each mm of depth. */
SIMD_INLINE floatv aim(constant Frame *frame, floatv column, floatv row, Rays *rays)
{
    const Vector across = scale(spread(frame->right), column + 0.5f * (1 - frame->size.x));
    const Vector offset = advance(across, spread(frame->down), row + 0.5f * (1 - frame->size.y));
    const Vector direction = advance(spread(frame->forward), offset, frame->divergence);
    const floatv slant = native_sqrt(inner(direction, direction));
    rays->world_origin = advance(spread(frame->origin), offset, frame->pitch);
    rays->heading = scale(direction, 1 / slant);
    rays->origin = advance(transform(frame->to_voxels, rays->world_origin), spread(frame->last_voxel), 0.5f);
    rays->stride = scale(transform(frame->to_voxels, rays->heading), frame->step);
    return slant;
}

SIMD_INLINE void clip_axis(floatv origin, floatv stride, float low, float high, floatv *start, floatv *end)
{
    /* A ray that is parallel to the faces would otherwise give 0 times infinity. */
    const floatv inverse = 1 / (magnitude(stride) < 1e-20f ? 1e-20f : stride);
    const floatv first = (low - origin) * inverse, second = (high - origin) * inverse;
    *start = simd_max(simd_min(first, second), *start);
    *end = simd_min(simd_max(first, second), *end);
}

/* Narrows a stretch of the rays to its part within a box. */
SIMD_INLINE void clip(Vector origin, Vector stride, float3 low, float3 high, floatv *start, floatv *end)
{
    clip_axis(origin.x, stride.x, low.x, high.x, start, end);
    clip_axis(origin.y, stride.y, low.y, high.y, start, end);
    clip_axis(origin.z, stride.z, low.z, high.z, start, end);
}

/* Where the rays are in the volume, and within that, on the plane's near side and in the box. */
typedef struct {
    floatv steps_per_depth;
    floatv entry, start, end, box_start, box_end;
} Course;

SIMD_INLINE Course cast(constant Frame *frame, floatv column, floatv row, Rays *rays)
{
    constant Region *region = &frame->region;
    Course course = {.steps_per_depth = aim(frame, column, row, rays) / frame->step, .end = INFINITY};
    course.entry = frame->nearest_depth * course.steps_per_depth;
    clip(rays->origin, rays->stride, 0.0f, frame->last_voxel, &course.entry, &course.end);
    const maskv is_in_picture = (column < (float)frame->size.x) & (row < (float)frame->size.y);
    course.start = course.entry, course.end = is_in_picture ? course.end : -INFINITY;

    const Vector stride = scale(rays->heading, frame->step);
    if (IN_GENERAL(region->has_plane))
        clip_axis(beyond_plane(region, rays->world_origin), inner(spread(region->plane.xyz), stride),
                  -INFINITY, 0.0f, &course.start, &course.end);
    course.box_start = course.start, course.box_end = course.end;
    if (IN_GENERAL(region->has_box))
        clip(rays->world_origin, stride, region->low, region->high, &course.box_start, &course.box_end);
    return course;
}

typedef struct {
    floatv from, to;
    floatv face; /* `from` where that lies on a cut, and else NaN */
} Stretch;

/* A box that is cut out leaves the stretch before it and the one behind it. */
#define EACH_STRETCH(index, frame) for (int index = 0; index <= IN_GENERAL((frame)->region.cuts); index++)

SIMD_INLINE Stretch stretch_of(constant Frame *frame, const Course *course, int index)
{
    Stretch stretch = {course->box_start, course->box_end};
    if (IN_GENERAL(frame->region.cuts)) {
        const maskv meets_box = course->box_start < course->box_end;
        stretch.from = index == 0 ? course->start : (meets_box ? course->box_end : course->end);
        stretch.to = index == 0 ? (meets_box ? course->box_start : course->end) : course->end;
    }
    stretch.face = ((stretch.from > course->entry) & (stretch.from < stretch.to)) ? stretch.from : NAN;
    return stretch;
}
