/* The module "clengine.editline": line editing and history for the prompt, from libedit. */
#include <clengine.h>

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HISTORY_LINES = 1000 };

static const char class_name[] = "clengine.editor";

typedef struct {
    EditLine *line;
    History *history;
    const char *prompt;
    FILE *listing; /* in memory; libedit saves only to a stream with a descriptor */
} editor;

static const char *current_prompt(EditLine *line)
{
    const editor *self = NULL;
    el_get(line, EL_CLIENTDATA, &self);
    return self->prompt;
}

static editor *check_open(lua_State *L)
{
    editor *self = luaL_checkudata(L, 1, class_name);
    luaL_argcheck(L, self->line, 1, "the editor is closed");
    return self;
}

static int close_editor(lua_State *L)
{
    editor *self = luaL_checkudata(L, 1, class_name);
    if (self->line)
        el_end(self->line);
    if (self->history)
        history_end(self->history);
    if (self->listing)
        fclose(self->listing);
    *self = (editor){0};
    return 0;
}

/* editor:history() -> the contents of a history file. libedit's own saving empties the file first. */
static int list_history(lua_State *L)
{
    editor *self = check_open(L);
    HistEvent event;
    if (fseek(self->listing, 0, SEEK_SET) != 0 ||
        history(self->history, &event, H_SAVE_FP, self->listing) < 0 || fflush(self->listing) != 0)
        return luaL_error(L, "not enough memory");
    const size_t size = (size_t)ftell(self->listing);
    luaL_Buffer contents;
    if (pread(fileno(self->listing), luaL_buffinitsize(L, &contents, size), size, 0) != (ssize_t)size)
        return luaL_error(L, "not enough memory");
    luaL_pushresultsize(&contents, size);
    return 1;
}

/* editor:read(prompt) -> a line, or nil at the end of the input. A signal abandons the line. */
static int read_line(lua_State *L)
{
    editor *self = check_open(L);
    self->prompt = luaL_checkstring(L, 2);
    int count = 0;
    const char *typed = el_gets(self->line, &count);
    if (!typed) {
        lua_pushstring(L, count < 0 && errno == EINTR ? "" : NULL);
        return 1;
    }
    const char *text = lua_pushlstring(L, typed, strcspn(typed, "\n"));
    HistEvent event;
    if (*text)
        history(self->history, &event, H_ENTER, text);
    return 1;
}

/* editline.open(history_path) -> an editor on the terminal, with the history in that file. A missing
 * one is created, for its owner alone to read. */
static int open_editor(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    editor *self = lua_newuserdatauv(L, sizeof *self, 0);
    *self = (editor){.prompt = ""};
    luaL_setmetatable(L, class_name);

    /* In the C locale, libedit drops every character outside ASCII. */
    setlocale(LC_CTYPE, "");
    self->history = history_init();
    self->line = el_init("clengine", stdin, stdout, stderr);
    self->listing = fdopen(memfd_create("history", MFD_CLOEXEC), "w");
    if (!self->history || !self->line || !self->listing)
        return luaL_error(L, "not enough memory");
    HistEvent event;
    history(self->history, &event, H_SETSIZE, HISTORY_LINES);
    history(self->history, &event, H_SETUNIQUE, 1);
    history(self->history, &event, H_LOAD, path);
    mknod(path, S_IFREG | S_IRUSR | S_IWUSR, 0);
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
    static const luaL_Reg methods[] = {
        {"read", read_line}, {"history", list_history}, {"__gc", close_editor}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"open", open_editor}, {NULL, NULL}};
    luaL_newmetatable(L, class_name);
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    luaL_newlib(L, functions);
    return 1;
}
