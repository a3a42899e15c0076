/* One sample of some pages, decoded into an array. Threads take a page at a time, each with a libtiff handle
 * of its own, and reach it by its directory's offset: TIFFSetDirectory would walk the chain from its start.
 */
#include "../threads.h"
#include "module.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 16, LEAST_BYTES_A_THREAD = 1 << 19 };

typedef struct {
    const char *path;
    uint64_t directory, shift;
} plane;

typedef struct {
    const plane *planes;
    size_t count;
    atomic_size_t next;
    unsigned char *voxels;
    size_t width, height, element_size;
    uint16_t sample;
} job;

typedef struct {
    job *work;
    pthread_t thread;
    source file;
    const plane *current;
    bool has_failed;
} worker;

#define GATHER(type, target, row, first, step, count) \
    for (size_t x = 0; x < (count); x++) \
    memcpy((target) + x * sizeof(type), (row) + ((first) + x * (step)) * sizeof(type), sizeof(type))

/* Samples that are not whole bytes are packed from the highest bit down. */
static uint16_t packed_sample(const unsigned char *row, size_t index, size_t bits)
{
    unsigned value = 0;
    for (size_t bit = index * bits; bit < (index + 1) * bits; bit++)
        value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    return (uint16_t)value;
}

static void gather(unsigned char *target, const unsigned char *row, size_t bits, size_t first, size_t step,
                   size_t count)
{
    if (step == 1 && bits % 8 == 0) {
        memcpy(target, row, count * (bits / 8));
        return;
    }
    switch (bits) {
    case 8: GATHER(uint8_t, target, row, first, step, count); break;
    case 16: GATHER(uint16_t, target, row, first, step, count); break;
    case 32: GATHER(uint32_t, target, row, first, step, count); break;
    case 64: GATHER(uint64_t, target, row, first, step, count); break;
    default:
        for (size_t x = 0; x < count; x++) {
            const uint16_t value = packed_sample(row, first + x * step, bits);
            if (bits < 8)
                target[x] = (unsigned char)value;
            else
                memcpy(target + x * sizeof value, &value, sizeof value);
        }
    }
}

/* Without scratch memory, strips go straight into the slice. A chunk of no bytes stays zero. */
static bool read_chunks(source *file, const page_layout *page, const job *work, unsigned char *slice,
                        unsigned char *scratch)
{
    TIFF *tiff = file->tiff;
    const size_t step = page->is_planar ? 1 : page->samples, first = page->is_planar ? 0 : work->sample;
    const size_t row_bytes = (page->chunk_width * step * page->bits + 7) / 8;
    const size_t pitch = work->width * work->element_size;
    for (size_t y = 0; y < page->height; y += page->chunk_height) {
        const size_t rows = least(page->chunk_height, page->height - y);
        const tmsize_t bytes = (tmsize_t)(row_bytes * (page->is_tiled ? page->chunk_height : rows));
        for (size_t x = 0; x < page->width; x += page->chunk_width) {
            const uint32_t chunk = page->is_tiled
                                       ? TIFFComputeTile(tiff, (uint32_t)x, (uint32_t)y, 0, work->sample)
                                       : TIFFComputeStrip(tiff, (uint32_t)y, work->sample);
            if (TIFFGetStrileByteCount(tiff, chunk) == 0)
                continue;
            unsigned char *corner = slice + y * pitch + x * work->element_size;
            unsigned char *decoded = scratch ? scratch : corner;
            const tmsize_t got =
                (page->is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, chunk, decoded, bytes);
            if (got != bytes || !passes_checksum(file, page, chunk, decoded, (size_t)bytes))
                return false;
            for (size_t row = 0; scratch && row < rows; row++)
                gather(corner + row * pitch, scratch + row * row_bytes, page->bits, first, step,
                       least(page->chunk_width, page->width - x));
        }
    }
    return true;
}

/* The file may have changed since its pages were listed. */
static bool fits(const page_layout *page, const job *work)
{
    const size_t size = page->bits <= 8 ? 1 : page->bits <= 16 ? 2 : page->bits / 8U;
    const bool is_known = page->bits <= 16 || page->bits == 32 || page->bits == 64;
    return page->width == work->width && page->height == work->height && work->sample < page->samples &&
           is_known && size == work->element_size && page->chunk_width > 0 && page->chunk_height > 0;
}

