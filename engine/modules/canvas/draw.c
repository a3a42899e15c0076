/* Draws shapes and images. */
#include "canvas.h"

#include <stdlib.h>
#include <string.h>

/* Sums of a few of these stay within Cairo's fixed point, which has 24 bits. */
#define MAX_COORDINATE 1e5

double canvas_check_number(lua_State *L, int index, double least, double most)
{
    const double number = luaL_checknumber(L, index);
    if (!(number >= least && number <= most))
        luaL_argerror(L, index, lua_pushfstring(L, "expected %f to %f, got %f", least, most, number));
    return number;
}

double canvas_check_coordinate(lua_State *L, int index)
{
    return canvas_check_number(L, index, -MAX_COORDINATE, MAX_COORDINATE);
}

/* An item of the table at `index`. Its errors name `argument`. */
static double check_fraction(lua_State *L, int index, lua_Integer position, int argument)
{
    const bool is_number = lua_rawgeti(L, index, position) == LUA_TNUMBER;
    const double number = lua_tonumber(L, -1);
    lua_pop(L, 1);
    luaL_argcheck(L, is_number && number >= 0 && number <= 1, argument, "expected numbers from 0 to 1");
    return number;
}

colour canvas_check_colour(lua_State *L, int index)
{
    luaL_checktype(L, index, LUA_TTABLE);
    return (colour){check_fraction(L, index, 1, index), check_fraction(L, index, 2, index),
                    check_fraction(L, index, 3, index),
                    lua_rawlen(L, index) > 3 ? check_fraction(L, index, 4, index) : 1};
}

clengine_array canvas_check_pixels(lua_State *L, int index)
{
    const clengine_array array = clengine_check_array(L, index, CLENGINE_READ);
    luaL_argcheck(L, strcmp(array.type, "uchar4") == 0 && array.count > 0, index,
                  "expected an array of uchar4");
    return array;
}

static cairo_rectangle_t check_rectangle(lua_State *L)
{
    return (cairo_rectangle_t){canvas_check_coordinate(L, 2), canvas_check_coordinate(L, 3),
                               canvas_check_number(L, 4, 0, MAX_COORDINATE),
                               canvas_check_number(L, 5, 0, MAX_COORDINATE)};
}

/* Releases `source`. */
static void fill(const canvas *self, cairo_rectangle_t area, cairo_pattern_t *source)
{
    for (int i = 0; i < RECORDINGS; i++) {
        cairo_t *cr = self->recordings[i];
        cairo_set_source(cr, source);
        cairo_rectangle(cr, area.x, area.y, area.width, area.height);
        cairo_fill(cr);
    }
    cairo_pattern_destroy(source);
}

/* canvas:rectangle(x, y, width, height, colour) */
int canvas_rectangle(lua_State *L)
{
    const cairo_rectangle_t area = check_rectangle(L);
    const colour ink = canvas_check_colour(L, 6);
    const canvas *self = canvas_check(L);
    fill(self, area, cairo_pattern_create_rgba(ink.red, ink.green, ink.blue, ink.alpha));
    return 0;
}

/* canvas:gradient(x, y, width, height, stops) */
int canvas_gradient(lua_State *L)
{
    const cairo_rectangle_t area = check_rectangle(L);
    luaL_checktype(L, 6, LUA_TTABLE);
    const size_t count = lua_rawlen(L, 6);
    luaL_argcheck(L, count >= 1 && count <= 65536, 6, "expected 1 to 65536 stops");
    double(*stops)[4] = lua_newuserdatauv(L, count * sizeof *stops, 0);
    for (size_t i = 0; i < count; i++) {
        luaL_argcheck(L, lua_rawgeti(L, 6, (lua_Integer)i + 1) == LUA_TTABLE, 6,
                      "expected stops { offset, red, green, blue }");
        for (int field = 0; field < 4; field++)
            stops[i][field] = check_fraction(L, -1, field + 1, 6);
        lua_pop(L, 1);
    }
    const canvas *self = canvas_check(L);
    cairo_pattern_t *gradient = cairo_pattern_create_linear(area.x, 0, area.x + area.width, 0);
    for (size_t i = 0; i < count; i++)
        cairo_pattern_add_color_stop_rgb(gradient, stops[i][0], stops[i][1], stops[i][2], stops[i][3]);
    fill(self, area, gradient);
    return 0;
}

