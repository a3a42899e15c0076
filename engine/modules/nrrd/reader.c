/* teem in a process of its own. lua/toolkit/clengine/volume/nrrd.lua interprets what it finds.
 *
 *   nrrd-reader PATH                     -> the header, as names and values in turn, and an empty message
 *   nrrd-reader PATH FIRST COUNT AXIS... -> the file's COUNT equal parts from FIRST, with axes in that order
 *
 * The very first message is empty, or else teem's account of why it failed. Numbers count from 0. */
#include "reader.h"

#include "../voxels/channel.h"

#include <ctype.h>
#include <libgen.h>
#include <stdarg.h>

static FILE *replies;

void give_up(void)
{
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
    for (unsigned i = 0; i < nrrd->spaceDim; i++) {
        put("space_unit", "%s", or_empty(nrrd->spaceUnits[i]));
        put_vector("frame", nrrd->measurementFrame[i], nrrd->spaceDim);
    }
    put("old_min", "%.17g", nrrd->oldMin);
    put("old_max", "%.17g", nrrd->oldMax);
    put_vector("origin", nrrd->spaceOrigin, nrrd->spaceDim);
    for (const NrrdAxisInfo *axis = nrrd->axis; axis < nrrd->axis + nrrd->dim; axis++) {
        put("size", "%zu", axis->size);
        put("kind", "%s", axis->kind ? airEnumStr(nrrdKind, axis->kind) : "");
        put("spacing", "%.17g", axis->spacing);
        put("min", "%.17g", axis->min);
        put("max", "%.17g", axis->max);
        put("centring", "%s", axis->center == nrrdCenterNode ? "node" : "cell");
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

/* teem would read 1,5 as 1. */
static void check_text_voxels(FILE *voxels)
{
    for (int earlier = 0, last = 0, next = 0; (next = getc(voxels)) != EOF; earlier = last, last = next)
        if (last == ',' && isdigit(earlier) && isdigit(next)) {
            biffAdd(
                NRRD,
                "its voxels have a comma between digits; write 1.5 for 1,5, and put a space between numbers");
            require(false);
        }
}

static NrrdIoState *load(Nrrd *nrrd, const char *path, bool skips_data)
{
    FILE *file = tidy_open(path);
    NrrdIoState *state = nrrdIoStateNew();
    char *folder = strdup(path);
    require(file && state && folder);
    state->path = strdup(dirname(folder));
    free(folder);
    state->skipData = state->keepNrrdDataFileOpen = skips_data;
    require(nrrdRead(nrrd, file, state) == 0);
    if (state->dataFile && state->encoding == nrrdEncodingAscii)
        check_text_voxels(state->dataFile);
    if (state->dataFile && state->dataFile != file)
        fclose(state->dataFile);
    tidy_close(file);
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
