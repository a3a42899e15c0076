#include "source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WORD = 64, MAX_NAMES = 64 };

static const char letters[] = "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

static bool query(cle_source *source, const cle_kernel *kernel, size_t sizes[2], cle_error *error)
{
    cl_program program = kernel->program;
    return cle_check(error, clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizes[0], source->text, &sizes[0]),
                     "clGetProgramInfo") &&
           cle_check(error,
                     clGetProgramBuildInfo(program, kernel->context->device.id, CL_PROGRAM_BUILD_OPTIONS,
                                           sizes[1], source->options, &sizes[1]),
                     "clGetProgramBuildInfo");
}

static void join_lines(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        const char *end = *from == '\\' ? from + 1 + strspn(from + 1, " \t\r") : NULL;
        if (end && *end == '\n')
            from = end;
        else
            *to++ = *from;
    }
    *to = '\0';
}

bool cle_source_read(cle_source *source, const cle_kernel *kernel, cle_error *error)
{
    size_t sizes[2] = {0};
    *source = (cle_source){0};
    if (!query(source, kernel, sizes, error))
        return false;
    source->text = calloc(sizes[0] + sizes[1] + 2, 1);
    if (!source->text)
        return cle_fail_as(error, CLE_NO_MEMORY, "not enough memory");
    source->options = source->text + sizes[0] + 1;
    if (!query(source, kernel, sizes, error)) {
        free(source->text);
        return false;
    }
    join_lines(source->text);
    return true;
}

bool cle_source_build_probe(cle_program *probe, const cle_kernel *kernel, const char *addition,
                            cle_error *error)
{
    static const char quietly[] = " -w"; /* PoCL counts warnings on standard error */
    cle_source source;
    if (!cle_source_read(&source, kernel, error))
        return false;
    const size_t text_size = strlen(source.text) + 1 + strlen(addition) + 1;
    const size_t options_size = strlen(source.options) + sizeof quietly;
    char *text = malloc(text_size + options_size);
    if (text) {
        snprintf(text, text_size, "%s\n%s", source.text, addition);
        snprintf(text + text_size, options_size, "%s%s", source.options, quietly);
    }
    const bool built = text ? cle_program_build(probe, kernel->context, text, text + text_size, error)
                            : cle_fail_as(error, CLE_NO_MEMORY, "not enough memory");
    free(text);
    free(source.text);
    return built;
}

static bool has(const cle_source *source, const char *part)
{
    return strstr(source->text, part) || strstr(source->options, part);
}

/* Bit n is set if the text has a word that is the first n characters of `name`, and bit 0 if one starts with
 * all of it. */
static uint32_t find_prefixes(const char *text, const char *name)
{
    const size_t size = strlen(name);
    uint32_t found = 0;
    for (size_t length = 0; (text = strpbrk(text, letters)); text += length) {
        length = strspn(text, letters);
        if (strncmp(text, name, length < size ? length : size) == 0)
            found |= length < size ? 1U << length : 1U;
    }
    return found;
}

/* Whether token pasting could make a word that starts with `name`, which has fewer than 32 characters. */
static bool can_paste(const cle_source *source, const char *name)
{
    uint32_t reached = 1;
    for (size_t start = 0; name[start]; start++) {
        if (!(reached >> start & 1))
            continue;
        const uint32_t found =
            find_prefixes(source->text, name + start) | find_prefixes(source->options, name + start);
        if (found & 1)
            return true;
        reached |= found << start;
    }
    return false;
}

/* The engine expands the includes that it can find, so any that is left brings in text which is not here. */
static bool has_directive(const char *text, const char *name)
{
    for (const char *word = text; (word = strstr(word, name)); word++) {
        const char *before = word;
        while (before > text && strchr(" \t\f\v", before[-1]))
            before--;
        if (before > text && (before[-1] == '#' || (before - text > 1 && strncmp(before - 2, "*/", 2) == 0)))
            return true;
    }
    return false;
}

bool cle_source_may_see_groups(const cle_source *source)
{
    /* How the built-in functions begin that depend on the work-group or the range's extent, or that show the
     * order of the work-items. */
    static const char *const functions[] = {"get_global_size",
                                            "get_global_offset",
                                            "get_global_linear_id",
                                            "get_local_",
                                            "get_group_id",
                                            "get_num_",
                                            "get_enqueued_",
                                            "get_sub_group_",
                                            "get_max_sub_",
                                            "sub_group_",
                                            "intel_sub_group_",
                                            "work_group_",
                                            "async_work_group_",
                                            "barrier",
                                            "atom_",
                                            "atomic_",
                                            "__atomic_",
                                            "__sync_",
                                            "printf",
                                            NULL};
    /* Other spellings of a hash and of a backslash. */
    static const char *const disguises[] = {"%:", "?\?=", "?\?/", NULL};
    if (!*source->text || has_directive(source->text, "include") || has_directive(source->text, "import") ||
        strstr(source->options, "-include") || strstr(source->options, "-imacros"))
        return true;
    for (const char *const *disguise = disguises; *disguise; disguise++)
        if (has(source, *disguise))
            return true;
    const bool pastes = has(source, "##");
    for (const char *const *name = functions; *name; name++)
        if (has(source, *name) || (pastes && can_paste(source, *name)))
            return true;
    return false;
}

typedef struct {
    char names[MAX_NAMES][MAX_WORD];
    size_t count;
} name_set;

static void add_words(name_set *set, const char *word, const char *end)
{
    for (size_t length = 0; set->count < MAX_NAMES && (word = strpbrk(word, letters)) && word < end;
         word += length) {
        length = strspn(word, letters);
        snprintf(set->names[set->count], MAX_WORD, "%.*s", (int)length, word);
        size_t same = 0;
        while (strcmp(set->names[same], set->names[set->count]) != 0)
            same++;
        set->count += same == set->count;
    }
}

/* Adds the words of each `typedef ... name`, `#define name ...` and `-Dname=...`. */
static void add_definitions(name_set *set, const char *text, const char *name)
{
    static const char keyword[] = "typedef";
    const size_t length = strlen(name);
    for (const char *word = text; (word = strstr(word, name)); word += length) {
        const char *before = word;
        while (before > text && strchr(" \t", before[-1]))
            before--;
        const bool is_macro = (before - text >= 2 && strncmp(before - 2, "-D", 2) == 0) ||
                              (before - text >= 6 && strncmp(before - 6, "define", 6) == 0);
        if (strspn(word, letters) != length)
            continue;
        if (is_macro) {
            add_words(set, word + length, word + strcspn(word, "\n"));
        } else if (word > text && !strchr(letters, word[-1])) {
            while (before > text && !strchr(";{}", before[-1]) &&
                   strncmp(before, keyword, strlen(keyword)) != 0)
                before--;
            if (strncmp(before, keyword, strlen(keyword)) == 0)
                add_words(set, before + strlen(keyword), word);
        }
    }
}

bool cle_source_leads_to(const cle_source *source, const char *name,
                         bool (*is_wanted)(const char *word, const void *subject), const void *subject)
{
    name_set set = {.count = 0};
    add_words(&set, name, name + strlen(name));
    for (size_t i = 0; i < set.count; i++) {
        if (is_wanted(set.names[i], subject))
            return true;
        if (!cle_type_find(set.names[i])) {
            add_definitions(&set, source->text, set.names[i]);
            add_definitions(&set, source->options, set.names[i]);
        }
    }
    return false;
}
