/* A file's directories as Lua tables, in one pass along their chain. */
#include "module.h"

#include <string.h>

enum {
    IMAGEJ_BYTE_COUNTS = 50838,
    IMAGEJ_METADATA = 50839,
    /* Pages may share a tag's value, such as a palette, but not so that listing them takes quadratic time. */
    MOST_REREADS = 64,
};

static const char source_class[] = "clengine.tiff.source";

static void set_integer(lua_State *L, const char *name, uint64_t value)
{
    lua_pushinteger(L, (lua_Integer)value);
    lua_setfield(L, -2, name);
}

static void set_number(lua_State *L, const char *name, double value)
{
    lua_pushnumber(L, value);
    lua_setfield(L, -2, name);
}

static void set_flag(lua_State *L, const char *name, bool value)
{
    if (!value)
        return;
    lua_pushboolean(L, true);
    lua_setfield(L, -2, name);
}

static uint16_t short_tag(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

/* Where the chunks lie. Uncompressed ones are read at their full size, whatever their byte counts say. */
static void describe_chunks(lua_State *L, const source *self, const page_layout *page)
{
    TIFF *tiff = self->tiff;
    const uint32_t count = page->is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    const uint64_t start = TIFFGetStrileOffset(tiff, 0);
    const double decoded = page->is_tiled ? (double)TIFFTileSize64(tiff) * count
                                          : (double)TIFFScanlineSize64(tiff) * page->height *
                                                (page->is_planar ? page->samples : 1);
    const bool is_raw = page->compression == COMPRESSION_NONE;
    bool is_sparse = false, is_truncated = count > self->size, is_contiguous = is_raw;
    uint64_t stored = 0;
    for (uint32_t chunk = 0; chunk < count && !is_truncated; chunk++) {
        const uint64_t offset = TIFFGetStrileOffset(tiff, chunk), bytes = TIFFGetStrileByteCount(tiff, chunk);
        is_sparse |= bytes == 0;
        is_truncated = offset > self->size || bytes > self->size - offset || (bytes == 0) != (offset == 0);
        is_contiguous &= offset == start + stored;
        stored += bytes;
    }
    set_number(L, "bytes", decoded);
    set_flag(L, "is_sparse", is_sparse);
    set_flag(L, "is_truncated", is_truncated || (is_raw && !is_sparse && (double)stored < decoded));
    if (is_contiguous)
        set_integer(L, "start", start);
}

/* The values of a tag that libtiff does not know, in the host's byte order. */
static void set_private_tag(lua_State *L, TIFF *tiff, const char *name, uint32_t tag)
{
    const TIFFField *field = TIFFFindField(tiff, tag, TIFF_ANY);
    uint32_t count = 0;
    const char *values = NULL;
    if (!field || TIFFFieldSetGetCountSize(field) != sizeof count ||
        !TIFFGetField(tiff, tag, &count, &values))
        return;
    lua_pushlstring(L, values, values ? (size_t)count * (size_t)TIFFFieldSetGetSize(field) : 0);
    lua_setfield(L, -2, name);
}

static void describe_palette(lua_State *L, TIFF *tiff, const page_layout *page)
{
    static const char *const names[] = {"red", "green", "blue"};
    const uint16_t *curves[3];
    if (page->bits > 16 || !TIFFGetField(tiff, TIFFTAG_COLORMAP, &curves[0], &curves[1], &curves[2]))
        return;
    for (int primary = 0; primary < 3; primary++) {
        lua_pushlstring(L, (const char *)curves[primary], sizeof(uint16_t) << page->bits);
        lua_setfield(L, -2, names[primary]);
    }
}

/* What the first page says for the whole file. */
static void describe_file(lua_State *L, const source *self, const page_layout *page)
{
    TIFF *tiff = self->tiff;
    const char *description = "";
    float x_resolution = 0, y_resolution = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &x_resolution);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &y_resolution);
    lua_pushstring(L, description);
    lua_setfield(L, -2, "description");
    set_number(L, "x_resolution", x_resolution);
    set_number(L, "y_resolution", y_resolution);
    set_integer(L, "resolution_unit", short_tag(tiff, TIFFTAG_RESOLUTIONUNIT));
    set_integer(L, "file_size", self->size);
    set_flag(L, "is_big_endian", TIFFIsBigEndian(tiff));
    set_private_tag(L, tiff, "imagej_counts", IMAGEJ_BYTE_COUNTS);
    set_private_tag(L, tiff, "imagej_metadata", IMAGEJ_METADATA);
    describe_palette(L, tiff, page);
    lua_newtable(L);
    for (int i = 0; i < TIFFGetTagListCount(tiff); i++) {
        lua_pushboolean(L, true);
        lua_rawseti(L, -2, TIFFGetTagListEntry(tiff, i));
    }
    lua_setfield(L, -2, "tags");
}

