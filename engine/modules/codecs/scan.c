/* Reads the rows of a table whose dialect is known. Whatever is not a plain number is put to Lua, which reads
 * it or raises. The text is a Lua string, so it ends in a NUL and outlasts those calls. */
#include "decimal.h"
#include "module.h"

#include <string.h>

enum { TEXT = 1, LAYOUT, CONVERT, RAGGED, IS_COMMENT, LINES_BETWEEN_CHECKS = 1 << 16 };

typedef struct {
    lua_Integer target; /* its position in a row of the result, or 0 */
    lua_Integer limit;  /* if positive, the column holds indices up to this */
} column;

typedef struct {
    lua_State *L;
    const char *next, *end;
    lua_Integer line;
    int separator, mark, comment;
    bool keeps_empty_rows;
    size_t width;
    const column *columns;
} scanner;

static bool ends_line(const scanner *self, const char *place)
{
    return *place == '\n' || *place == '\r' || place == self->end;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static bool ends_cell(const scanner *self, const char *place)
{
    return (self->separator == ' ' ? is_blank(*place) : *place == self->separator) || ends_line(self, place);
}

static const char *skip_blanks(const scanner *self, const char *place)
{
    while (*place == ' ' || (*place == '\t' && self->separator != '\t'))
        place++;
    return place;
}

static const char *find_line_end(const scanner *self, const char *place)
{
    while (!ends_line(self, place))
        place++;
    return place;
}

static size_t count_line_ends(const char *text, const char *end)
{
    size_t count = 0;
    while (text < end) {
        /* A narrow sum vectorises well. */
        unsigned char part = 0;
        const size_t length = end - text < 240 ? (size_t)(end - text) : 240;
        for (size_t i = 0; i < length; i++)
            part += (text[i] == '\n') | ((text[i] == '\r') & (text[i + 1] != '\n'));
        count += part;
        text += length;
    }
    return count;
}

static bool starts_comment(const scanner *self, const char *place)
{
    if (*place != self->comment)
        return false;
    lua_pushvalue(self->L, IS_COMMENT);
    lua_pushlstring(self->L, place, (size_t)(find_line_end(self, place) - place));
    lua_call(self->L, 1, 1);
    const bool is_comment = lua_toboolean(self->L, -1);
    lua_pop(self->L, 1);
    return is_comment;
}

/* Whether the rest of the line has only separators and a comment. */
static bool is_rest_empty(const scanner *self, const char *place)
{
    for (;; place++) {
        if (place[0] == '"' && place[1] == '"')
            place++;
        else if (!is_blank(*place) && *place != self->separator)
            return ends_line(self, place) || starts_comment(self, place);
    }
}

/* Passes over a cell, and gives its text without quotes or blanks. Only the last can run into a comment. */
static const char *take_cell(scanner *self, bool is_last, const char **cell_end)
{
    const char *start = self->next, *place = start, *closing = NULL;
    while (*place == '"') {
        closing = memchr(place + 1, '"', (size_t)(self->end - place - 1));
        if (!closing)
            break;
        place = closing + 1;
    }
    /* A quote that was left open must not swallow the rows down to the next one. */
    const size_t line_ends = count_line_ends(start, place);
    if (line_ends > 0 &&
        !(closing && (ends_cell(self, place) || ends_cell(self, skip_blanks(self, place))))) {
        place = start;
        closing = NULL;
    } else {
        self->line += (lua_Integer)line_ends;
    }
    while (!ends_cell(self, place) && !(is_last && starts_comment(self, place)))
        place++;
    self->next = place;
    if (closing && skip_blanks(self, closing + 1) >= place) {
        start = skip_blanks(self, start + 1);
        place = closing;
    }
    while (place > start && is_blank(place[-1]))
        place--;
    *cell_end = place;
    return start;
}

static bool fits(const column *self, double value)
{
    return self->limit <= 0 ||
           (value >= 1 && value <= (double)self->limit && value < 0x1p62 && value == (double)(int64_t)value);
}

static int to_character(lua_State *L, int index, int otherwise)
{
    const char *text = lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : "";
    return *text ? *text : otherwise;
}

static double read_cell(scanner *self, size_t position)
{
    const column *own = &self->columns[position];
    double value;
    const char *end =
        decimal_read(self->next, self->mark == self->separator ? DECIMAL_NO_MARK : self->mark, &value);
    if (end && ends_cell(self, end) && fits(own, value)) {
        self->next = end;
        return value;
    }
    const lua_Integer line = self->line;
    const char *start = take_cell(self, position + 1 == self->width, &end);
    if (decimal_read(start, self->mark, &value) == end && fits(own, value))
        return value;

    lua_State *L = self->L;
    lua_pushvalue(L, CONVERT);
    lua_pushlstring(L, start, (size_t)(end - start));
    lua_pushinteger(L, line);
    lua_pushinteger(L, (lua_Integer)position + 1);
    lua_call(L, 3, 2);
    value = lua_tonumber(L, -2);
    self->mark = to_character(L, -1, self->mark);
    lua_pop(L, 2);
    return value;
}

/* Moves to the next cell's text, if the row has one. */
static bool pass_separator(scanner *self)
{
    if (ends_line(self, self->next) || !ends_cell(self, self->next))
        return false;
    self->next = skip_blanks(self, self->next + 1);
    return self->separator != ' ' || !(ends_line(self, self->next) || starts_comment(self, self->next));
}

static void read_row(scanner *self, double *row)
{
    const char *start = self->next, *ignored;
    const lua_Integer line = self->line;
    size_t position = 0;
    do {
        const lua_Integer target = self->columns[position].target;
        if (target > 0)
            row[target - 1] = read_cell(self, position);
        else
            take_cell(self, position + 1 == self->width, &ignored);
    } while (++position < self->width && pass_separator(self));
    if (position == self->width && is_rest_empty(self, self->next))
        return;
    lua_pushvalue(self->L, RAGGED);
    lua_pushlstring(self->L, start, (size_t)(find_line_end(self, self->next) - start));
    lua_pushinteger(self->L, line);
    lua_call(self->L, 2, 0);
    luaL_error(self->L, "line %I is ragged", line);
}

static lua_Integer pop_integer(lua_State *L)
{
    const lua_Integer value = lua_tointeger(L, -1);
    lua_pop(L, 1);
    return value;
}

static lua_Integer integer_field(lua_State *L, const char *name, lua_Integer least, lua_Integer most)
{
    lua_getfield(L, LAYOUT, name);
    const lua_Integer value = pop_integer(L);
    if (value < least || value > most)
        luaL_error(L, "the layout's %s is out of range", name);
    return value;
}

static int character_field(lua_State *L, const char *name)
{
    lua_getfield(L, LAYOUT, name);
    const int character = to_character(L, -1, DECIMAL_NO_MARK);
    lua_pop(L, 1);
    return character;
}

/* Pushes the columns' memory. */
static const column *push_columns(lua_State *L, size_t width, size_t *kept)
{
    column *columns = lua_newuserdatauv(L, width * sizeof *columns, 0);
    lua_getfield(L, LAYOUT, "targets");
    lua_getfield(L, LAYOUT, "limits");
    *kept = 0;
    for (size_t i = 0; i < width; i++) {
        lua_geti(L, -2, (lua_Integer)i + 1);
        columns[i].target = pop_integer(L);
        lua_geti(L, -1, (lua_Integer)i + 1);
        columns[i].limit = pop_integer(L);
        *kept += columns[i].target > 0;
    }
    lua_pop(L, 2);
    for (size_t i = 0; i < width; i++)
        luaL_argcheck(L, columns[i].target <= (lua_Integer)*kept, LAYOUT, "a target is out of range");
    return columns;
}

int module_scan(lua_State *L)
{
    size_t length, kept;
    const char *text = luaL_checklstring(L, TEXT, &length);
    luaL_checktype(L, LAYOUT, LUA_TTABLE);
    lua_settop(L, LAYOUT);
    lua_getfield(L, LAYOUT, "convert");
    lua_getfield(L, LAYOUT, "ragged");
    lua_getfield(L, LAYOUT, "is_comment");
    scanner self = {.L = L, .end = text + length};
    self.next = text + integer_field(L, "start", 1, (lua_Integer)length + 1) - 1;
    self.line = integer_field(L, "line", 1, (lua_Integer)length + 2);
    self.width = (size_t)integer_field(L, "width", 1, (lua_Integer)length + 4);
    self.separator = character_field(L, "separator");
    self.mark = character_field(L, "mark");
    self.comment = character_field(L, "comment");
    lua_getfield(L, LAYOUT, "keeps_empty_rows");
    self.keeps_empty_rows = lua_toboolean(L, -1);
    self.columns = push_columns(L, self.width, &kept);

    /* A whole row takes a line, and a byte for each cell. One more may be begun. */
    const size_t lines =
        count_line_ends(self.next, self.end) + (length > 0 && !ends_line(&self, self.end - 1));
    const size_t most_rows = (length + 1) / self.width + 1;
    double *rows = clengine_new_array(L, "double", (lines < most_rows ? lines : most_rows) * kept).data;
    size_t count = 0;
    for (; self.next < self.end; self.line++) {
        self.next = skip_blanks(&self, self.next);
        if ((self.keeps_empty_rows && *self.next == self.separator && !ends_line(&self, self.next)) ||
            !is_rest_empty(&self, self.next)) {
            if (count == lines || count == most_rows)
                return luaL_argerror(L, LAYOUT, "not a dialect");
            read_row(&self, rows + kept * count++);
        }
        self.next = find_line_end(&self, self.next);
        self.next += self.next[0] == '\r' && self.next[1] == '\n' ? 2 : self.next < self.end;
        if (self.line % LINES_BETWEEN_CHECKS == 0 && clengine_take_interrupt(L))
            return luaL_error(L, "interrupted");
    }
    lua_pushinteger(L, (lua_Integer)count);
    return 2;
}
