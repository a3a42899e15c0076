/* Opens, replays and closes a canvas. */
#include "canvas.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CANVAS_CLASS "clengine.canvas"

canvas *canvas_check(lua_State *L)
{
    canvas *self = luaL_checkudata(L, 1, CANVAS_CLASS);
    if (!self->recordings[0])
        luaL_error(L, "the canvas is closed");
    return self;
}

void canvas_check_size(lua_State *L, int index, int *width, int *height)
{
    const lua_Integer x = luaL_checkinteger(L, index), y = luaL_checkinteger(L, index + 1);
    if (x < 1 || y < 1 || x > CANVAS_MAX_SIDE || y > CANVAS_MAX_SIDE || x * y > CANVAS_MAX_PIXELS)
        luaL_error(L, "expected 1 to %d pixels a side and at most %d in all, got %Ix%I", CANVAS_MAX_SIDE,
                   CANVAS_MAX_PIXELS, x, y);
    *width = (int)x;
    *height = (int)y;
}

/* canvas.new(width, height[, background]) */
static int new_canvas(lua_State *L)
{
    int width, height;
    canvas_check_size(L, 1, &width, &height);
    const colour background = lua_isnoneornil(L, 3) ? (colour){0} : canvas_check_colour(L, 3);
    canvas *self = lua_newuserdatauv(L, sizeof *self, 0);
    *self = (canvas){.width = width, .height = height, .is_opaque = background.alpha == 1};
    luaL_setmetatable(L, CANVAS_CLASS);
    for (int i = 0; i < RECORDINGS; i++) {
        cairo_surface_t *surface = cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA,
                                                                  &(cairo_rectangle_t){0, 0, width, height});
        cairo_t *cr = self->recordings[i] = cairo_create(surface);
        cairo_surface_destroy(surface);
        cairo_set_source_rgba(cr, background.red, background.green, background.blue, background.alpha);
        cairo_paint(cr);
    }
    return 1;
}

static int close_canvas(lua_State *L)
{
    canvas *self = luaL_checkudata(L, 1, CANVAS_CLASS);
    for (int i = 0; i < RECORDINGS && self->recordings[i]; i++) {
        /* Cairo's SVG writer never drops its reference to a recording, so this frees the contents. */
        cairo_surface_finish(cairo_get_target(self->recordings[i]));
        cairo_destroy(self->recordings[i]);
    }
    if (self->layout)
        g_object_unref(self->layout);
    for (original *kept = self->originals, *next; kept; kept = next) {
        next = kept->next;
        free(kept);
    }
    free(self->document);
    *self = (canvas){0};
    return 0;
}

/* Releases `target`. Cairo's errors stick, so one from any earlier drawing shows here. */
static cairo_status_t replay(cairo_t *recording, cairo_surface_t *target)
{
    cairo_t *cr = cairo_create(target);
    cairo_set_source_surface(cr, cairo_get_target(recording), 0, 0);
    /* With SOURCE, Cairo draws straight into an image, and makes no second one. */
    if (cairo_surface_get_type(target) == CAIRO_SURFACE_TYPE_IMAGE)
        cairo_set_operator(cr, CAIRO_OPERATOR_SOURCE);
    cairo_paint(cr);
    cairo_status_t status = cairo_status(recording) ? cairo_status(recording) : cairo_status(cr);
    cairo_destroy(cr);
    cairo_surface_finish(target);
    status = status ? status : cairo_surface_status(target);
    cairo_surface_destroy(target);
    return status;
}

/* From Cairo's words to RGBA bytes, in place. Premultiplied colours are what shows over black. */
static void straighten(uint8_t *pixels, size_t count, bool is_over_black)
{
    for (uint8_t *pixel = pixels; pixel < pixels + 4 * count; pixel += 4) {
        uint32_t word;
        memcpy(&word, pixel, 4);
        const uint32_t alpha = is_over_black ? 255 : word >> 24;
        uint8_t rgba[4] = {word >> 16, word >> 8, word, alpha};
        for (int i = 0; alpha > 0 && alpha < 255 && i < 3; i++)
            rgba[i] = MIN(255, (rgba[i] * 255 + alpha / 2) / alpha);
        memcpy(pixel, rgba, 4);
    }
}

