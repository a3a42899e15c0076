/* Turns a header as people type it into one that teem reads. */
#include "reader.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_FILES = 100000 };

static char *tidied_text; /* behind the stream that tidy_open last gave */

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
FILE *tidy_open(const char *path)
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

void tidy_close(FILE *file)
{
    fclose(file);
    free(tidied_text);
    tidied_text = NULL;
}
