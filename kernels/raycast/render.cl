/* Draws a frame. A work-item draws a square patch of WIDTH by WIDTH pixels, as WIDTH packets.
 * Patches lie on one grid over the whole picture, so how it is tiled changes nothing. */
#include "labels.h"
#include "project.h"

#define PACKET_COLUMNS (WIDTH >= 8 ? 4 : WIDTH == 4 ? 2 : 1)
#define PACKET_ROWS (WIDTH / PACKET_COLUMNS)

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

/* Sends one thick ray down the middle of each packet, and returns the depth to which the whole packet
 * is clear, or infinity. This crosses the space before the first surface once instead of WIDTH times. */
SIMD_INLINE floatv scout(const Scene *scene, global const uchar *map, floatv column, floatv row)
{
    constant Frame *frame = scene->frame;
    Rays rays;
    const floatv steps_per_depth = aim(frame, column, row, &rays) / frame->step;
    const float radius = frame->pixel_reach * 0.5f * (PACKET_COLUMNS - 1) + 0.01f;
    floatv position = frame->nearest_depth * steps_per_depth, end = INFINITY;
    clip(rays.origin, rays.stride, -radius, frame->last_voxel + radius, &position, &end);

    const floatv steps_per_voxel = 1 / longest_component(rays.stride);
    for (maskv active = position < end; simd_any(active);) {
        const floatv room = clearance(scene->grid, map, cell_on(scene, &rays, position)) - radius;
        const floatv next = position + room * steps_per_voxel;
        active &= (room > 0.25f) & (next > position);
        position = active ? next : position;
        active &= position < end;
    }
    return position < end ? position / steps_per_depth : INFINITY;
}

/* Takes the scan's samples along one stretch. `face` is where a ray crosses the clip box into it, or NaN. */
SIMD_INLINE void march(SCENE_PARAMETER, const Rays *rays, floatv from, floatv to, floatv clear, floatv face,
                       Projection *projection, Tally *tally)
{
    to = tally->transmittance >= LEAST_TRANSMITTANCE ? to : -INFINITY;
    if (IN_GENERAL(scene->frame->projects)) {
        project(SCENE, rays, from, to, clear, projection, tally);
        return;
    }
    Edge edge = seek(SCENE, rays, from, to, clear, tally);
    const maskv is_on_face = (edge.position == face) & (edge.shell_steps == 0);
    if (IN_GENERAL(scene->frame->lighting != UNLIT) && simd_any(is_on_face))
        edge.position = composite_face(SCENE, rays, is_on_face, edge.position, to, tally);
    composite(SCENE, rays, edge, to, tally);
}

/* The same, with the surfaces of any labels in their places. */
SIMD_INLINE void march_with_labels(SCENE_PARAMETER, const Labels *labels, const Rays *rays, floatv from,
                                   floatv to, floatv clear, floatv face, Projection *projection, Tally *tally)
{
#ifdef LABEL_BYTES
    const float steps = scene->frame->seek_steps, strides = 1 / steps;
    const Rays striding = {rays->origin, scale(rays->stride, steps)};
    LabelWalk walk = {.taken = whole_steps((simd_min(clear - steps, to) - from) * strides), .share = 1.0f};
    for (floatv done = from; simd_any(is_alive(tally, to - done));) {
        const floatv entry =
            next_label(scene, labels, &striding, from * strides, to * strides, &walk, tally) * steps;
        march(SCENE, rays, done, entry, clear, face, projection, tally);
        const maskv enters = is_alive(tally, to - entry);
        if (simd_any(enters))
            show_label(scene, labels, rays, enters, walk.label, entry, face, tally);
        done = entry;
    }
#else
    march(SCENE, rays, from, to, clear, face, projection, tally);
#endif
}

SIMD_INLINE Tally trace(SCENE_PARAMETER, const Labels *labels, floatv column, floatv row, float clear_depth)
{
    constant Frame *frame = scene->frame;
    Rays rays;
    const floatv steps_per_depth = aim(frame, column, row, &rays) / frame->step;
    floatv start = frame->nearest_depth * steps_per_depth, end = INFINITY;
    clip(rays.origin, rays.stride, 0.0f, frame->last_voxel, &start, &end);
    const maskv is_in_picture = (column < (float)frame->size.x) & (row < (float)frame->size.y);
    end = is_in_picture ? end : -INFINITY;

    floatv box_start = start, box_end = end;
    if (IN_GENERAL(frame->has_box))
        clip(rays.world_origin, scale(rays.heading, frame->step), frame->box_low, frame->box_high, &box_start,
             &box_end);
    const maskv meets_box = box_start < box_end;

    /* A cut leaves the stretch before the box and the one behind it. */
    const bool cuts = IN_GENERAL(frame->cuts);
    Tally tally = {.transmittance = 1.0f};
    Projection projection = EMPTY_PROJECTION;
    for (int stretch = 0; stretch <= cuts; stretch++) {
        const floatv from = !cuts ? box_start : stretch == 0 ? start : (meets_box ? box_end : end);
        const floatv to = !cuts ? box_end : stretch == 0 ? (meets_box ? box_start : end) : end;
        march_with_labels(SCENE, labels, &rays, from, to, clear_depth * steps_per_depth,
                          ((from > start) & (from < to)) ? from : NAN, &projection, &tally);
    }
    if (IN_GENERAL(frame->projects))
        show_projection(scene, projection, &tally);
    return tally;
}

