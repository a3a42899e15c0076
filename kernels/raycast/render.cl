/* Draws a frame, a patch of pixels.h for each work-item. */
#include "labels.h"
#include "pixels.h"
#include "project.h"
#include "rays.h"
#include "soft.h"

/* Sends a beam as wide as each packet down its middle, and returns the depth to which the whole packet
 * is clear, or infinity. This crosses the space before the first surface once instead of WIDTH times. */
SIMD_INLINE floatv trace_beams(const Scene *scene, global const uchar *map, floatv column, floatv row)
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

/* Takes the scan's samples along one stretch. `face` is where a ray crosses a cut into it, or NaN. */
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

/* The same, with the surfaces of any labels in their places. Soft light reaches each of those by itself. */
SIMD_INLINE void march_with_labels(SCENE_PARAMETER, const Labels *labels, const Rays *rays, Stretch stretch,
                                   floatv clear, Projection *projection, Softened *softened, Tally *tally)
{
    const floatv from = stretch.from, to = stretch.to, face = stretch.face;
#ifdef LABEL_BYTES
    const float steps = scene->frame->seek_steps, strides = 1 / steps;
    const Rays strided = striding(rays, steps);
    LabelWalk walk = {.taken = whole_steps((simd_min(clear - steps, to) - from) * strides), .share = 1.0f};
    for (floatv done = from; simd_any(is_alive(tally, to - done));) {
        const floatv entry =
            next_label(scene, labels, &strided, from * strides, to * strides, &walk, tally) * steps;
        march(SCENE, rays, done, entry, clear, face, projection, tally);
        soften(scene, rays, softened, tally);
        const maskv enters = is_alive(tally, to - entry);
        if (simd_any(enters)) {
            show_label(scene, labels, rays, enters, walk.label, entry, face, tally);
            soften(scene, rays, softened, tally);
        }
        done = entry;
    }
#else
    march(SCENE, rays, from, to, clear, face, projection, tally);
    soften(scene, rays, softened, tally);
#endif
}

/* `depth` becomes the mean one of what each ray met, in mm from the eye. */
SIMD_INLINE Tally trace(SCENE_PARAMETER, const Labels *labels, int2 corner, float clear_depth, floatv *depth)
{
    constant Frame *frame = scene->frame;
    Rays rays;
    const Course course = cast(frame, columns_from(corner), rows_from(corner), &rays);
    Tally tally = {.transmittance = 1.0f};
    Softened softened = {.transmittance = 1.0f};
    Projection projection = EMPTY_PROJECTION;
    EACH_STRETCH (index, frame)
        march_with_labels(SCENE, labels, &rays, stretch_of(frame, &course, index),
                          clear_depth * course.steps_per_depth, &projection, &softened, &tally);
    add_scaled(&tally.colour, softened.colour, 1.0f);
    if (IN_GENERAL(frame->keeps_depths)) {
        const floatv position = tally.moment / (1 - tally.transmittance);
        *depth =
            tally.transmittance < 0.999f ? position / course.steps_per_depth - frame->nearest_depth : *depth;
    }
    if (IN_GENERAL(frame->projects))
        show_projection(scene, projection, &tally);
    return tally;
}

/* A counter is a low and a high word, since 64-bit atomics are optional. */
SIMD_INLINE void count_samples(global uint *counter, uint samples)
{
    if (samples > 0 && atomic_add(counter, samples) > UINT_MAX - samples)
        atomic_inc(counter + 1);
}

/* `depths` is for overlays, and `light` for soft lighting. Either may be null. */
kernel void render(global uchar4 *restrict picture, global uint *restrict depths,
                   global uint *restrict counters, constant Frame *frame, constant Grid *grid,
                   constant Palette *palette, global const uchar *map,
                   global const float4 *colours STORE_PARAMETERS(voxels),
                   global const uchar *light IMAGE_PARAMETER LABEL_PARAMETERS)
{
    const Labels labels = LABEL_ARGUMENTS;
    const Scene whole = {frame, palette, grid, map, colours, STORE_OF(voxels), light}, *scene = &whole;

    float clear_depths[WIDTH] = {-INFINITY};
#if WIDTH > 1
    const int2 corner = patch_corner();
    const intv lane = simd_lane();
    const floatv column =
        convert_floatv(corner.x + lane % PACKET_ROWS * PACKET_COLUMNS) + 0.5f * (PACKET_COLUMNS - 1);
    const floatv row = convert_floatv(corner.y + lane / PACKET_ROWS * PACKET_ROWS) + 0.5f * (PACKET_ROWS - 1);
    floatv clear = trace_beams(scene, map, column, row);
#ifdef LABEL_BYTES
    clear = simd_min(trace_beams(scene, labels.map, column, row), clear);
#endif
    simd_store(clear, clear_depths);
#endif

    intv samples = 0;
    for (int packet = 0; packet < WIDTH; packet++) {
        const int2 first = packet_corner(packet);
        Tally tally = {.transmittance = 1.0f};
        floatv depth = MAXFLOAT;
        if (clear_depths[packet] < INFINITY)
            tally = trace(SCENE, &labels, first, clear_depths[packet], &depth);
        const Vector colour = advance(tally.colour, spread(1.0f), tally.shine);
        const floatv alpha = 1 - tally.transmittance;
        uintv pixels = to_pixels(colour, alpha);
        if (IN_GENERAL(frame->adds))
            pixels = brighten(load_packet((global const uint *)picture, frame->size, first), colour, alpha);
        store_packet((global uint *)picture, frame->size, first, pixels | frame->least_alpha);
        if (IN_GENERAL(frame->keeps_depths))
            store_packet(depths, frame->size, first, to_depths(depth, longest_component(colour) / alpha));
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
