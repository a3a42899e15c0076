/* Elements as text for people to read. Long lists and long texts are cut short. */
#ifndef CLE_SHOW_H
#define CLE_SHOW_H

#include "type.h"

typedef struct {
    char text[2048];
    size_t length;
} cle_shown;

cle_shown cle_show_element(const cle_type *type, const void *element);
cle_shown cle_show_list(const cle_type *type, const void *elements, size_t count);

#endif
