/* PNG and JPEG input by stb_image. */
#include "module.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The analyser would report on stb's own paths. */
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#endif
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_ASSERT(condition) ((void)0)
/* A damaged JPEG may leave blocks unwritten. */
#define STBI_MALLOC(bytes) calloc(1, bytes)
#define STBI_REALLOC realloc
#define STBI_FREE free
#include <stb_image.h>

typedef struct {
    const stbi_uc *bytes;
    int length, width, height, channels;
    bool is_deep;
} picture;

static bool measure(lua_State *L, picture *self)
{
    size_t length;
    self->bytes = (const stbi_uc *)luaL_checklstring(L, 1, &length);
    luaL_argcheck(L, length <= INT_MAX, 1, "too long");
    self->length = (int)length;
    self->is_deep = stbi_is_16_bit_from_memory(self->bytes, self->length);
    if (!stbi_info_from_memory(self->bytes, self->length, &self->width, &self->height, &self->channels))
        return false;
    /* Some versions of stb add alpha to a grey or RGB PNG that names a transparent colour. */
    enum { COLOUR_TYPE_AT = 25, GREY = 0, RGB = 2 };
    if (length > COLOUR_TYPE_AT && memcmp(self->bytes, "\x89PNG", 4) == 0) {
        const int type = self->bytes[COLOUR_TYPE_AT];
        self->channels = type == GREY ? 1 : type == RGB ? 3 : self->channels;
    }
    return true;
}

static int fail(lua_State *L)
{
    lua_pushnil(L);
    lua_pushstring(L, stbi_failure_reason());
    return 2;
}

int module_measure_picture(lua_State *L)
{
    picture self;
    if (!measure(L, &self))
        return fail(L);
    lua_pushinteger(L, self.width);
    lua_pushinteger(L, self.height);
    lua_pushinteger(L, self.channels);
    return 3;
}

int module_decode_picture(lua_State *L)
{
    picture self;
    if (!measure(L, &self))
        return fail(L);
    const size_t count = (size_t)self.width * (size_t)self.height;
    /* stb counts bytes in an int, at up to eight for a pixel. */
    luaL_argcheck(L, count <= (size_t)1 << 27, 1, "too many pixels");
    const clengine_array array =
        clengine_new_array(L, self.is_deep ? "ushort" : "uchar", count * (size_t)self.channels);
    int width = 0, height = 0;
    void *pixels =
        self.is_deep
            ? (void *)stbi_load_16_from_memory(self.bytes, self.length, &width, &height, NULL, self.channels)
            : stbi_load_from_memory(self.bytes, self.length, &width, &height, NULL, self.channels);
    const bool is_decoded = pixels && width == self.width && height == self.height;
    if (is_decoded)
        memcpy(array.data, pixels, array.count * array.element_size);
    free(pixels);
    return is_decoded ? 1 : fail(L);
}

int module_crc32(lua_State *L)
{
    size_t length;
    const char *bytes = luaL_checklstring(L, 1, &length);
    lua_pushinteger(L, libdeflate_crc32(0, bytes, length));
    return 1;
}
