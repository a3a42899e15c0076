/* Loops over a frame's pixels: packed bits, lookup tables, and masks painted into a label map. */
#include "module.h"

#include <stdint.h>
#include <string.h>

static clengine_array check_bytes(lua_State *L, int index, bool is_written)
{
    const clengine_array array =
        clengine_check_array(L, index, is_written ? CLENGINE_READ_WRITE : CLENGINE_READ);
    luaL_argcheck(L, strcmp(array.type, "uchar") == 0, index, "expected an array of uchar");
    return array;
}

/* voxels.unpack_bits(target, packed, skipped): a byte for each bit after those skipped, lowest bit first */
int module_unpack_bits(lua_State *L)
{
    const clengine_array target = check_bytes(L, 1, true);
    const clengine_array packed = check_bytes(L, 2, false);
    const size_t skipped = (size_t)luaL_checkinteger(L, 3);
    luaL_argcheck(L, skipped < 8, 3, "expected 0 to 7 bits");
    luaL_argcheck(L, (skipped + target.count + 7) / 8 <= packed.count, 2, "expected a bit for each byte");
    const uint8_t *bits = packed.data;
    uint8_t *bytes = target.data;
    for (size_t i = 0; i < target.count; i++)
        bytes[i] = bits[(skipped + i) / 8] >> (skipped + i) % 8 & 1;
    return 0;
}

static lua_Integer integer_at(const clengine_array *array, size_t i)
{
    const bool is_signed = array->type[0] != 'u';
    if (array->element_size == 1)
        return is_signed ? ((const int8_t *)array->data)[i] : ((const uint8_t *)array->data)[i];
    return is_signed ? ((const int16_t *)array->data)[i] : ((const uint16_t *)array->data)[i];
}

/* voxels.look_up(target, source, entries, first): the first entry is for the value `first`, and values beyond
 * either end take that end's entry */
int module_look_up(lua_State *L)
{
    const clengine_array target = clengine_check_array(L, 1, CLENGINE_READ_WRITE);
    const clengine_array source = clengine_check_array(L, 2, CLENGINE_READ);
    const clengine_array entries = clengine_check_array(L, 3, CLENGINE_READ);
    const lua_Integer first = luaL_checkinteger(L, 4);
    const size_t size = target.element_size;
    luaL_argcheck(L, source.count == target.count && source.element_size <= 2, 2,
                  "expected an 8-bit or 16-bit array of the target's length");
    luaL_argcheck(L, entries.count > 0 && entries.element_size == size, 3, "expected the target's type");
    luaL_argcheck(L, first >= INT32_MIN && first <= INT32_MAX, 4, "expected a 32-bit integer");
    for (size_t i = 0; i < target.count; i++) {
        const lua_Integer above = integer_at(&source, i) - first;
        const size_t wanted = above > 0 ? (size_t)above : 0;
        const size_t entry = wanted < entries.count ? wanted : entries.count - 1;
        memcpy((char *)target.data + i * size, (const char *)entries.data + entry * size, size);
    }
    return 0;
}

#define PAINT(type) \
    for (size_t i = 0; i < count; i++) { \
        const type old = ((type *)labels)[i]; \
        const bool is_inside = mask[i] >= least; \
        const type hidden = is_inside && old != label ? old : 0; \
        covered = hidden > covered ? hidden : covered; \
        painted += is_inside; \
        ((type *)labels)[i] = is_inside ? (type)label : old; \
    }

/* voxels.paint(labels, mask, least, label) -> painted, covered: sets the label where the mask is at least
 * `least`. Gives the count of such pixels, and the highest other label that they had, or 0. */
int module_paint(lua_State *L)
{
    const clengine_array target = clengine_check_array(L, 1, CLENGINE_READ_WRITE);
    const clengine_array source = check_bytes(L, 2, false);
    const uint8_t least = (uint8_t)luaL_checkinteger(L, 3);
    const uint16_t label = (uint16_t)luaL_checkinteger(L, 4);
    luaL_argcheck(L, source.count == target.count && target.element_size <= 2, 1,
                  "expected an 8-bit or 16-bit array of the mask's length");
    void *labels = target.data;
    const uint8_t *mask = source.data;
    const size_t count = target.count;
    size_t painted = 0;
    uint16_t covered = 0;
    if (target.element_size == 1) {
        PAINT(uint8_t)
    } else {
        PAINT(uint16_t)
    }
    lua_pushinteger(L, (lua_Integer)painted);
    lua_pushinteger(L, covered);
    return 2;
}
