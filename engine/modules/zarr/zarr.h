/* The chunks of a Zarr array, read and decoded on all cores. lua/toolkit/clengine/volume/zarr/ reads and
 * checks the metadata. Only module.c knows Lua. A fault is a phrase, and NULL means that all went well. */
#ifndef CLENGINE_ZARR_H
#define CLENGINE_ZARR_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every array has these axes. One that its file lacks has a size of 1. */
enum { X, Y, Z, CHANNEL, TIME, AXES };

enum { MOST_TARGETS = 4, CHECKSUM_BYTES = 4 };

typedef enum { UNCOMPRESSED, BLOSC, GZIP, ZLIB, ZSTD } zarr_compressor;
typedef enum { UNSHARDED, INDEX_AT_START, INDEX_AT_END } zarr_sharding;

typedef struct {
    size_t chunk;        /* elements in a chunk */
    size_t stride;       /* elements between neighbours in a decoded chunk */
    size_t per_file;     /* chunks in a shard, or 1 */
    size_t index_stride; /* entries between neighbours in a shard's index */
    size_t first, count; /* the elements to read */
} zarr_axis;

/* A box of an array at one time, and where it goes. */
typedef struct {
    const char *root, *prefix, *separator;
    size_t rank, key_axes[AXES]; /* which axis each number of a key counts along */
    zarr_axis axes[AXES];
    size_t element_size, chunk_bytes, index_entries;
    const char *fill; /* one element */
    zarr_compressor compressor;
    zarr_sharding sharding;
    bool has_checksum, index_has_checksum, index_is_swapped;
    char *targets[MOST_TARGETS]; /* one for each channel, with x fastest */
} zarr_region;

/* ---- store.c ---- */

typedef struct {
    int descriptor; /* negative if there is no such file */
    size_t size;
} zarr_file;

/* Opens a file that lies inside `root`, which must be a canonical path. A missing file is no fault. */
const char *zarr_open(const char *root, const char *key, zarr_file *file);
const char *zarr_read(const zarr_file *file, size_t offset, size_t bytes, void *target);
void zarr_close(zarr_file *file);

/* ---- chunk.c ---- */

typedef struct {
    char *data;
    size_t room;
} zarr_scratch;

/* What a thread keeps from chunk to chunk. It starts zeroed, but for a negative descriptor. */
typedef struct {
    char key[PATH_MAX]; /* of `file` */
    zarr_file file;
    zarr_scratch index, stored, decoded;
    int blosc_threads;
    struct ZSTD_DCtx_s *zstd;
    struct libdeflate_decompressor *inflater;
} zarr_decoder;

/* Decodes the chunk at a place in the grid to `*chunk`, or if that is NULL, to memory of the decoder's that
 * `*chunk` then points to. It becomes NULL for a missing chunk. */
const char *zarr_decode(zarr_decoder *decoder, const zarr_region *region, const size_t place[AXES],
                        char **chunk);
void zarr_release(zarr_decoder *decoder);

/* ---- region.c ---- */

/* Fills the targets, and on a fault names its file in `key`. `has_chunks` is false if all were missing. The
 * calling thread asks `should_stop` between its chunks. */
const char *zarr_read_region(const zarr_region *region, bool (*should_stop)(void *), void *argument,
                             char key[PATH_MAX], bool *has_chunks);

#endif
