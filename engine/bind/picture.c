/* PNG and JPEG output by stb_image_write. PNG runs on libdeflate, which is several times as fast as stb's own
 * compressor. */
#include "bind.h"

#include "core/file.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFLATE_LEVEL = 1, FILTER_UP = 2, JPEG_QUALITY = 92, JPEG_MAX_SIDE = 65500 };

static unsigned char *deflate_rows(unsigned char *rows, int size, int *deflated_size, int quality)
{
    (void)quality;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    const size_t room = compressor ? libdeflate_zlib_compress_bound(compressor, (size_t)size) : 0;
    unsigned char *deflated = room ? malloc(room) : NULL;
    if (deflated)
        *deflated_size = (int)libdeflate_zlib_compress(compressor, rows, (size_t)size, deflated, room);
    libdeflate_free_compressor(compressor);
    return deflated;
}

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#define STBIW_ZLIB_COMPRESS deflate_rows
#define STBIW_CRC32(bytes, size) libdeflate_crc32(0, bytes, (size_t)(size))
#include <stb_image_write.h>

/* Trying all five filters on each row takes longer than the rest together. Set before any thread can read it.
 */
__attribute__((constructor)) static void choose_filter(void)
{
    stbi_write_force_png_filter = FILTER_UP;
}

static size_t count_channels(lua_State *L, const cle_array *pixels, size_t width, size_t height)
{
    /* The encoder counts bytes in an int, and deflating may add a few. */
    const size_t limit = INT_MAX - INT_MAX / 16;
    const bool is_bytes = strcmp(pixels->type->scalar->name, "uchar") == 0 && pixels->type->lanes != 3;
    if (!is_bytes && strcmp(pixels->type->name, "uint") != 0)
        bind_fail(L, "pixels: expected uchar, uchar2, uchar4 or uint elements, got %s", pixels->type->name);
    if (width < 1 || height < 1)
        bind_fail(L, "a picture cannot be %zux%zu", width, height);
    const size_t bytes = cle_array_bytes(pixels);
    const size_t channels = bytes / width / height;
    if (channels < 1 || channels > 4 || channels * width * height != bytes ||
        (pixels->type->size > 1 && channels != pixels->type->size))
        bind_fail(L, "%zu elements of %s are not %zux%zu pixels of 1 to 4 bytes", pixels->count,
                  pixels->type->name, width, height);
    if (bytes + height > limit)
        bind_fail(L, "%zu bytes of pixels are more than the limit of %zu", bytes, limit);
    return channels;
}

typedef struct {
    const char *path;
    const void *pixels;
    int width, height, channels;
} picture;

/* The arguments that both formats start with: path, pixels, width and height. */
static picture check_picture(lua_State *L)
{
    const char *path = bind_check_text(L, 1, "path");
    cle_array *pixels = bind_check(L, 2, &bind_array_class, "pixels");
    const size_t width = bind_check_size(L, 3, "width");
    const size_t height = bind_check_size(L, 4, "height");
    cle_error error;
    if (!cle_array_acquire(pixels, CLE_READ, &error))
        bind_raise(L, &error);
    const size_t channels = count_channels(L, pixels, width, height);
    return (picture){path, pixels->data, (int)width, (int)height, (int)channels};
}

/* Takes over `encoded`, which is NULL if memory ran out. */
static int write_encoded(lua_State *L, const char *path, void *encoded, size_t size)
{
    cle_error error;
    const bool written = encoded ? cle_write_file(path, encoded, size, &error)
                                 : cle_fail(&error, "not enough memory to encode %s", path);
    free(encoded);
    if (!written)
        bind_raise(L, &error);
    return 0;
}

/* cl.write_png(path, pixels, width, height) */
int bind_write_png(lua_State *L)
{
    const picture given = check_picture(L);
    int size = 0;
    void *encoded = stbi_write_png_to_mem(given.pixels, 0, given.width, given.height, given.channels, &size);
    return write_encoded(L, given.path, encoded, (size_t)size);
}

static void append(void *stream, void *bytes, int size)
{
    (void)fwrite_unlocked(bytes, 1, (size_t)size, stream);
}

/* cl.write_jpeg(path, pixels, width, height[, quality]) */
int bind_write_jpeg(lua_State *L)
{
    const size_t quality = lua_isnoneornil(L, 5) ? JPEG_QUALITY : bind_check_size(L, 5, "quality");
    if (quality < 1 || quality > 100)
        bind_fail(L, "quality: expected 1 to 100, got %zu", quality);
    const picture given = check_picture(L);
    if (given.width > JPEG_MAX_SIDE || given.height > JPEG_MAX_SIDE)
        bind_fail(L, "%dx%d passes JPEG's limit of %d pixels a side", given.width, given.height,
                  JPEG_MAX_SIDE);

    char *encoded = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&encoded, &size);
    if (stream) {
        stbi_write_jpg_to_func(append, stream, given.width, given.height, given.channels, given.pixels,
                               (int)quality);
        const bool is_whole = !ferror(stream);
        if (fclose(stream) != 0 || !is_whole) {
            free(encoded);
            encoded = NULL;
        }
    }
    return write_encoded(L, given.path, encoded, size);
}
