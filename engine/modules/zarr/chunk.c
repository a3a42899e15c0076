/* One chunk, from its own file or from a shard to its elements. */
#include "zarr.h"

#include <blosc.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { MOST_FRAMING_BYTES = 1 << 16 };

static const char no_memory[] = "there is too little memory to decode it";
static const char too_short[] = "it is truncated: it holds fewer bytes than a chunk has";
static const char too_long[] = "it is oversized: it holds more bytes than a chunk has";

typedef struct {
    uint64_t offset, bytes;
} extent;

static bool reserve(zarr_scratch *scratch, size_t bytes)
{
    if (scratch->data && bytes <= scratch->room)
        return true;
    free(scratch->data);
    *scratch = (zarr_scratch){malloc(bytes + 1), bytes};
    return scratch->data != NULL;
}

/* Whether some bytes are followed by their CRC-32C, which none of the libraries offers. */
static bool passes_checksum(const char *data, size_t bytes)
{
    static _Thread_local uint32_t table[256];
    for (uint32_t byte = 1; !table[255]; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0x82F63B78 : 0);
    }
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < bytes + CHECKSUM_BYTES; i++)
        sum = sum >> 8 ^ table[(sum ^ (unsigned char)data[i]) & 0xFF];
    return sum == 0xB798B438; /* the residue of any message with its checksum */
}

static const char *compare_size(size_t found, size_t wanted)
{
    return found < wanted ? too_short : found > wanted ? too_long : NULL;
}

static const char *decompress(zarr_decoder *self, const zarr_region *region, size_t bytes, char *chunk)
{
    const char *stored = self->stored.data;
    const size_t wanted = region->chunk_bytes;
    size_t found = 0;
    if (region->compressor == BLOSC) {
        const char *damaged = "its Blosc data are truncated or damaged";
        if (blosc_cbuffer_validate(stored, bytes, &found) != 0)
            return damaged;
        if (found == wanted &&
            blosc_decompress_ctx(stored, chunk, wanted, self->blosc_threads) != (int)wanted)
            return damaged;
    } else if (region->compressor == ZSTD) {
        self->zstd = self->zstd ? self->zstd : ZSTD_createDCtx();
        if (!self->zstd)
            return no_memory;
        found = ZSTD_decompressDCtx(self->zstd, chunk, wanted, stored, bytes);
        if (ZSTD_isError(found) && ZSTD_getErrorCode(found) != ZSTD_error_dstSize_tooSmall)
            return "its Zstandard data are truncated or damaged";
    } else {
        self->inflater = self->inflater ? self->inflater : libdeflate_alloc_decompressor();
        if (!self->inflater)
            return no_memory;
        const enum libdeflate_result result =
            (region->compressor == GZIP ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
                self->inflater, stored, bytes, chunk, wanted, &found);
        if (result != LIBDEFLATE_SUCCESS)
            return result == LIBDEFLATE_BAD_DATA ? "its deflated data are truncated or damaged" : too_long;
    }
    return compare_size(found, wanted);
}

static const char *read_index(zarr_decoder *self, const zarr_region *region)
{
    const size_t entries = region->index_entries * sizeof(extent);
    const size_t bytes = entries + (region->index_has_checksum ? CHECKSUM_BYTES : 0);
    if (self->file.size < bytes)
        return "it is truncated: it is shorter than a shard's index";
    if (!reserve(&self->index, bytes))
        return no_memory;
    const size_t offset = region->sharding == INDEX_AT_END ? self->file.size - bytes : 0;
    const char *fault = zarr_read(&self->file, offset, bytes, self->index.data);
    if (!fault && region->index_has_checksum && !passes_checksum(self->index.data, entries))
        return "it is truncated or damaged: its index fails its checksum";
    return fault;
}

/* Opens the file that has a chunk, unless it is the shard that is open already. */
static const char *open_file(zarr_decoder *self, const zarr_region *region, const size_t place[AXES])
{
    char key[PATH_MAX];
    size_t length = (size_t)snprintf(key, sizeof key, "%s", region->prefix);
    for (size_t i = 0; i < region->rank && length < sizeof key; i++) {
        const size_t axis = region->key_axes[i];
        length += (size_t)snprintf(key + length, sizeof key - length, "%s%zu", i ? region->separator : "",
                                   place[axis] / region->axes[axis].per_file);
    }
    if (strcmp(key, self->key) == 0)
        return NULL;
    memcpy(self->key, key, strlen(key) + 1);
    zarr_close(&self->file);
    const char *fault = zarr_open(region->root, key, &self->file);
    return self->file.descriptor >= 0 && region->sharding != UNSHARDED ? read_index(self, region) : fault;
}

/* Where a chunk lies in the open file. Both numbers are UINT64_MAX for a missing one, as in a shard's index.
 */
static extent locate(const zarr_decoder *self, const zarr_region *region, const size_t place[AXES])
{
    if (self->file.descriptor < 0)
        return (extent){UINT64_MAX, UINT64_MAX};
    if (region->sharding == UNSHARDED)
        return (extent){0, self->file.size};
    size_t entry = 0;
    for (int axis = 0; axis < AXES; axis++)
        entry += place[axis] % region->axes[axis].per_file * region->axes[axis].index_stride;
    const extent found = ((const extent *)self->index.data)[entry];
    return region->index_is_swapped
               ? (extent){__builtin_bswap64(found.offset), __builtin_bswap64(found.bytes)}
               : found;
}

static const char *read_chunk(zarr_decoder *self, const zarr_region *region, extent where, char *chunk)
{
    const size_t trailer = region->has_checksum ? CHECKSUM_BYTES : 0;
    const bool is_plain = region->compressor == UNCOMPRESSED;
    if (where.bytes <= trailer)
        return too_short;
    const size_t bytes = where.bytes - trailer;
    if (is_plain ? bytes != region->chunk_bytes : bytes > 2 * region->chunk_bytes + MOST_FRAMING_BYTES)
        return compare_size(bytes, region->chunk_bytes);
    if (is_plain && !trailer)
        return zarr_read(&self->file, where.offset, bytes, chunk);
    if (!reserve(&self->stored, where.bytes))
        return no_memory;
    const char *fault = zarr_read(&self->file, where.offset, where.bytes, self->stored.data);
    if (fault)
        return fault;
    if (trailer && !passes_checksum(self->stored.data, bytes))
        return "it is truncated or damaged: it fails its checksum";
    if (!is_plain)
        return decompress(self, region, bytes, chunk);
    memcpy(chunk, self->stored.data, bytes);
    return NULL;
}

const char *zarr_decode(zarr_decoder *decoder, const zarr_region *region, const size_t place[AXES],
                        char **chunk)
{
    const char *fault = open_file(decoder, region, place);
    if (fault)
        return fault;
    const extent where = locate(decoder, region, place);
    if (where.offset == UINT64_MAX && where.bytes == UINT64_MAX) {
        *chunk = NULL;
        return NULL;
    }
    if (where.offset > decoder->file.size || where.bytes > decoder->file.size - where.offset)
        return "it is truncated or damaged: its index points past its end";
    if (!*chunk) {
        if (!reserve(&decoder->decoded, region->chunk_bytes))
            return no_memory;
        *chunk = decoder->decoded.data;
    }
    return read_chunk(decoder, region, where, *chunk);
}

void zarr_release(zarr_decoder *decoder)
{
    zarr_close(&decoder->file);
    free(decoder->index.data);
    free(decoder->stored.data);
    free(decoder->decoded.data);
    ZSTD_freeDCtx(decoder->zstd);
    libdeflate_free_decompressor(decoder->inflater);
}
