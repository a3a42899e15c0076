/* libtiff stops inflating once a chunk is full, so damage that lengthens the data never meets their checksum.
 */
#include "module.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

static bool inflates(TIFF *tiff, uint32_t chunk)
{
    /* The last strip may be padded to the size of the others. */
    const tmsize_t room = TIFFIsTiled(tiff) ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    const tmsize_t bytes = (tmsize_t)TIFFGetStrileByteCount(tiff, chunk);
    unsigned char *stored = malloc((size_t)bytes + (size_t)room);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t length = 0;
    const bool is_sound =
        stored && inflater &&
        (TIFFIsTiled(tiff) ? TIFFReadRawTile : TIFFReadRawStrip)(tiff, chunk, stored, bytes) == bytes &&
        libdeflate_zlib_decompress(inflater, stored, (size_t)bytes, stored + bytes, (size_t)room, &length) ==
            LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    free(stored);
    return is_sound;
}

bool passes_checksum(source *file, const page_layout *page, uint32_t chunk, const void *decoded, size_t bytes)
{
    TIFF *tiff = file->tiff;
    const bool is_deflated =
        page->compression == COMPRESSION_ADOBE_DEFLATE || page->compression == COMPRESSION_DEFLATE;
    uint16_t fill_order = FILLORDER_MSB2LSB;
    if (!is_deflated ||
        (TIFFGetField(tiff, TIFFTAG_FILLORDER, &fill_order) && fill_order != FILLORDER_MSB2LSB))
        return true;
    uint32_t sum = 0;
    const uint64_t end = TIFFGetStrileOffset(tiff, chunk) + TIFFGetStrileByteCount(tiff, chunk);
    const bool has_sum = pread(file->descriptor, &sum, sizeof sum, (off_t)(end - sizeof sum)) == sizeof sum;
    /* A predictor or the other byte order has changed the bytes, and then they are inflated again. */
    return (has_sum && be32toh(sum) == libdeflate_adler32(1, decoded, bytes)) || inflates(tiff, chunk);
}