/* canvas:line(x1, y1, x2, y2, thickness, colour) */
int canvas_line(lua_State *L)
{
    double ends[4];
    for (int i = 0; i < 4; i++)
        ends[i] = canvas_check_coordinate(L, 2 + i);
    const double thickness = canvas_check_number(L, 6, 0, CANVAS_MAX_SIDE);
    const colour ink = canvas_check_colour(L, 7);
    const canvas *self = canvas_check(L);
    for (int i = 0; i < RECORDINGS; i++) {
        cairo_t *cr = self->recordings[i];
        cairo_set_source_rgba(cr, ink.red, ink.green, ink.blue, ink.alpha);
        cairo_set_line_width(cr, thickness);
        cairo_move_to(cr, ends[0], ends[1]);
        cairo_line_to(cr, ends[2], ends[3]);
        cairo_stroke(cr);
    }
    return 0;
}

/* Returns whether every pixel is opaque. */
static bool premultiply(const uint8_t *from, uint32_t *to, size_t count)
{
    uint32_t common = UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        common &= to[i] = premultiplied(from + 4 * i);
    return common >> 24 == 255;
}

/* canvas:image(pixels, columns, rows, x, y, width, height[, is_blocky]) */
int canvas_image(lua_State *L)
{
    int columns, rows, width, height;
    canvas_check_size(L, 3, &columns, &rows);
    const int x = (int)canvas_check_coordinate(L, 5), y = (int)canvas_check_coordinate(L, 6);
    canvas_check_size(L, 7, &width, &height);
    const bool is_exact = width == columns && height == rows, is_blocky = is_exact || lua_toboolean(L, 9);
    const clengine_array array = canvas_check_pixels(L, 2);
    luaL_argcheck(L, array.count == (size_t)columns * rows, 2, "expected as many pixels as the size has");
    canvas *self = canvas_check(L);

    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, columns, rows);
    if (cairo_surface_status(image))
        return luaL_error(L, "cannot copy the picture: out of memory");
    const bool is_opaque =
        premultiply(array.data, (uint32_t *)cairo_image_surface_get_data(image), array.count);
    cairo_surface_mark_dirty(image);
    for (int i = 0; i < RECORDINGS; i++) {
        cairo_t *cr = self->recordings[i];
        cairo_save(cr);
        cairo_rectangle(cr, x, y, width, height);
        cairo_clip(cr);
        cairo_translate(cr, x, y);
        cairo_scale(cr, (double)width / columns, (double)height / rows);
        cairo_set_source_surface(cr, image, 0, 0);
        cairo_pattern_set_filter(cairo_get_source(cr), is_blocky ? CAIRO_FILTER_NEAREST : CAIRO_FILTER_GOOD);
        if (i == FOR_PIXELS && !is_exact) /* or its edges would fade */
            cairo_pattern_set_extend(cairo_get_source(cr), CAIRO_EXTEND_PAD);
        cairo_paint(cr);
        cairo_restore(cr);
    }
    cairo_surface_destroy(image); /* the recordings take over its memory */

    if (is_exact && !is_opaque && !self->is_opaque) {
        original *kept = malloc(sizeof *kept + 4 * array.count);
        if (!kept)
            return luaL_error(L, "cannot copy the picture: out of memory");
        *kept = (original){self->originals, x, y, width, height};
        memcpy(kept->pixels, array.data, 4 * array.count);
        self->originals = kept;
    }
    /* The collector cannot see Cairo's memory, and would let dropped canvases pile up. */
    if (lua_gc(L, LUA_GCISRUNNING) == 1)
        lua_gc(L, LUA_GCSTEP, (int)(array.count / 256 + 1));
    return 0;
}
