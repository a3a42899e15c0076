/* Error messages: where the script was, which call failed, what it was given, and what it may have meant. */
#include "bind.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_GUESS = 48, QUOTED_LENGTH = 40, RECENT_ERRORS = 32 };

static const char recent_key;

bind_words bind_describe(lua_State *L, int index)
{
    bind_words words;
    const size_t room = sizeof words.text;
    const bind_class *class = bind_class_of(L, index);
    if (class)
        snprintf(words.text, room, "%s %s", bind_article(class), class->name);
    else if (lua_isinteger(L, index))
        snprintf(words.text, room, "%lld", (long long)lua_tointeger(L, index));
    else if (lua_type(L, index) == LUA_TNUMBER)
        snprintf(words.text, room, "%.14g", lua_tonumber(L, index));
    else if (lua_type(L, index) == LUA_TSTRING)
        snprintf(words.text, room, "the string \"%.*s%s\"", QUOTED_LENGTH, lua_tostring(L, index),
                 lua_rawlen(L, index) > QUOTED_LENGTH ? "..." : "");
    else if (lua_isboolean(L, index))
        snprintf(words.text, room, lua_toboolean(L, index) ? "true" : "false");
    else if (lua_istable(L, index) && lua_rawlen(L, index) > 0)
        snprintf(words.text, room, "a table of %llu", (unsigned long long)lua_rawlen(L, index));
    else if (lua_isnoneornil(L, index))
        snprintf(words.text, room, "nil");
    else
        snprintf(words.text, room, "a %s", luaL_typename(L, index));
    return words;
}

/* The position is the nearest one outside the engine's own Lua modules. */
static void push_position(lua_State *L)
{
    static const char own[] = "=clengine/";
    lua_Debug frame;
    int level = 1;
    while (lua_getstack(L, level, &frame) && lua_getinfo(L, "S", &frame) &&
           strncmp(frame.source, own, strlen(own)) == 0)
        level++;
    luaL_where(L, level);
}

/* native.recent_errors([parts]) -> the parts of the latest errors, newest first, after adding any given */
int bind_recent_errors(lua_State *L)
{
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &recent_key) == LUA_TNIL) {
        lua_createtable(L, RECENT_ERRORS, 0);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &recent_key);
    }
    if (!lua_istable(L, 1) || lua_rawequal(L, 1, -1))
        return 1;
    for (int i = RECENT_ERRORS; i > 1; i--) {
        lua_rawgeti(L, -1, i - 1);
        lua_rawseti(L, -2, i);
    }
    lua_pushvalue(L, 1);
    lua_rawseti(L, -2, 1);
    return 1;
}

void bind_raise(lua_State *L, const cle_error *error)
{
    luaL_checkstack(L, 8, NULL);
    if (error->kind == CLE_INTERRUPTED)
        bind_deliver_interrupt(L, NULL);
    const char *call = bind_call_name(L);
    push_position(L);
    const char *text = lua_pushfstring(L, "%s%s%s", call ? call : "", call ? ": " : "", error->message);
    const char *message = lua_pushfstring(L, "%s%s", lua_tostring(L, -2), text);

    lua_pushcfunction(L, bind_recent_errors);
    lua_createtable(L, 0, 4);
    const char *const parts[][2] = {
        {"message", message}, {"text", text}, {"call", call}, {"cause", error->message}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        lua_pushstring(L, parts[i][1]);
        lua_setfield(L, -2, parts[i][0]);
    }
    lua_call(L, 1, 0);
    lua_error(L);
    __builtin_unreachable();
}

void bind_fail(lua_State *L, const char *format, ...)
{
    cle_error error = {.kind = CLE_FAILED};
    va_list values;
    va_start(values, format);
    vsnprintf(error.message, sizeof error.message, format, values);
    va_end(values);
    bind_raise(L, &error);
}

void bind_fail_type(lua_State *L, int index, const char *what, const char *expected)
{
    bind_fail(L, "%s: expected %s, got %s", what, expected, bind_describe(L, index).text);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Counts insertions, deletions, changes and swaps of neighbours. Case is ignored. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_GUESS + 1][LONGEST_GUESS + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            cost[i][j] = i + j;
            if (i > 0 && j > 0)
                cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                                   cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[a_length][b_length];
}

void bind_offer(bind_guess *guess, const char *candidate)
{
    const size_t used = strlen(guess->offered);
    const size_t room = sizeof guess->offered - used;
    const size_t length = strlen(candidate);
    if (room > length + 2 * sizeof ", ...")
        snprintf(guess->offered + used, room, "%s%s", used ? ", " : "", candidate);
    else if (!strstr(guess->offered, "..."))
        snprintf(guess->offered + used, room, ", ...");

    const size_t wrong_length = strlen(guess->wrong);
    if (length > LONGEST_GUESS || wrong_length > LONGEST_GUESS)
        return;
    const size_t distance = edit_distance(guess->wrong, wrong_length, candidate, length);
    const size_t tolerated = least(1 + wrong_length / 6, least(length, wrong_length) - (length > 0));
    if (wrong_length > 0 && distance <= tolerated && (!guess->nearest || distance < guess->distance)) {
        guess->nearest = candidate;
        guess->distance = distance;
    }
}

bool bind_fail_unknown(const bind_guess *guess, const char *noun, cle_error *error)
{
    if (guess->nearest)
        return cle_fail(error, "unknown %s '%s'; did you mean '%s'?", noun, guess->wrong, guess->nearest);
    return cle_fail(error, "unknown %s '%.*s'; %s%s", noun, LONGEST_GUESS, guess->wrong,
                    guess->offered[0] ? "expected one of " : "there is none", guess->offered);
}

void bind_raise_unknown(lua_State *L, const bind_guess *guess, const char *noun)
{
    cle_error error;
    bind_fail_unknown(guess, noun, &error);
    bind_raise(L, &error);
}
