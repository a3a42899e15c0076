/* Opens and closes the window. */
#include "window.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define WINDOW_CLASS "clengine.window"

static atomic_flag is_taken = ATOMIC_FLAG_INIT;

SDL_Window *window_check(lua_State *L)
{
    SDL_Window **window = luaL_checkudata(L, 1, WINDOW_CLASS);
    if (!*window)
        luaL_error(L, "the window is closed");
    return *window;
}

int window_check_side(lua_State *L, int index)
{
    const lua_Integer side = luaL_checkinteger(L, index);
    if (side < 1 || side > WINDOW_MAX_SIDE)
        luaL_argerror(L, index, lua_pushfstring(L, "expected 1 to %d pixels, got %I", WINDOW_MAX_SIDE, side));
    return (int)side;
}

/* Xlib ends the process when it loses its connection, and SDL offers no way to hear of it. */
typedef int (*x11_handler)(void *display);
static struct {
    void *library;
    x11_handler (*set_handler)(x11_handler);
    x11_handler earlier;
} x11;

static int report_lost_display(void *display)
{
    fprintf(
        stderr,
        "clengine: lost the connection to display %s: the window was killed, or the X server or ssh ended\n",
        SDL_getenv("DISPLAY"));
    return x11.earlier(display);
}

static void watch_x11(void)
{
    x11.library = SDL_LoadObject("libX11.so.6");
    *(void **)&x11.set_handler = x11.library ? SDL_LoadFunction(x11.library, "XSetIOErrorHandler") : NULL;
    if (x11.set_handler)
        x11.earlier = x11.set_handler(report_lost_display);
}

static void stop_video(void)
{
    SDL_QuitSubSystem(SDL_INIT_VIDEO);
    if (x11.set_handler)
        x11.set_handler(x11.earlier);
    SDL_UnloadObject(x11.library);
    SDL_zero(x11);
    atomic_flag_clear(&is_taken);
}

static SDL_Window *create(const char *title, int width, int height)
{
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    if (SDL_InitSubSystem(SDL_INIT_VIDEO) != 0)
        return NULL;
    /* With no display SDL falls back on a window that nobody can see or close. */
    const char *driver = SDL_GetCurrentVideoDriver();
    if (!SDL_getenv("SDL_VIDEODRIVER") &&
        (strcmp(driver, "offscreen") == 0 || strcmp(driver, "dummy") == 0)) {
        SDL_SetError("no display answers");
        return NULL;
    }
    if (strcmp(driver, "x11") == 0) {
        /* X11 takes pixels directly. Without a GPU, OpenGL would take the cores that the kernels need. */
        SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
        watch_x11();
    }
    return SDL_CreateWindow(title, SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED, width, height,
                            SDL_WINDOW_RESIZABLE);
}

/* window.open(title, width, height) */
static int open_window(lua_State *L)
{
    const char *title = luaL_checkstring(L, 1);
    const int width = window_check_side(L, 2), height = window_check_side(L, 3);
    SDL_Window **window = lua_newuserdatauv(L, sizeof(SDL_Window *), 0);
    *window = NULL;
    luaL_setmetatable(L, WINDOW_CLASS);
    if (atomic_flag_test_and_set(&is_taken))
        return luaL_error(L, "cannot open a second window; close the first");
    *window = create(title, width, height);
    if (!*window) {
        char reason[256];
        SDL_GetErrorMsg(reason, sizeof reason);
        stop_video();
        return luaL_error(L, "cannot open a window: %s. Check DISPLAY; over ssh, use ssh -X", reason);
    }
    return 1;
}

static int close_window(lua_State *L)
{
    SDL_Window **window = luaL_checkudata(L, 1, WINDOW_CLASS);
    if (*window) {
        SDL_DestroyWindow(*window);
        *window = NULL;
        stop_video();
    }
    return 0;
}

static int size(lua_State *L)
{
    int width = 0, height = 0;
    SDL_GetWindowSize(window_check(L), &width, &height);
    lua_pushinteger(L, width);
    lua_pushinteger(L, height);
    return 2;
}

static int set_title(lua_State *L)
{
    const char *title = luaL_checkstring(L, 2);
    SDL_SetWindowTitle(window_check(L), title);
    return 0;
}

int luaopen_clengine_window(lua_State *L)
{
    static const luaL_Reg methods[] = {{"show", window_show},    {"poll", window_poll},   {"size", size},
                                       {"set_title", set_title}, {"close", close_window}, {NULL, NULL}};
    static const luaL_Reg metamethods[] = {{"__close", close_window}, {"__gc", close_window}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"open", open_window}, {NULL, NULL}};
    luaL_newmetatable(L, WINDOW_CLASS);
    luaL_setfuncs(L, metamethods, 0);
    luaL_newlib(L, methods);
    lua_setfield(L, -2, "__index");
    luaL_newlib(L, functions);
    return 1;
}
