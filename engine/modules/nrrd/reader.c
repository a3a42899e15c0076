/* teem in a process of its own. lua/clengine/volume/nrrd.lua interprets what it finds.
 *
 *   nrrd-reader PATH                     -> the header, as names and values in turn, and an empty message
 *   nrrd-reader PATH FIRST COUNT AXIS... -> the file's COUNT equal parts from FIRST, with axes in that order
 *
 * The very first message is empty, or else teem's account of why it failed. Numbers count from 0. */
#include "../voxels/channel.h"

#include <ctype.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <teem/nrrd.h>

enum { LONGEST_FIELD = 4096, MOST_FILES = 100000 };

static FILE *replies;
static char *tidied_text; /* behind the stream that `open_header` last gave */

static void require(bool condition)
{
    if (condition)
        return;
    channel_put_text(replies, biffCheck(NRRD) ? biffGetDone(NRRD) : "it cannot be opened");
    fflush(replies);
    _Exit(1); /* with whatever teem had half built */
}

static __attribute__((format(printf, 2, 3))) void put(const char *name, const char *format, ...)
{
    char value[LONGEST_FIELD];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    channel_put_text(replies, name);
    channel_put_text(replies, value);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void put_vector(const char *name, const double *vector, unsigned length)
{
    put(name, "%.17g %.17g %.17g", vector[0], vector[1], length > 2 ? vector[2] : 0);
}

static void put_header(const Nrrd *nrrd, const NrrdIoState *state)
{
    put("type", "%s", airEnumStr(nrrdType, nrrd->type));
    put("encoding", "%s", state->encoding->name);
    put("space", "%s", nrrd->space ? airEnumStr(nrrdSpace, nrrd->space) : "");
    put("space_unit", "%s", or_empty(nrrd->spaceUnits[0]));
    put_vector("origin", nrrd->spaceOrigin, nrrd->spaceDim);
    for (const NrrdAxisInfo *axis = nrrd->axis; axis < nrrd->axis + nrrd->dim; axis++) {
        put("size", "%zu", axis->size);
        put("kind", "%s", axis->kind ? airEnumStr(nrrdKind, axis->kind) : "");
        put("spacing", "%.17g", axis->spacing);
        put("unit", "%s", or_empty(axis->units));
        put_vector("direction", axis->spaceDirection, nrrd->spaceDim);
    }
    for (unsigned i = 0; i < state->dataFNArr->len; i++)
        put("data_file", "%s", state->dataFN[i]);
    if (state->dataFNFormat)
        put("data_pattern", "%s", state->dataFNFormat);
    for (size_t i = 0; i < nrrd->kvpArr->len; i++) {
        const char *key = nrrd->kvp[2 * i];
        if (strcasestr(key, "modality"))
            put("modality", "%s", nrrd->kvp[2 * i + 1]);
        else if (strstr(key, "Segment") == key)
            put(key, "%s", nrrd->kvp[2 * i + 1]);
    }
    channel_put_text(replies, "");
}

/* The next line without its end, of whichever kind, or NULL. The caller frees it. */
static char *read_line(FILE *file)
{
    char *line = NULL;
    if (fscanf(file, "%m[^\r\n]", &line) == EOF)
        return NULL;
    int end = getc(file);
    if (end == '\r' && (end = getc(file)) != '\n')
        ungetc(end, file);
    return line ? line : strdup("");
}

static char *trim(char *text)
{
    text += strspn(text, " \t");
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]);)
        text[--end] = '\0';
    return text;
}

/* teem ends a pattern at its first space, so such a one is spelt out as a LIST. False for any other value. */
static bool list_pattern(FILE *list, const char *value)
{
    const char *percent = strchr(value, '%');
    if (!percent)
        return false;
    char *suffix = NULL;
    const long width = strtol(percent + 1, &suffix, 10);
    if (*suffix++ != 'd' || width < 0 || width > NAME_MAX)
        return false;
    const char *numbers = suffix;
    int first = 0, last = 0, step = 0, used = 0; // NOLINT(readability-isolate-declaration)
    while ((numbers = strpbrk(numbers, " \t")) &&
           sscanf(numbers, "%9d %9d %9d%n", &first, &last, &step, &used) != 3) // NOLINT(cert-err34-c)
        numbers++;
    if (!numbers || numbers == strpbrk(value, " \t") || step == 0)
        return false;
    if ((last - first) / step >= MOST_FILES) {
        biffAddf(NRRD, "it names over %d data files", MOST_FILES);
        require(false);
    }
    fprintf(list, "data file: LIST%s\n", numbers + used);
    for (int number = first; step > 0 ? number <= last : number >= last; number += step)
        fprintf(list, percent[1] == '0' ? "%.*s%0*d%.*s\n" : "%.*s%*d%.*s\n", (int)(percent - value), value,
                (int)width, number, (int)(numbers - suffix), suffix);
    return true;
}

/* Writes a trimmed line as teem wants it: a field has just ": " after its name, even if its value is empty.
 */
