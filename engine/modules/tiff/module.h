/* TIFF through libtiff: what each page is, and its samples. lua/toolkit/clengine/volume/tiff/ arranges the
 * pages and words the messages. */
#ifndef CLENGINE_TIFF_MODULE_H
#define CLENGINE_TIFF_MODULE_H

#include <clengine.h>
#include <stdint.h>
#include <tiffio.h>

/* An open file. libtiff keeps its address, so it must not move. A zeroed one is closed. */
typedef struct {
    TIFF *tiff;
    int descriptor;
    uint64_t size, position;
    uint64_t shift;      /* added to every position, to reach images that have no directory of their own */
    uint64_t bytes_read; /* since it was opened */
    bool is_truncated;   /* a read has met the end */
    bool has_lost_data;  /* libtiff went on with a warning where the result is wrong */
    char fault[200];     /* the first error since it was cleared */
} source;

/* Reads only the header. On failure the source is closed, and has a fault. */
bool source_open(source *self, const char *path);
void source_close(source *self);

/* The current page. A chunk is a strip or a tile. */
typedef struct {
    uint32_t width, height, chunk_width, chunk_height;
    uint16_t bits, samples, compression, photometric;
    bool is_tiled, is_planar;
} page_layout;

/* Also asks the JPEG codec for RGB, which changes the size of a decoded chunk. */
page_layout source_layout(source *self);

/* For a chunk that libtiff has just decoded. */
bool passes_checksum(source *file, const page_layout *page, uint32_t chunk, const void *decoded,
                     size_t bytes);

int module_count(lua_State *L);
int module_pages(lua_State *L);
int module_read(lua_State *L);

CLENGINE_API int luaopen_clengine_tiff(lua_State *L);

#endif
