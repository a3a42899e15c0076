/* Composites a packet of rays front to back. */
#pragma once

#include "seek.h"
#include "table.h"

/* The opacity of what is left of a step. */
STAGE floatv in_proportion(floatv opacity, floatv left)
{
    return left < 1 ? (left > 0 ? 1 - power(1 - opacity, simd_clamp(left, 0.0f, 1.0f)) : 0.0f) : opacity;
}

/* Takes the share of the light that a sample stops. */
SIMD_INLINE floatv absorb(floatv opacity, floatv *transmittance)
{
    const floatv weight = *transmittance >= LEAST_TRANSMITTANCE ? *transmittance * opacity : 0.0f;
    *transmittance -= weight;
    return weight;
}

/* Sums over a batch's samples up to some step, each by its weight. Two of them give those between. */
typedef struct {
    Vector colour;
    floatv weight, moment; /* about the middle of the first step */
} Sums;

/* A bit for each of four steps that ends a group. Neighbours stay apart if both have weight enough to
 * matter. Steps with no weight make no group. */
SIMD_INLINE uint group_ends(const Sums *sums, float faint)
{
    floatv weights[4];
    uint shown = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        weights[i] = sums[i + 1].weight - sums[i].weight;
        shown |= simd_any(weights[i] > 0) << i;
    }
    const uint early = simd_any(simd_min(weights[0], weights[1]) > faint),
               late = simd_any(simd_min(weights[2], weights[3]) > faint),
               halves = simd_any(simd_min(weights[0] + weights[1], weights[2] + weights[3]) > faint / 4);
    const uint first_half = (early | late | halves) & ((shown & 3) != 0);
    return early | first_half << 1 | late << 2 | ((shown & (first_half ? 12 : 15)) != 0) << 3;
}

/* Lighting costs three times what the rest of a sample does. So two or four neighbouring samples that are
 * faint are lit once, at their centre of weight. */
SIMD_INLINE void add_lit(SCENE_PARAMETER, const Rays *rays, floatv first, floatv end, const Sums *sums,
                         int count, Tally *tally)
{
    int bounds[LONGEST_BATCH + 1], groups = 0;
    bounds[0] = 0;
#if BATCH == 1
    bounds[1] = groups = 1;
#else
    for (int at = 0; at < count; at += BATCH) {
        const uint ends = group_ends(sums + at, scene->frame->faint);
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            bounds[groups + 1] = at + i + 1;
            groups += ends >> i & 1;
        }
    }
#endif
    floatv positions[LONGEST_BATCH];
    Lighting lightings[LONGEST_BATCH];
    EACH_OF (i, groups) {
        const Sums *from = &sums[BATCH > 1 ? bounds[i] : 0], *to = &sums[BATCH > 1 ? bounds[i + 1] : 1];
        const floatv centre = (to->moment - from->moment) / (to->weight - from->weight);
        positions[i] = middle(first + simd_clamp(centre, bounds[i], bounds[i + 1] - 1), end);
    }
    light_steps(SCENE, rays, positions, groups, lightings);
    EACH_OF (i, groups) {
        const Sums *from = &sums[BATCH > 1 ? bounds[i] : 0], *to = &sums[BATCH > 1 ? bounds[i + 1] : 1];
        add_scaled(&tally->colour, advance(to->colour, from->colour, -1.0f), lightings[i].tint);
        add_lighting(scene->frame, lightings[i], to->weight - from->weight, tally);
    }
}

