/* Measures and draws one line of plain text. */
#include "canvas.h"

#include <dlfcn.h>
#include <fontconfig/fontconfig.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* With these, a line's width in Pango's units fits an int. */
enum { MAX_BYTES = 1024, MAX_SIZE = 512 };

static pthread_once_t font_once = PTHREAD_ONCE_INIT;

/* A bundle has a font beside this module, for a machine that has none, or no files of Fontconfig's. */
static void add_bundled_font(void)
{
    Dl_info module;
    const char *slash = dladdr(&font_once, &module) ? strrchr(module.dli_fname, '/') : NULL;
    if (!slash)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/DejaVuSans.ttf", (int)(slash - module.dli_fname), module.dli_fname);
    FcConfig *config = access(path, R_OK) == 0 ? FcConfigCreate() : NULL;
    if (!config)
        return;
    FcConfigParseAndLoad(config, NULL, FcFalse);
    FcConfigSetCurrent(config);
    FcConfigAppFontAddFile(config, (const FcChar8 *)path);
    FcConfigDestroy(config);
}

/* Nothing is fitted to pixels, so text has the same shape in every format. */
static PangoLayout *new_layout(void)
{
    pthread_once(&font_once, add_bundled_font);
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    pango_context_set_round_glyph_positions(context, FALSE);
    PangoLayout *layout = pango_layout_new(context);
    g_object_unref(context);
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_MIDDLE);
    return layout;
}

static void set_text(PangoLayout *layout, const char *text, size_t length)
{
    char line[MAX_BYTES];
    const size_t kept = MIN(length, MAX_BYTES), head = kept / 2;
    memcpy(line, text, head);
    memcpy(line + head, text + length - (kept - head), kept - head);
    for (size_t i = 0; i < kept; i++)
        if (g_ascii_iscntrl(line[i]))
            line[i] = ' ';
    char *valid = g_utf8_make_valid(line, (gssize)kept);
    pango_layout_set_text(layout, valid, -1);
    g_free(valid);
}

/* Lays out the arguments text, size and room, and gives the width. A room below 0 is no limit. */
static double lay_out(lua_State *L, double room)
{
    size_t length;
    const char *text = luaL_checklstring(L, 2, &length);
    const double size = canvas_check_number(L, 3, 1, MAX_SIZE);
    canvas *self = canvas_check(L);
    if (!self->layout)
        self->layout = new_layout();
    PangoFontDescription *font = pango_font_description_new();
    pango_font_description_set_family_static(font, "DejaVu Sans,sans-serif");
    pango_font_description_set_absolute_size(font, size * PANGO_SCALE);
    pango_layout_set_font_description(self->layout, font);
    pango_font_description_free(font);
    pango_layout_set_width(self->layout, room < 0 ? -1 : pango_units_from_double(room));
    set_text(self->layout, text, length);
    int width;
    pango_layout_get_size(self->layout, &width, NULL);
    return pango_units_to_double(width);
}

/* canvas:measure(text, size) */
int canvas_measure(lua_State *L)
{
    lua_pushnumber(L, lay_out(L, -1));
    return 1;
}

/* canvas:text(text, size, x, baseline, align, room, colour[, halo]) */
int canvas_text(lua_State *L)
{
    const double x = canvas_check_coordinate(L, 4), baseline = canvas_check_coordinate(L, 5);
    const double align = canvas_check_number(L, 6, 0, 1),
                 room = canvas_check_number(L, 7, 0, CANVAS_MAX_SIDE);
    const colour ink = canvas_check_colour(L, 8);
    const colour halo = lua_isnoneornil(L, 9) ? (colour){0} : canvas_check_colour(L, 9);
    const double width = lay_out(L, room);
    if (width > room + 1) /* not even the ellipsis fits */
        return 0;
    canvas *self = canvas_check(L);
    self->lacks_glyphs |= pango_layout_get_unknown_glyphs_count(self->layout) > 0;
    PangoLayoutLine *line = pango_layout_get_line_readonly(self->layout, 0);
    for (int i = 0; i < RECORDINGS; i++) {
        cairo_t *cr = self->recordings[i];
        if (halo.alpha > 0) {
            cairo_move_to(cr, x - align * width, baseline);
            pango_cairo_layout_line_path(cr, line);
            cairo_set_source_rgba(cr, halo.red, halo.green, halo.blue, halo.alpha);
            cairo_set_line_width(cr, MAX(2, lua_tonumber(L, 3) / 7));
            cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
            cairo_stroke(cr);
        }
        cairo_set_source_rgba(cr, ink.red, ink.green, ink.blue, ink.alpha);
        cairo_move_to(cr, x - align * width, baseline);
        (i == FOR_PIXELS ? pango_cairo_layout_line_path : pango_cairo_show_layout_line)(cr, line);
        cairo_fill(cr);
    }
    return 0;
}
