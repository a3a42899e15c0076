/* Decodes a header from its bytes. libnifti2's own loaders stay unused: they try other file names, print to
 * standard error and turn NaN into 0. */
#include <clengine.h>
#include <nifti2_io.h>
#include <string.h>

enum { AXES = 8 };

/* What the two versions have in common, under the same names and in different types. */
typedef struct {
    int64_t dim[AXES];
    double pixdim[AXES], srow[3][4], offset, slope, intercept;
    nifti_dmat44 qform;
    int version, datatype, units, intent, qform_code, sform_code;
    bool is_single_file;
} fields;

#define TAKE_FIELDS(to, from) \
    do { \
        for (int axis = 0; axis < AXES; axis++) { \
            (to)->dim[axis] = (from).dim[axis]; \
            (to)->pixdim[axis] = (from).pixdim[axis]; \
        } \
        for (int column = 0; column < 4; column++) { \
            (to)->srow[0][column] = (from).srow_x[column]; \
            (to)->srow[1][column] = (from).srow_y[column]; \
            (to)->srow[2][column] = (from).srow_z[column]; \
        } \
        (to)->qform = \
            nifti_quatern_to_dmat44((from).quatern_b, (from).quatern_c, (from).quatern_d, (from).qoffset_x, \
                                    (from).qoffset_y, (from).qoffset_z, 1, 1, 1, (from).pixdim[0]); \
        (to)->offset = (double)(from).vox_offset; \
        (to)->slope = (from).scl_slope; \
        (to)->intercept = (from).scl_inter; \
        (to)->version = NIFTI_VERSION(from); \
        (to)->is_single_file = (to)->version && NIFTI_ONEFILE(from); \
        (to)->datatype = (from).datatype; \
        (to)->units = XYZT_TO_SPACE((from).xyzt_units); \
        (to)->intent = (from).intent_code; \
        (to)->qform_code = (from).qform_code; \
        (to)->sform_code = (from).sform_code; \
    } while (0)

static void decode_first_version(const char *bytes, bool is_swapped, fields *result)
{
    nifti_1_header header;
    memcpy(&header, bytes, sizeof header);
    if (is_swapped)
        nifti_swap_as_nifti1(&header);
    TAKE_FIELDS(result, header);
}

static void decode_second_version(const char *bytes, bool is_swapped, fields *result)
{
    nifti_2_header header;
    memcpy(&header, bytes, sizeof header);
    if (is_swapped)
        nifti_swap_as_nifti2(&header);
    TAKE_FIELDS(result, header);
}

static void set_integer(lua_State *L, const char *key, lua_Integer value)
{
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}

static void set_number(lua_State *L, const char *key, double value)
{
    lua_pushnumber(L, value);
    lua_setfield(L, -2, key);
}

static void set_boolean(lua_State *L, const char *key, bool value)
{
    lua_pushboolean(L, value);
    lua_setfield(L, -2, key);
}

static void push_numbers(lua_State *L, const double *numbers, int count)
{
    lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        lua_pushnumber(L, numbers[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

static void set_matrix(lua_State *L, const char *key, double rows[][4])
{
    lua_createtable(L, 3, 0);
    for (int row = 0; row < 3; row++) {
        push_numbers(L, rows[row], 4);
        lua_rawseti(L, -2, row + 1);
    }
    lua_setfield(L, -2, key);
}

static void push_fields(lua_State *L, fields *header)
{
    lua_newtable(L);
    set_integer(L, "rank", header->dim[0]);
    lua_createtable(L, AXES - 1, 0);
    for (int axis = 1; axis < AXES; axis++) {
        lua_pushinteger(L, header->dim[axis]);
        lua_rawseti(L, -2, axis);
    }
    lua_setfield(L, -2, "dims");
    push_numbers(L, header->pixdim + 1, 3);
    lua_setfield(L, -2, "spacing");
    set_integer(L, "version", header->version);
    set_boolean(L, "is_single_file", header->is_single_file);
    set_integer(L, "datatype", header->datatype);
    set_number(L, "offset", header->offset);
    set_number(L, "slope", header->slope);
    set_number(L, "intercept", header->intercept);
    /* Analyze 7.5 has other things in these places. */
    if (header->version == 0)
        return;
    set_integer(L, "units", header->units);
    set_integer(L, "intent", header->intent);
    if (header->qform_code > 0)
        set_matrix(L, "unit_qform", header->qform.m);
    if (header->sform_code > 0)
        set_matrix(L, "sform", header->srow);
}

static bool is_header_size(int32_t size)
{
    return size == sizeof(nifti_1_header) || size == sizeof(nifti_2_header);
}

/* nifti.header(bytes) -> fields; or nil and the size of a header that is cut short; or nothing */
static int decode_header(lua_State *L)
{
    size_t length = 0;
    const char *bytes = luaL_checklstring(L, 1, &length);
    int32_t size = 0;
    if (length >= sizeof size)
        memcpy(&size, bytes, sizeof size);
    const bool is_swapped = !is_header_size(size);
    if (is_swapped)
        nifti_swap_4bytes(1, &size);
    if (!is_header_size(size))
        return 0;
    if (length < (size_t)size) {
        lua_pushnil(L);
        lua_pushinteger(L, size);
        return 2;
    }
    fields header;
    (size == sizeof(nifti_1_header) ? decode_first_version : decode_second_version)(bytes, is_swapped,
                                                                                    &header);
    push_fields(L, &header);
    set_integer(L, "size", size);
    set_boolean(L, "is_swapped", is_swapped);
    return 1;
}

CLENGINE_API int luaopen_clengine_nifti(lua_State *L)
{
    static const luaL_Reg functions[] = {{"header", decode_header}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
