/* A canvas records what is drawn on it, and replays that as pixels, SVG or PDF.
 *
 * Checking an argument can run the collector, which can close a canvas or an array. So each method takes its
 * plain arguments first, then its array, and its canvas last. */
#ifndef CLENGINE_CANVAS_H
#define CLENGINE_CANVAS_H

#include <clengine.h>
#include <pango/pangocairo.h>
#include <stdint.h>

/* Cairo takes 32767 a side, but Pixman silently skips an image that wide. An int can count the bytes. */
enum { CANVAS_MAX_SIDE = 32000, CANVAS_MAX_PIXELS = 1 << 28 };

/* Cairo before 1.18 moves each glyph to a whole pixel, which spoils the spacing. So the recording for pixels
 * has text as outlines, and the one for documents has it as glyphs. The two share their images. */
enum { FOR_PIXELS, FOR_DOCUMENTS, RECORDINGS };

/* A picture's straight colours, which premultiplying by a low alpha would round. */
typedef struct original {
    struct original *next;
    int x, y, width, height;
    uint8_t pixels[];
} original;

typedef struct {
    cairo_t *recordings[RECORDINGS]; /* NULL once closed */
    int width, height;
    bool is_opaque;
    bool lacks_glyphs;
    PangoLayout *layout; /* made for the first text, since it loads the fonts */
    original *originals;
    char *document; /* owned here while Lua copies it */
} canvas;

typedef struct {
    double red, green, blue, alpha;
} colour;

static inline uint32_t premultiplied(const uint8_t *rgba)
{
    const uint32_t alpha = rgba[3];
    if (alpha == 255)
        return alpha << 24 | rgba[0] << 16 | rgba[1] << 8 | rgba[2];
    return alpha << 24 | (rgba[0] * alpha + 127) / 255 << 16 | (rgba[1] * alpha + 127) / 255 << 8 |
           (rgba[2] * alpha + 127) / 255;
}

canvas *canvas_check(lua_State *L);
void canvas_check_size(lua_State *L, int index, int *width, int *height);
double canvas_check_number(lua_State *L, int index, double least, double most);
double canvas_check_coordinate(lua_State *L, int index);
colour canvas_check_colour(lua_State *L, int index);
clengine_array canvas_check_pixels(lua_State *L, int index);

int canvas_rectangle(lua_State *L);
int canvas_line(lua_State *L);
int canvas_gradient(lua_State *L);
int canvas_image(lua_State *L);
int canvas_measure(lua_State *L);
int canvas_text(lua_State *L);
int canvas_range(lua_State *L);
int canvas_map(lua_State *L);

CLENGINE_API int luaopen_clengine_canvas(lua_State *L);

#endif
