/* Turns SDL's events into tables. */
#include "window.h"

/* A wait ends this often, since Ctrl-C is noticed only in Lua. */
#define LONGEST_WAIT 0.1
#define NAP_MS 4

static void set_string(lua_State *L, const char *name, const char *value)
{
    lua_pushstring(L, value);
    lua_setfield(L, -2, name);
}

static void set_integer(lua_State *L, const char *name, int value)
{
    lua_pushinteger(L, value);
    lua_setfield(L, -2, name);
}

static void push_event(lua_State *L, const char *type)
{
    lua_newtable(L);
    set_string(L, "type", type);
}

static void push_pointer(lua_State *L, const char *type, int x, int y, Uint32 buttons)
{
    push_event(L, type);
    set_integer(L, "x", x);
    set_integer(L, "y", y);
    set_string(L, "button",
               buttons & SDL_BUTTON_LMASK   ? "left"
               : buttons & SDL_BUTTON_RMASK ? "right"
               : buttons & SDL_BUTTON_MMASK ? "middle"
                                            : NULL);
}

static void push_key(lua_State *L, const char *type, const SDL_Keysym *key)
{
    char name[64];
    SDL_strlcpy(name, SDL_GetKeyName(key->sym), sizeof name);
    push_event(L, type);
    set_string(L, "key", SDL_strlwr(name));
    lua_pushboolean(L, (key->mod & KMOD_SHIFT) != 0);
    lua_setfield(L, -2, "shift");
}

/* Pushes nothing for an event that scripts are not told of. */
static bool push_translation(lua_State *L, const SDL_Event *event)
{
    switch (event->type) {
    case SDL_KEYDOWN:
    case SDL_KEYUP:
        push_key(L, event->type == SDL_KEYDOWN ? "key" : "key_up", &event->key.keysym);
        return true;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
        push_pointer(L, event->type == SDL_MOUSEBUTTONDOWN ? "press" : "release", event->button.x,
                     event->button.y,
                     event->button.button <= SDL_BUTTON_RIGHT ? SDL_BUTTON(event->button.button) : 0);
        return true;
    case SDL_MOUSEMOTION:
        push_pointer(L, "motion", event->motion.x, event->motion.y, event->motion.state);
        return true;
    case SDL_MOUSEWHEEL:
        push_event(L, "wheel");
        set_integer(L, "steps", event->wheel.y);
        return true;
    case SDL_WINDOWEVENT:
        if (event->window.event != SDL_WINDOWEVENT_EXPOSED &&
            event->window.event != SDL_WINDOWEVENT_SIZE_CHANGED)
            return false;
        push_event(L, "redraw");
        return true;
    case SDL_QUIT: push_event(L, "close"); return true;
    default: return false;
    }
}

/* window:poll([seconds]) */
int window_poll(lua_State *L)
{
    const lua_Number seconds = luaL_optnumber(L, 2, 0);
    luaL_argcheck(L, seconds >= 0, 2, "expected 0 or more seconds");
    window_check(L);
    /* On X11, SDL's own wait sends the window a message that can arrive after its end, and Xlib then exits.
     */
    for (int left_ms = (int)(1000 * SDL_min(seconds, LONGEST_WAIT));; left_ms -= NAP_MS) {
        for (SDL_Event event; SDL_PollEvent(&event);)
            if (push_translation(L, &event))
                return 1;
        if (left_ms <= 0)
            break;
        SDL_Delay(NAP_MS);
    }
    lua_pushnil(L);
    return 1;
}
