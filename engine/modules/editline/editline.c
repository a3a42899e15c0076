/* The module "clengine.editline": line editing and history for the prompt, from libedit. */
#include <clengine.h>

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <string.h>

enum { HISTORY_LINES = 1000 };

static const char class_name[] = "clengine.editor";

/* Its user value is the path of the history file. */
typedef struct {
    EditLine *line;
    History *history;
    const char *prompt;
} editor;

static const char *current_prompt(EditLine *line)
{
    const editor *self = NULL;
    el_get(line, EL_CLIENTDATA, &self);
    return self->prompt;
}

static int close_editor(lua_State *L)
{
    editor *self = luaL_checkudata(L, 1, class_name);
    if (self->line)
        el_end(self->line);
    if (self->history)
        history_end(self->history);
    *self = (editor){0};
    return 0;
}

/* The file is saved after each line, so that a kernel that crashes the process loses none. */
static void remember(lua_State *L, editor *self, const char *text)
{
    HistEvent event;
    history(self->history, &event, H_ENTER, text);
    lua_getiuservalue(L, 1, 1);
    history(self->history, &event, H_SAVE, lua_tostring(L, -1));
    lua_pop(L, 1);
}

/* editor:read(prompt) -> a line, or nil at the end of the input. A signal abandons the line. */
static int read_line(lua_State *L)
{
    editor *self = luaL_checkudata(L, 1, class_name);
    luaL_argcheck(L, self->line, 1, "the editor is closed");
    self->prompt = luaL_checkstring(L, 2);
    int count = 0;
    const char *typed = el_gets(self->line, &count);
    if (!typed) {
        lua_pushstring(L, count < 0 && errno == EINTR ? "" : NULL);
        return 1;
    }
    const char *text = lua_pushlstring(L, typed, strcspn(typed, "\n"));
    if (*text)
        remember(L, self, text);
    return 1;
}

/* editline.open(history_path) -> an editor on the terminal. An empty path keeps no file. */
static int open_editor(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    editor *self = lua_newuserdatauv(L, sizeof *self, 1);
    *self = (editor){.prompt = ""};
    luaL_setmetatable(L, class_name);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);

    /* In the C locale, libedit drops every character outside ASCII. */
    setlocale(LC_CTYPE, "");
    self->history = history_init();
    self->line = el_init("clengine", stdin, stdout, stderr);
    if (!self->history || !self->line)
        return luaL_error(L, "not enough memory");
    HistEvent event;
    history(self->history, &event, H_SETSIZE, HISTORY_LINES);
    history(self->history, &event, H_SETUNIQUE, 1);
    history(self->history, &event, H_LOAD, path);
    el_set(self->line, EL_CLIENTDATA, self);
    el_set(self->line, EL_PROMPT, current_prompt);
    el_set(self->line, EL_EDITOR, "emacs");
    el_set(self->line, EL_HIST, history, self->history);
    el_set(self->line, EL_SIGNAL, 1);
    el_set(self->line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(self->line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(self->line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(self->line, NULL);
    return 1;
}

CLENGINE_API int luaopen_clengine_editline(lua_State *L);

int luaopen_clengine_editline(lua_State *L)
{
    static const luaL_Reg methods[] = {{"read", read_line}, {"__gc", close_editor}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"open", open_editor}, {NULL, NULL}};
    luaL_newmetatable(L, class_name);
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    luaL_newlib(L, functions);
    return 1;
}