static bool turn_to(worker *self, const plane *wanted)
{
    const plane *previous = self->current;
    const bool is_open = previous && strcmp(previous->path, wanted->path) == 0;
    self->current = wanted;
    if (!is_open) {
        source_close(&self->file);
        if (!source_open(&self->file, wanted->path))
            return false;
    }
    self->file.shift = 0;
    if (!(is_open && previous->directory == wanted->directory) &&
        !TIFFSetSubDirectory(self->file.tiff, wanted->directory))
        return false;
    self->file.shift = wanted->shift;
    self->file.fault[0] = '\0';
    return true;
}

static bool read_plane(worker *self, size_t index)
{
    const job *work = self->work;
    if (!turn_to(self, &work->planes[index]))
        return false;
    TIFF *tiff = self->file.tiff;
    const page_layout page = source_layout(&self->file);
    if (!fits(&page, work))
        return false;
    unsigned char *scratch = NULL;
    if (page.is_tiled || page.bits % 8 != 0 || (page.samples > 1 && !page.is_planar)) {
        const tmsize_t bytes = page.is_tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
        scratch = bytes > 0 ? calloc((size_t)bytes, 1) : NULL;
        if (!scratch)
            return false;
    }
    unsigned char *slice = work->voxels + index * work->width * work->height * work->element_size;
    const bool is_read = read_chunks(&self->file, &page, work, slice, scratch);
    free(scratch);
    return is_read && !self->file.has_lost_data;
}

static void *run(void *argument)
{
    worker *self = argument;
    job *work = self->work;
    for (size_t index = work->next++; index < work->count; index = work->next++) {
        self->has_failed = !read_plane(self, index);
        if (self->has_failed)
            work->next = work->count;
    }
    source_close(&self->file);
    return NULL;
}

static uint64_t integer_field(lua_State *L, const char *name)
{
    lua_getfield(L, -1, name);
    const lua_Integer value = lua_tointeger(L, -1);
    lua_pop(L, 1);
    return (uint64_t)value;
}

/* The list keeps the paths alive. */
static const plane *push_planes(lua_State *L, int list, size_t count)
{
    plane *planes = lua_newuserdatauv(L, count * sizeof *planes, 0);
    for (size_t i = 0; i < count; i++) {
        luaL_argcheck(L, lua_rawgeti(L, list, (lua_Integer)i + 1) == LUA_TTABLE, list, "expected planes");
        planes[i].directory = integer_field(L, "directory");
        planes[i].shift = integer_field(L, "shift");
        luaL_argcheck(L, lua_getfield(L, -1, "path") == LUA_TSTRING, list, "expected a path in each plane");
        planes[i].path = lua_tostring(L, -1);
        lua_pop(L, 2);
    }
    return planes;
}

/* tiff.read(zeroed array, width, height, sample from 0, list of { path, directory, shift }) -> nothing, or
 * the place in the list of the first plane that failed, and why */
int module_read(lua_State *L)
{
    job work = {.width = (uint32_t)luaL_checkinteger(L, 2),
                .height = (uint32_t)luaL_checkinteger(L, 3),
                .sample = (uint16_t)luaL_checkinteger(L, 4)};
    luaL_checktype(L, 5, LUA_TTABLE);
    work.count = lua_rawlen(L, 5);
    work.planes = push_planes(L, 5, work.count);
    const clengine_array target = clengine_check_array(L, 1, CLENGINE_READ_WRITE);
    luaL_argcheck(L, work.count > 0 && target.count / work.count == work.width * work.height, 1,
                  "expected a slice for each plane");
    work.voxels = target.data;
    work.element_size = target.element_size;

    const size_t worthwhile = least(work.count, target.count * target.element_size / LEAST_BYTES_A_THREAD);
    const size_t wanted = least(worthwhile, least(count_cores(), MOST_THREADS));
    worker workers[MOST_THREADS] = {{.work = &work}};
    size_t started = 1;
    for (; started < wanted; started++) {
        workers[started].work = &work;
        if (!start_thread(&workers[started].thread, run, &workers[started]))
            break;
    }
    run(&workers[0]);
    const worker *failed = NULL;
    for (size_t i = 0; i < started; i++) {
        if (i > 0)
            pthread_join(workers[i].thread, NULL);
        if (workers[i].has_failed && (!failed || workers[i].current < failed->current))
            failed = &workers[i];
    }
    if (!failed)
        return 0;
    lua_pushinteger(L, failed->current - work.planes + 1);
    lua_pushstring(L, failed->file.fault[0] ? failed->file.fault : "its pixels cannot be decoded");
    return 2;
}