static void tidy_line(FILE *tidied, FILE *list, char *line)
{
    char name[32] = "";
    int start = 0;
    sscanf(line, "%31[^:]:%n", name, &start);
    const int field = start > 0 && line[start] != '=' ? airEnumVal(nrrdField, trim(name)) : nrrdField_unknown;
    char *value = trim(line + start);
    /* teem would read a spacing of 1,5 as 1. */
    for (char *comma = value; field == nrrdField_spacings && (comma = strchr(comma, ',')); comma++)
        *comma = isdigit((unsigned char)comma[1]) ? '.' : ' ';
    if (field == nrrdField_unknown)
        fprintf(tidied, "%s\n", line);
    else if (field != nrrdField_data_file || !list_pattern(list, value))
        fprintf(tidied, "%s: %s\n", name, value);
}

/* Headers are typed by hand. teem would keep stray white space, miss a last line that has no end, and take
 * any blank line for the header's end. Returns whether teem needs `tidied` in place of the original. */
static bool tidy_header(FILE *file, FILE *tidied, bool is_detached)
{
    char *listed = NULL;
    size_t length = 0;
    FILE *list = open_memstream(&listed, &length); /* it must come last */
    require(list);
    bool is_changed = false;
    bool has_ended = false;
    for (char *line = NULL; !has_ended && (line = read_line(file)); free(line)) {
        const long start = ftell(tidied);
        char *copy = strdup(line);
        require(copy);
        char *content = trim(copy);
        has_ended = !*content && start > 0 && !is_detached;
        if (*content || has_ended)
            tidy_line(tidied, list, content);
        const long written = ftell(tidied) - start - 1;
        fflush(tidied);
        const bool is_free_text = *line == '#' || strstr(line, ":="); /* which teem takes as it comes */
        if (!is_free_text &&
            (written != (long)strlen(line) || memcmp(tidied_text + start, line, (size_t)written) != 0))
            is_changed = true;
        free(copy);
    }
    fclose(list);
    fputs(listed, tidied);
    free(listed);
    return is_changed || !has_ended;
}

/* The file itself if its header is tidy, since otherwise any voxels in it must be copied behind the new one.
 */
static FILE *open_header(const char *path)
{
    FILE *file = fopen(path, "rb");
    size_t length = 0;
    FILE *tidied = open_memstream(&tidied_text, &length);
    require(file && tidied);
    char block[LONGEST_FIELD] = {0};
    const long start = fread(block, 1, 3, file) == 3 && memcmp(block, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    require(fseek(file, start, SEEK_SET) == 0);
    const char *extension = strrchr(path, '.');
    if (!tidy_header(file, tidied, extension && strcasecmp(extension, ".nhdr") == 0)) {
        fclose(tidied);
        require(fseek(file, start, SEEK_SET) == 0);
        return file;
    }
    while (!feof(file) && !ferror(file))
        fwrite(block, 1, fread(block, 1, sizeof block, file), tidied);
    fclose(file);
    require(fclose(tidied) == 0);
    return fmemopen(tidied_text, length, "r");
}

static NrrdIoState *load(Nrrd *nrrd, const char *path, bool skips_data)
{
    FILE *file = open_header(path);
    NrrdIoState *state = nrrdIoStateNew();
    char *folder = strdup(path);
    require(file && state && folder);
    state->path = strdup(dirname(folder));
    free(folder);
    state->skipData = skips_data;
    require(nrrdRead(nrrd, file, state) == 0);
    fclose(file);
    free(tidied_text);
    tidied_text = NULL;
    return state;
}

static Nrrd *reorder(Nrrd *nrrd, char **words)
{
    unsigned axes[NRRD_DIM_MAX];
    bool is_in_order = true;
    for (unsigned i = 0; i < nrrd->dim; i++) {
        require(words[i] != NULL);
        axes[i] = (unsigned)strtoul(words[i], NULL, 10);
        is_in_order = is_in_order && axes[i] == i;
    }
    if (is_in_order)
        return nrrd;
    Nrrd *ordered = nrrdNew();
    require(ordered && nrrdAxesPermute(ordered, nrrd, axes) == 0);
    nrrdNuke(nrrd);
    return ordered;
}

/* `words` are FIRST COUNT AXIS... Returns what takes the place of `nrrd`. */
static Nrrd *put_parts(Nrrd *nrrd, const char *path, char **words)
{
    const size_t bytes = nrrdElementNumber(nrrd) * nrrdElementSize(nrrd);
    const size_t parts = strtoull(words[1], NULL, 10);
    channel_limit_time(bytes);
    nrrdIoStateNix(load(nrrd, path, false));
    nrrd = reorder(nrrd, words + 2);
    channel_put_text(replies, "");
    for (size_t part = strtoull(words[0], NULL, 10); part < parts; part++)
        channel_put(replies, (const char *)nrrd->data + part * (bytes / parts), bytes / parts);
    return nrrd;
}

int main(int count, char **arguments)
{
    replies = channel_open();
    Nrrd *nrrd = nrrdNew();
    require(count >= 2 && nrrd);
    channel_limit_time(0);
    NrrdIoState *state = load(nrrd, arguments[1], true);
    if (count < 5) {
        channel_put_text(replies, "");
        put_header(nrrd, state);
    } else {
        nrrd = put_parts(nrrd, arguments[1], arguments + 2);
    }
    nrrdIoStateNix(state);
    nrrdNuke(nrrd);
    return 0;
}
