/* The module clengine.window: shows an array of pixels and reports the mouse and keys.
 * docs/viewer.md is the reference. SDL's state belongs to the process, so one window is open at a time. */
#ifndef CLENGINE_WINDOW_H
#define CLENGINE_WINDOW_H

#include <SDL.h>
#include <clengine.h>

enum { WINDOW_MAX_SIDE = 16384 };

/* The open window that a method was called on. */
SDL_Window *window_check(lua_State *L);

int window_check_side(lua_State *L, int index);

int window_show(lua_State *L);
int window_poll(lua_State *L);

CLENGINE_API int luaopen_clengine_window(lua_State *L);

#endif