SIMD_INLINE uintv to_byte(floatv level)
{
    return as_uintv(convert_intv(simd_clamp(level, 0.0f, 1.0f) * 255 + 0.5f));
}

/* Red in the lowest byte, over black. */
SIMD_INLINE uintv to_pixels(Tally tally, uint least_alpha)
{
    return to_byte(tally.colour.x + tally.shine) | to_byte(tally.colour.y + tally.shine) << 8 |
           to_byte(tally.colour.z + tally.shine) << 16 | to_byte(1 - tally.transmittance) << 24 | least_alpha;
}

SIMD_INLINE void store_packet(global uint *picture, int2 size, int2 corner, uintv pixels)
{
    const simd_words packet = {pixels};
    global uint *first = picture + (size_t)corner.y * size.x + corner.x;
    const bool is_whole = corner.x + PACKET_COLUMNS <= size.x && corner.y + PACKET_ROWS <= size.y;
    if (is_whole)
#pragma unroll
        for (int lane = 0; lane < WIDTH; lane++)
            first[(size_t)(lane / PACKET_COLUMNS) * size.x + lane % PACKET_COLUMNS] = packet.lanes[lane];
    else
        for (int y = 0; y < min(PACKET_ROWS, size.y - corner.y); y++)
            for (int x = 0; x < min(PACKET_COLUMNS, size.x - corner.x); x++)
                first[(size_t)y * size.x + x] = packet.lanes[y * PACKET_COLUMNS + x];
}

/* A counter is a low and a high word, since 64-bit atomics are optional. */
SIMD_INLINE void count_samples(global uint *counter, uint samples)
{
    if (samples > 0 && atomic_add(counter, samples) > UINT_MAX - samples)
        atomic_inc(counter + 1);
}

/* The range counts patches from FIRST_PATCH, because PoCL would compile once more for an offset of 0. */
kernel void render(global uchar4 *restrict picture, global uint *restrict counters, constant Frame *frame,
                   constant Grid *grid, constant Palette *palette, global const uchar *map,
                   global const float4 *colours STORE_PARAMETERS(voxels) IMAGE_PARAMETER LABEL_PARAMETERS)
{
    const Labels labels = LABEL_ARGUMENTS;
    const Scene whole = {frame, palette, grid, map, colours, STORE_OF(voxels)}, *scene = &whole;
    const int2 patch = (int2)((int)get_global_id(0), (int)get_global_id(1)) - FIRST_PATCH;
    const int2 corner = patch * WIDTH;
    const intv lane = simd_lane();

    float clear_depths[WIDTH] = {-INFINITY};
#if WIDTH > 1
    const floatv column =
        convert_floatv(corner.x + lane % PACKET_ROWS * PACKET_COLUMNS) + 0.5f * (PACKET_COLUMNS - 1);
    const floatv row = convert_floatv(corner.y + lane / PACKET_ROWS * PACKET_ROWS) + 0.5f * (PACKET_ROWS - 1);
    floatv clear = scout(scene, map, column, row);
#ifdef LABEL_BYTES
    clear = simd_min(scout(scene, labels.map, column, row), clear);
#endif
    simd_store(clear, clear_depths);
#endif

    intv samples = 0;
    for (int packet = 0; packet < WIDTH; packet++) {
        const int2 first =
            corner + (int2)(packet % PACKET_ROWS * PACKET_COLUMNS, packet / PACKET_ROWS * PACKET_ROWS);
        Tally tally = {.transmittance = 1.0f};
        if (clear_depths[packet] < INFINITY)
            tally = trace(SCENE, &labels, convert_floatv(first.x + lane % PACKET_COLUMNS),
                          convert_floatv(first.y + lane / PACKET_COLUMNS), clear_depths[packet]);
        store_packet((global uint *)picture, frame->size, first, to_pixels(tally, frame->least_alpha));
        samples += tally.samples;
    }
#if WIDTH == 1
    local uint counts[GPU_GROUP];
    const uint item = get_local_id(1) * get_local_size(0) + get_local_id(0);
    counts[item] = samples;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item > 0)
        return;
    for (uint other = 1; other < get_local_size(0) * get_local_size(1); other++)
        samples += counts[other];
#endif
    count_samples(counters + 2 * ((get_group_id(0) + get_group_id(1)) % COUNTERS), simd_fold(samples, +));
}
