/* The loop over a region's chunks. Threads take them in turn, and no two chunks write the same element. */
#include "../threads.h"
#include "zarr.h"

#include <stdatomic.h>
#include <string.h>

enum {
    MOST_THREADS = 32,
    /* Fewer threads run if their decoded chunks would take more than this together. */
    SCRATCH_BYTES = 1 << 28,
};

/* The chunks along one axis that a region touches. */
typedef struct {
    size_t first, last, files, per_file;
} span;

typedef struct {
    const zarr_region *region;
    span spans[AXES];
    size_t jobs;
    int blosc_threads;
    atomic_size_t next;
    atomic_bool has_chunks;
    pthread_mutex_t lock; /* over the rest */
    size_t failed_job;
    const char *fault;
    char *key;
} queue;

/* The part of a chunk that lies in the region. */
typedef struct {
    size_t count[AXES];
    size_t source, target; /* its first element in the chunk, and in each of its targets */
    char *const *targets;
} overlap;

/* Jobs go through one shard before the next, so a thread reads each index once. A shard on the region's edge
 * has jobs with no chunk. */
static bool place_of(const queue *self, size_t job, size_t place[AXES])
{
    for (int axis = 0; axis < AXES; axis++) {
        place[axis] = job % self->spans[axis].per_file;
        job /= self->spans[axis].per_file;
    }
    for (int axis = 0; axis < AXES; axis++) {
        const span *along = &self->spans[axis];
        const size_t per_file = self->region->axes[axis].per_file;
        const size_t start = (along->first / per_file + job % along->files) * per_file;
        job /= along->files;
        place[axis] += start > along->first ? start : along->first;
        if (place[axis] > least(along->last, start + per_file - 1))
            return false;
    }
    return true;
}

static overlap overlap_of(const zarr_region *region, const size_t place[AXES])
{
    overlap part = {0};
    size_t into[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        const zarr_axis *along = &region->axes[axis];
        const size_t start = place[axis] * along->chunk, first = start > along->first ? start : along->first;
        part.count[axis] = least(start + along->chunk, along->first + along->count) - first;
        part.source += (first - start) * along->stride;
        into[axis] = first - along->first;
    }
    part.target = into[X] + region->axes[X].count * (into[Y] + region->axes[Y].count * into[Z]);
    part.targets = region->targets + into[CHANNEL];
    return part;
}

/* Whether a whole chunk is one run of a target, in the same order, so that it can be decoded there. */
static bool is_contiguous(const zarr_region *region, const overlap *part)
{
    size_t stride = 1;
    for (int axis = 0; axis < AXES; axis++) {
        const zarr_axis *along = &region->axes[axis];
        if (along->chunk > 1 && (axis > Z || part->count[axis] < along->chunk || along->stride != stride))
            return false;
        stride *= along->count;
    }
    return true;
}

#define GATHER(size) \
    for (size_t i = 0; i < count; i++) \
    memcpy(target + i * (size), source + i * stride * (size), size)

static void copy_row(char *restrict target, const char *restrict source, size_t count, size_t stride,
                     size_t size)
{
    switch (stride == 1 ? 0 : size) {
    case 1: GATHER(1); break;
    case 2: GATHER(2); break;
    case 4: GATHER(4); break;
    case 8: GATHER(8); break;
    default: memcpy(target, source, count * size); break;
    }
}

/* Without a chunk, it spreads the fill value. */
static void scatter(const zarr_region *region, const overlap *part, const char *chunk)
{
    const zarr_axis *axes = region->axes;
    const size_t size = region->element_size;
    for (size_t channel = 0; channel < part->count[CHANNEL]; channel++)
        for (size_t z = 0; z < part->count[Z]; z++)
            for (size_t y = 0; y < part->count[Y]; y++) {
                const size_t to = part->target + (z * axes[Y].count + y) * axes[X].count;
                const size_t from =
                    part->source + channel * axes[CHANNEL].stride + z * axes[Z].stride + y * axes[Y].stride;
                copy_row(part->targets[channel] + to * size, chunk ? chunk + from * size : region->fill,
                         part->count[X], chunk ? axes[X].stride : 0, size);
            }
}

static const char *run_job(queue *self, zarr_decoder *decoder, size_t job)
{
    const zarr_region *region = self->region;
    size_t place[AXES];
    if (!place_of(self, job, place))
        return NULL;
    const overlap part = overlap_of(region, place);
    const bool is_in_place = is_contiguous(region, &part);
    char *chunk = is_in_place ? part.targets[0] + part.target * region->element_size : NULL;
    const char *fault = zarr_decode(decoder, region, place, &chunk);
    if (chunk && !self->has_chunks)
        self->has_chunks = true;
    if (!fault && !(chunk && is_in_place))
        scatter(region, &part, chunk);
    return fault;
}

/* The earliest job's fault is kept, so the message does not depend on the threads' timing. */
static void note_fault(queue *self, size_t job, const char *fault, const char *key)
{
    pthread_mutex_lock(&self->lock);
    if (!self->fault || job < self->failed_job) {
        self->failed_job = job;
        self->fault = fault;
        memcpy(self->key, key, PATH_MAX);
    }
    pthread_mutex_unlock(&self->lock);
}

static void work(queue *self, bool (*should_stop)(void *), void *argument)
{
    zarr_decoder decoder = {.file.descriptor = -1, .blosc_threads = self->blosc_threads};
    for (size_t job = self->next++; job < self->jobs; job = self->next++) {
        const char *fault = run_job(self, &decoder, job);
        if (fault)
            note_fault(self, job, fault, decoder.key);
        if (fault || (should_stop && should_stop(argument)))
            self->next = self->jobs;
    }
    zarr_release(&decoder);
}

static void *assist(void *self)
{
    work(self, NULL, NULL);
    return NULL;
}

const char *zarr_read_region(const zarr_region *region, bool (*should_stop)(void *), void *argument,
                             char key[PATH_MAX], bool *has_chunks)
{
    queue self = {.region = region, .jobs = 1, .lock = PTHREAD_MUTEX_INITIALIZER, .key = key};
    for (int axis = 0; axis < AXES; axis++) {
        const zarr_axis *along = &region->axes[axis];
        const size_t first = along->first / along->chunk;
        const size_t last = (along->first + along->count - 1) / along->chunk;
        self.spans[axis] = (span){first, last, last / along->per_file - first / along->per_file + 1,
                                  least(along->per_file, last - first + 1)};
        self.jobs *= self.spans[axis].files * self.spans[axis].per_file;
    }
    const size_t cores = least(count_cores(), MOST_THREADS);
    const size_t threads = least(least(cores, self.jobs), SCRATCH_BYTES / region->chunk_bytes + 1);
    self.blosc_threads = (int)(cores / threads); /* Blosc can share one chunk among the cores that are left */

    /* If a thread cannot start, the others do its share. */
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < threads && start_thread(&helpers[started], assist, &self))
        started++;
    work(&self, should_stop, argument);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    *has_chunks = self.has_chunks;
    return self.fault;
}