/* Puts back a picture's own values wherever nothing was drawn over it. */
static void restore(const canvas *self, const original *kept, uint8_t *pixels)
{
    for (int y = MAX(0, -kept->y); y < MIN(kept->height, self->height - kept->y); y++)
        for (int x = MAX(0, -kept->x); x < MIN(kept->width, self->width - kept->x); x++) {
            const uint8_t *from = kept->pixels + 4 * ((size_t)y * kept->width + x);
            uint8_t *to = pixels + 4 * ((size_t)(kept->y + y) * self->width + kept->x + x);
            if (premultiplied(from) == premultiplied(to))
                memcpy(to, from, 4);
        }
}

/* canvas:pixels([is_over_black]) */
static int pixels(lua_State *L)
{
    const bool is_over_black = lua_toboolean(L, 2);
    const canvas *self = canvas_check(L);
    const clengine_array array = clengine_new_array(L, "uchar4", (size_t)self->width * self->height);
    canvas_check(L);
    const cairo_status_t status =
        replay(self->recordings[FOR_PIXELS],
               cairo_image_surface_create_for_data(array.data, CAIRO_FORMAT_ARGB32, self->width, self->height,
                                                   4 * self->width));
    if (status)
        return luaL_error(L, "cannot draw the canvas: %s", cairo_status_to_string(status));
    straighten(array.data, array.count, is_over_black);
    for (const original *kept = self->originals; kept && !is_over_black; kept = kept->next)
        restore(self, kept, array.data);
    return 1;
}

static cairo_status_t append(void *stream, const unsigned char *bytes, unsigned count)
{
    return fwrite(bytes, 1, count, stream) == count ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_NO_MEMORY;
}

/* canvas:document("svg" or "pdf") */
static int document(lua_State *L)
{
    const bool is_pdf = luaL_checkoption(L, 2, NULL, (const char *const[]){"svg", "pdf", NULL});
    canvas *self = canvas_check(L);
    g_clear_pointer(&self->document, free);
    size_t size = 0;
    FILE *stream = open_memstream(&self->document, &size);
    if (!stream)
        return luaL_error(L, "cannot draw the canvas: out of memory");
    cairo_surface_t *target =
        (is_pdf ? cairo_pdf_surface_create_for_stream
                : cairo_svg_surface_create_for_stream)(append, stream, self->width, self->height);
    if (is_pdf) /* with no date, the same drawing gives the same bytes */
        cairo_pdf_surface_set_metadata(target, CAIRO_PDF_METADATA_CREATE_DATE, "");
    else
        cairo_svg_surface_set_document_unit(target, CAIRO_SVG_UNIT_PX);
    cairo_status_t status = replay(self->recordings[FOR_DOCUMENTS], target);
    if (fclose(stream) != 0)
        status = CAIRO_STATUS_NO_MEMORY;
    if (status)
        return luaL_error(L, "cannot draw the canvas: %s", cairo_status_to_string(status));
    lua_pushlstring(L, self->document, size);
    g_clear_pointer(&self->document, free);
    return 1;
}

/* canvas:lacks_glyphs() */
static int lacks_glyphs(lua_State *L)
{
    lua_pushboolean(L, canvas_check(L)->lacks_glyphs);
    return 1;
}

int luaopen_clengine_canvas(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"rectangle", canvas_rectangle}, {"line", canvas_line}, {"gradient", canvas_gradient},
        {"image", canvas_image},         {"text", canvas_text}, {"measure", canvas_measure},
        {"lacks_glyphs", lacks_glyphs},  {"pixels", pixels},    {"document", document},
        {"close", close_canvas},         {NULL, NULL}};
    static const luaL_Reg metamethods[] = {{"__close", close_canvas}, {"__gc", close_canvas}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"new", new_canvas}, {"range", canvas_range}, {"map", canvas_map}, {NULL, NULL}};
    luaL_newmetatable(L, CANVAS_CLASS);
    luaL_setfuncs(L, metamethods, 0);
    luaL_newlib(L, methods);
    lua_setfield(L, -2, "__index");
    luaL_newlib(L, functions);
    return 1;
}
