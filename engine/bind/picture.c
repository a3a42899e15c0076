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
    const void *pixels;
    int width, height, channels;
} picture;

/* Pixels, width and height, from the argument `first` on. */
static picture check_picture(lua_State *L, int first)
{
    cle_array *pixels = bind_check(L, first, &bind_array_class, "pixels");
    const size_t width = bind_check_size(L, first + 1, "width");
    const size_t height = bind_check_size(L, first + 2, "height");
    cle_error error;
    if (!cle_array_acquire(pixels, CLE_READ, &error))
        bind_raise(L, &error);
    const size_t channels = count_channels(L, pixels, width, height);
    return (picture){pixels->data, (int)width, (int)height, (int)channels};
}

/* A file's contents, for the caller to free. */
typedef struct {
    char *bytes;
    size_t size;
} encoding;

static encoding check_encoded(lua_State *L, encoding encoded)
{
    if (!encoded.bytes)
        bind_fail(L, "not enough memory to encode the picture");
    return encoded;
}

static encoding encode_png(lua_State *L, int first)
{
    const picture given = check_picture(L, first);
    int size = 0;
    void *bytes = stbi_write_png_to_mem(given.pixels, 0, given.width, given.height, given.channels, &size);
    return check_encoded(L, (encoding){bytes, (size_t)size});
}

static void append(void *stream, void *bytes, int size)
{
    (void)fwrite_unlocked(bytes, 1, (size_t)size, stream);
}

static encoding encode_jpeg(lua_State *L, int first)
{
    const int last = first + 3;
    const size_t quality = lua_isnoneornil(L, last) ? JPEG_QUALITY : bind_check_size(L, last, "quality");
    if (quality < 1 || quality > 100)
        bind_fail(L, "quality: expected 1 to 100, got %zu", quality);
    const picture given = check_picture(L, first);
    if (given.width > JPEG_MAX_SIDE || given.height > JPEG_MAX_SIDE)
        bind_fail(L, "%dx%d passes JPEG's limit of %d pixels a side", given.width, given.height,
                  JPEG_MAX_SIDE);

    encoding encoded = {0};
    FILE *stream = open_memstream(&encoded.bytes, &encoded.size);
    if (stream) {
        stbi_write_jpg_to_func(append, stream, given.width, given.height, given.channels, given.pixels,
                               (int)quality);
        const bool is_whole = !ferror(stream);
        if (fclose(stream) != 0 || !is_whole) {
            free(encoded.bytes);
            encoded.bytes = NULL;
        }
    }
    return check_encoded(L, encoded);
}

static int write_encoded(lua_State *L, encoding (*encode)(lua_State *, int))
{
    const char *path = bind_check_text(L, 1, "path");
    const encoding encoded = encode(L, 2);
    cle_error error;
    const bool written = cle_write_file(path, encoded.bytes, encoded.size, &error);
    free(encoded.bytes);
    if (!written)
        bind_raise(L, &error);
    return 0;
}

static int push_bytes(lua_State *L)
{
    const encoding *encoded = lua_touserdata(L, 1);
    lua_pushlstring(L, encoded->bytes, encoded->size);
    return 1;
}

/* Making the string can raise, so it is protected until the bytes are freed. */
static int return_encoded(lua_State *L, encoding encoded)
{
    lua_pushcfunction(L, push_bytes);
    lua_pushlightuserdata(L, &encoded);
    const int status = lua_pcall(L, 1, 1, 0);
    free(encoded.bytes);
    return status == LUA_OK ? 1 : lua_error(L);
}

/* cl.write_png(path, pixels, width, height) */
int bind_write_png(lua_State *L)
{
    return write_encoded(L, encode_png);
}

/* cl.write_jpeg(path, pixels, width, height[, quality]) */
int bind_write_jpeg(lua_State *L)
{
    return write_encoded(L, encode_jpeg);
}

/* cl.encode_png(pixels, width, height) -> string */
int bind_encode_png(lua_State *L)
{
    return return_encoded(L, encode_png(L, 1));
}

/* cl.encode_jpeg(pixels, width, height[, quality]) -> string */
int bind_encode_jpeg(lua_State *L)
{
    return return_encoded(L, encode_jpeg(L, 1));
}