/* Adds `count` steps from `first`, whose entries are known. */
SIMD_INLINE void add_steps(SCENE_PARAMETER, const Rays *rays, floatv first, floatv end,
                           const simd_words *entries, int count, bool may_end, Tally *tally)
{
    const bool is_lit = scene->frame->lighting != UNLIT;
    Sums sums[LONGEST_BATCH + 1];
    Sums running = {{0.0f, 0.0f, 0.0f}, 0.0f, 0.0f};
    sums[0] = running;
    floatv transmittance = tally->transmittance;
    EACH_OF (i, count) {
        Vector colour;
        floatv opacity = look_up(scene->colours, &entries[i], &colour);
        if (may_end) { /* A ray ends within one step, and only that one needs a power. */
            const floatv left = end - first - i;
            opacity = left > 0 ? opacity : 0.0f;
            if (simd_any((left < 1) & (opacity > 0)))
                opacity = in_proportion(opacity, left);
        }
        const floatv weight = absorb(opacity, &transmittance);
        add_scaled(&running.colour, colour, weight);
        if (is_lit || IN_GENERAL(scene->frame->keeps_depths)) {
            running.weight += weight, running.moment += weight * i;
            sums[i + 1] = running;
        }
    }
    tally->transmittance = transmittance;
    tally->moment += running.moment + (running.weight > 0 ? running.weight * (first + 0.5f) : 0.0f);
    if (is_lit)
        add_lit(SCENE, rays, first, end, sums, count, tally);
    else
        add_scaled(&tally->colour, running.colour, 1.0f);
}

/* The whole batches from a position that are sure to be empty on every living ray, in steps. The rays stay
 * in step, so that skipping cannot change which samples are lit together. */
SIMD_INLINE float leap_together(const Scene *scene, const Rays *rays, floatv start, floatv end, float taken,
                                const Tally *tally)
{
    for (maskv alive; simd_any(alive = is_alive(tally, end - (start + taken)));) {
        const floatv empty = clear_steps(scene, scene->map, rays, middle(start + taken, end));
        const int steps = (int)least_lane(alive ? empty : 0x1p20f) & -BATCH;
        if (steps == 0)
            break;
        taken += steps;
    }
    return taken;
}

/* A shell comes first, as one short step with the value in the middle of its band. Ordinary steps would miss
 * it on some rays. */
SIMD_INLINE void composite(SCENE_PARAMETER, const Rays *rays, Edge edge, floatv rays_end, Tally *tally)
{
    bool is_shell = simd_any(edge.shell_steps > 0);
    float taken = 0.0f;
    for (int count = BATCH;;) {
        const floatv past_shell = edge.position + edge.shell_steps;
        const floatv start = is_shell ? edge.position : past_shell, end = is_shell ? past_shell : rays_end;
        const floatv first = start + taken, left = end - first, before = tally->transmittance;
        const maskv alive = unnarrowed(is_alive(tally, left));
        if (!is_shell && !simd_any(alive))
            return;

        floatv values[LONGEST_BATCH];
        simd_words entries[LONGEST_BATCH];
        uintv entry = 0, any_entry = 0;
        sample_steps(SCENE, rays, start, taken, end, count, values);
        values[0] = is_shell ? edge.shell_value : values[0];
        const float4 bands = scene->palette->bands;
        const float3 extent = table_extent(scene->palette);
        const floatv low = alive ? bands.s0 : (floatv)INFINITY;
        EACH_OF (i, count) {
            maskv shows = (values[i] > low) & (values[i] < bands.s1);
            if (bands.s2 < bands.s3)
                shows = unnarrowed(shows | (alive & (values[i] > bands.s2) & (values[i] < bands.s3)));
            entry = entry_of(extent, values[i], shows);
            store_lanes(entry, &entries[i]);
            any_entry |= entry;
        }
        tally->samples += alive ? steps_within(count, left) : 0;
        const bool is_empty = !simd_any(any_entry != 0);
        if (!is_empty)
            add_steps(SCENE, rays, first, end, entries, count, simd_any(alive & (left < count)), tally);

        const float sampled = taken + (is_shell ? 0 : count);
        const bool goes_on = simd_any(entry != 0);
        taken = is_shell || goes_on ? sampled : leap_together(scene, rays, start, end, sampled, tally);
        /* Batches grow in thin matter, and in gaps that are too narrow to leap. In dense matter, most of a
         * long one would be wasted. */
        const bool is_thin = !is_shell && goes_on && simd_all(tally->transmittance >= 0.6f * before);
        const bool is_in_gap = !is_shell && is_empty && taken == sampled;
        count = min(is_thin ? 2 * count : is_in_gap ? 2 * BATCH : BATCH, LONGEST_BATCH);
        is_shell = false;
    }
}
