#include "show.h"

#include "error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_ELEMENTS = 8, FLOAT_DIGITS = 7, DOUBLE_DIGITS = 14 };

static const char ellipsis[] = "...";

static bool is_full(const cle_shown *shown)
{
    return shown->length >= sizeof shown->text;
}

CLE_PRINTF(2) static void add(cle_shown *shown, const char *format, ...)
{
    if (is_full(shown))
        return;
    va_list values;
    va_start(values, format);
    shown->length +=
        (size_t)vsnprintf(shown->text + shown->length, sizeof shown->text - shown->length, format, values);
    va_end(values);
    if (is_full(shown))
        memcpy(shown->text + sizeof shown->text - sizeof ellipsis, ellipsis, sizeof ellipsis);
}

static void add_scalar(cle_shown *shown, const cle_type *type, const void *from)
{
    if (type->family == CLE_FLOATING)
        add(shown, "%.*g", type->size < sizeof(double) ? FLOAT_DIGITS : DOUBLE_DIGITS,
            cle_load_real(type, from));
    else if (type->family == CLE_UNSIGNED)
        add(shown, "%" PRIu64, (uint64_t)cle_load_integer(type, from));
    else
        add(shown, "%" PRId64, cle_load_integer(type, from));
}

/* NOLINTBEGIN(misc-no-recursion): the nesting of structs is limited. */
static void add_element(cle_shown *shown, const cle_type *type, const unsigned char *from);

/* Of more than `most` elements, the first ones and the last are shown. */
static void add_list(cle_shown *shown, const cle_type *type, const unsigned char *from, size_t count,
                     size_t most)
{
    add(shown, "{");
    for (size_t i = 0; i < count && !is_full(shown); i++) {
        if (i + 1 == most && count > most) {
            add(shown, ", %s", ellipsis);
            i = count - 1;
        }
        add(shown, "%s", i ? ", " : "");
        add_element(shown, type, from + i * type->size);
    }
    add(shown, "}");
}

static void add_struct(cle_shown *shown, const cle_type *type, const unsigned char *from)
{
    add(shown, "{");
    for (size_t i = 0; i < type->field_count && !is_full(shown); i++) {
        const cle_field *field = &type->fields[i];
        add(shown, "%s%s = ", i ? ", " : "", field->name);
        if (field->length)
            add_list(shown, field->type, from + field->offset, field->length, SHOWN_ELEMENTS);
        else
            add_element(shown, field->type, from + field->offset);
    }
    add(shown, "}");
}

static void add_element(cle_shown *shown, const cle_type *type, const unsigned char *from)
{
    if (type->family == CLE_STRUCT)
        add_struct(shown, type, from);
    else if (type->lanes > 1)
        add_list(shown, type->scalar, from, (size_t)type->lanes, (size_t)type->lanes);
    else
        add_scalar(shown, type, from);
}
/* NOLINTEND(misc-no-recursion) */

cle_shown cle_show_element(const cle_type *type, const void *element)
{
    cle_shown shown = {0};
    add_element(&shown, type, element);
    return shown;
}

cle_shown cle_show_list(const cle_type *type, const void *elements, size_t count)
{
    cle_shown shown = {0};
    add_list(&shown, type, elements, count, SHOWN_ELEMENTS);
    return shown;
}
