/* Paints pixels and a caption into the window. */
#include "window.h"

#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_easy_font.h>

enum { MARGIN = 8, PADDING = 4, MAX_STROKES = 16, LINE_HEIGHT = 12, ZOOMS_FROM_WIDTH = 600 };

/* A corner of one of stb_easy_font's rectangles. */
typedef struct {
    float x, y, z;
    Uint32 colour;
} corner;

/* Returns the letter's width. The font has printable ASCII alone. */
static int paint_letter(SDL_Surface *screen, char letter, int x, int y, int zoom)
{
    char text[2] = "?";
    if (letter >= ' ' && letter <= '~')
        text[0] = letter;
    const int width = zoom * stb_easy_font_width(text);
    corner strokes[MAX_STROKES][4];
    const int count = stb_easy_font_print(0, 0, text, NULL, strokes, sizeof strokes);
    SDL_FillRect(screen, &(SDL_Rect){x, y - zoom, width + PADDING, zoom * LINE_HEIGHT},
                 SDL_MapRGB(screen->format, 0, 0, 0));
    for (int i = 0; i < count; i++) {
        const corner *first = &strokes[i][0], *opposite = &strokes[i][2];
        const SDL_Rect stroke = {x + zoom * (int)first->x, y + zoom * (int)first->y,
                                 zoom * (int)(opposite->x - first->x), zoom * (int)(opposite->y - first->y)};
        SDL_FillRect(screen, &stroke, SDL_MapRGB(screen->format, 220, 220, 220));
    }
    return width;
}

static void paint_caption(SDL_Surface *screen, const char *caption)
{
    const int zoom = screen->w >= ZOOMS_FROM_WIDTH ? 2 : 1;
    for (int x = MARGIN, y = MARGIN; *caption && y < screen->h; caption++) {
        if (*caption == '\n') {
            x = MARGIN;
            y += zoom * LINE_HEIGHT;
        } else if (x < screen->w) {
            x += paint_letter(screen, *caption, x, y, zoom);
        }
    }
}

static bool paint_pixels(SDL_Surface *screen, void *pixels, int width, int height, int channels)
{
    static const Uint32 formats[] = {
        [1] = SDL_PIXELFORMAT_INDEX8, [3] = SDL_PIXELFORMAT_RGB24, [4] = SDL_PIXELFORMAT_RGBA32};
    SDL_Surface *given =
        SDL_CreateRGBSurfaceWithFormatFrom(pixels, width, height, 0, width * channels, formats[channels]);
    if (!given)
        return false;
    for (int level = 0; channels == 1 && level < 256; level++)
        SDL_SetPaletteColors(given->format->palette, &(SDL_Color){level, level, level, 255}, level, 1);
    SDL_SetSurfaceBlendMode(given, SDL_BLENDMODE_NONE);

    bool is_painted = false;
    if (width == screen->w && height == screen->h) {
        is_painted = SDL_BlitSurface(given, NULL, screen, NULL) == 0;
    } else {
        /* The smooth stretch takes 32-bit pixels alone, and at least two each way. */
        SDL_Surface *converted = SDL_ConvertSurface(given, screen->format, 0);
        const bool is_smooth = screen->format->BytesPerPixel == 4 && width > 1 && height > 1;
        is_painted = converted && (is_smooth ? SDL_SoftStretchLinear : SDL_SoftStretch)(converted, NULL,
                                                                                        screen, NULL) == 0;
        SDL_FreeSurface(converted);
    }
    SDL_FreeSurface(given);
    return is_painted;
}

/* Spreads a table, or what its metamethod __picture gives, over the places of the pixels and their size. */
static void spread_picture(lua_State *L)
{
    static const char *const fields[] = {"height", "width", "pixels"};
    lua_settop(L, 3);
    if (!luaL_callmeta(L, 2, "__picture"))
        lua_pushvalue(L, 2);
    lua_remove(L, 2);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        lua_getfield(L, -1, fields[i]);
        lua_insert(L, 2);
    }
    lua_pop(L, 1);
}

/* window:show(pixels, width, height[, caption]) or window:show(picture[, caption]) */
int window_show(lua_State *L)
{
    if (lua_istable(L, 2) && !lua_isinteger(L, 3))
        spread_picture(L);
    const int width = window_check_side(L, 3), height = window_check_side(L, 4);
    const char *caption = luaL_optstring(L, 5, "");
    const clengine_array pixels = clengine_check_array(L, 2, CLENGINE_READ);
    SDL_Window *window = window_check(L);

    const size_t bytes = pixels.count * pixels.element_size, count = (size_t)width * (size_t)height;
    const size_t channels = bytes / count;
    const bool is_bytes = strcmp(pixels.type, "uchar") == 0;
    const bool is_words = strcmp(pixels.type, "uchar4") == 0 || strcmp(pixels.type, "uint") == 0;
    if (channels * count != bytes ||
        !((is_bytes && (channels == 1 || channels == 3)) || ((is_bytes || is_words) && channels == 4)))
        return luaL_error(L, "window:show: %I elements of %s are not %dx%d pixels of grey, RGB or RGBA bytes",
                          (lua_Integer)pixels.count, pixels.type, width, height);

    SDL_Surface *screen = SDL_GetWindowSurface(window);
    if (!screen || !paint_pixels(screen, pixels.data, width, height, (int)channels))
        return luaL_error(L, "window:show: %s", SDL_GetError());
    paint_caption(screen, caption);
    /* This fails while the window is being resized, and an event then asks for another picture. */
    SDL_UpdateWindowSurface(window);
    return 0;
}