static void describe_page(lua_State *L, TIFF *tiff, const page_layout *page)
{
    uint32_t kind = 0, depth = 1;
    uint16_t extras = 0;
    const uint16_t *meanings = NULL;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &meanings);
    set_integer(L, "directory", TIFFCurrentDirOffset(tiff));
    set_integer(L, "width", page->width);
    set_integer(L, "height", page->height);
    set_integer(L, "bits", page->bits);
    set_integer(L, "samples", page->samples);
    set_integer(L, "compression", page->compression);
    set_integer(L, "photometric", page->photometric);
    set_integer(L, "format", short_tag(tiff, TIFFTAG_SAMPLEFORMAT));
    set_integer(L, "orientation", short_tag(tiff, TIFFTAG_ORIENTATION));
    set_flag(L, "has_depth", depth != 1);
    set_flag(L, "has_alpha", extras > 0 && meanings[extras - 1] != EXTRASAMPLE_UNSPECIFIED);
    set_flag(L, "is_auxiliary", (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0);
    set_flag(L, "lacks_codec", !TIFFIsCODECConfigured(page->compression));
}

static int close_source(lua_State *L)
{
    source_close(luaL_checkudata(L, 1, source_class));
    return 0;
}

static int next_page(lua_State *L)
{
    source *self = luaL_checkudata(L, 1, source_class);
    const bool is_first = lua_isnil(L, 2);
    if (!is_first && (!self->tiff || TIFFLastDirectory(self->tiff)))
        return 0;
    if (self->tiff)
        self->fault[0] = '\0';
    const bool is_read = self->tiff && TIFFReadDirectory(self->tiff) && !self->has_lost_data;
    lua_newtable(L);
    if (self->is_truncated) {
        set_flag(L, "is_truncated", true);
    } else if (!is_read || self->bytes_read / MOST_REREADS > self->size) {
        lua_pushstring(L, is_read          ? "the pages share too much of their metadata"
                          : self->fault[0] ? self->fault
                                           : "the link to it is missing or leads back");
        lua_setfield(L, -2, "fault");
    } else {
        const page_layout page = source_layout(self);
        describe_page(L, self->tiff, &page);
        describe_chunks(L, self, &page);
        if (is_first)
            describe_file(L, self, &page);
    }
    return 1;
}

/* tiff.count(path) -> how many pages the links alone lead to, up to libtiff's limit of 2^20 */
int module_count(lua_State *L)
{
    source file;
    const tdir_t count = source_open(&file, luaL_checkstring(L, 1)) ? TIFFNumberOfDirectories(file.tiff) : 0;
    source_close(&file);
    lua_pushinteger(L, count);
    return 1;
}

/* for page in tiff.pages(path). The caller stops at a page that has `fault` or `is_truncated`. */
int module_pages(lua_State *L)
{
    static const luaL_Reg methods[] = {{"__close", close_source}, {"__gc", close_source}, {NULL, NULL}};
    const char *path = luaL_checkstring(L, 1);
    lua_pushcfunction(L, next_page);
    source *self = memset(lua_newuserdatauv(L, sizeof *self, 0), 0, sizeof *self);
    if (luaL_newmetatable(L, source_class))
        luaL_setfuncs(L, methods, 0);
    lua_setmetatable(L, -2);
    source_open(self, path);
    lua_pushnil(L);
    lua_pushvalue(L, -2);
    return 4;
}
