/* Images. Offsets count pixels from 0, as kernels do. */
#include "bind.h"

#include <string.h>

static cle_image *self(lua_State *L)
{
    return bind_open_self(L, &bind_image_class);
}

static const cle_image_format *check_format(lua_State *L, int options)
{
    const int index = bind_option(L, options, "format");
    bind_guess guess = {.wrong = index ? bind_check_text(L, index, "format") : "float"};
    for (const cle_image_format *format = cle_image_formats; format->name; format++) {
        if (strcmp(format->name, guess.wrong) == 0)
            return format;
        bind_offer(&guess, format->name);
    }
    bind_raise_unknown(L, &guess, "format");
}

/* context:image { size, format, channels, access, data } -> image */
int bind_new_image(lua_State *L)
{
    cle_context *context = bind_open_self(L, &bind_context_class);
    const double start = bind_start_call(context);
    bind_check_options(L, 2, (const char *const[]){"size", "format", "channels", "access", "data", NULL});
    cle_image wanted = {
        .size = {1, 1, 1}, .format = check_format(L, 2), .kernel_access = bind_option_access(L, 2)};
    wanted.dimensions = (int)bind_option_extent(L, 2, "size", wanted.size);
    if (wanted.dimensions < 2)
        bind_fail(L, "size: expected { width, height } or { width, height, depth }");
    const size_t channels = bind_option_size(L, 2, "channels", 4);
    if (channels != 1 && channels != 2 && channels != 4)
        bind_fail(L, "channels: expected 1, 2 or 4, got %zu", channels);
    wanted.channels = (int)channels;
    const cle_type *pixel = cle_image_pixel(wanted.format, wanted.channels);
    const int data = bind_option(L, 2, "data");
    cle_array *contents = data ? bind_check_data(L, data, pixel) : NULL;

    const size_t bytes = wanted.size[0] * wanted.size[1] * wanted.size[2] * pixel->size;
    bind_make_room(L, bytes);
    cle_image *image = bind_new_beside(L, &bind_image_class, 1);
    *image = wanted;
    cle_error error;
    if (!BIND_WITH_RETRY(L, &error, cle_image_open(image, context, contents, &error)))
        bind_raise(L, &error);
    bind_discard_data(L, data, contents);
    bind_report_call(L, "create image", start, &bytes);
    return 1;
}

static void read_corner(lua_State *L, int options, const char *name, const cle_image *image, size_t extent[3])
{
    const cl_uint given = bind_option_extent(L, options, name, extent);
    if (given && given != (cl_uint)image->dimensions)
        bind_fail(L, "'%s' has %u dimensions and the image has %d", name, given, image->dimensions);
}

/* With no size, the box runs to the image's far corner. */
static cle_box check_box(lua_State *L, int options, const char *offset_name, const cle_image *image)
{
    cle_box box = {0};
    read_corner(L, options, offset_name, image, box.offset);
    for (int axis = 0; axis < 3; axis++)
        box.size[axis] = box.offset[axis] < image->size[axis] ? image->size[axis] - box.offset[axis] : 0;
    read_corner(L, options, "size", image, box.size);
    return box;
}

/* `other` is the index of a buffer, or of what holds `array`. */
static void exchange(lua_State *L, const cle_box *box, cle_access access, int other, cle_array *array,
                     bind_command *command)
{
    if (access == CLE_READ)
        bind_call_watchers(L, other, command);
    cle_image *image = lua_touserdata(L, 1);
    cle_error error;
    if (!(array ? cle_image_exchange_array(image, box, access, array, &command->core, &error)
                : cle_image_exchange_buffer(image, box, access, lua_touserdata(L, other), &command->core,
                                            &error)))
        bind_raise(L, &error);
}

/* image:read([{ offset, size, into, wait, queue, after }]) -> array or buffer[, event] */
static int read_image(lua_State *L)
{
    const cle_image *image = self(L);
    bind_check_options(L, 2, (const char *const[]){"offset", "size", "into", BIND_COMMAND_OPTIONS, NULL});
    const cle_box box = check_box(L, 2, "offset", image);
    size_t pixels = 0;
    cle_error error;
    if (!cle_image_measure(image, &box, &pixels, &error))
        bind_raise(L, &error);
    if (!bind_option(L, 2, "into"))
        bind_push_array(L, image->pixel, pixels, 0);
    const int result = lua_gettop(L);
    cle_array *array =
        bind_test(L, result, &bind_buffer_class) ? NULL : bind_check(L, result, &bind_array_class, "into");
    bind_command command;
    bind_prepare(L, &command, 1, 2, true);
    exchange(L, &box, CLE_READ, result, array, &command);
    return bind_return_array(L, &command, result);
}

/* image:write(data or buffer[, { offset, size, wait, queue, after }]) -> event */
static int write_image(lua_State *L)
{
    const cle_image *image = self(L);
    bind_check_options(L, 3, (const char *const[]){"offset", "size", BIND_COMMAND_OPTIONS, NULL});
    const cle_box box = check_box(L, 3, "offset", image);
    cle_array *array = bind_test(L, 2, &bind_buffer_class) ? NULL : bind_check_data(L, 2, image->pixel);
    bind_command command;
    bind_prepare(L, &command, 1, 3, true);
    exchange(L, &box, CLE_WRITE, 2, array, &command);
    bind_return_event(L, &command);
    bind_discard_data(L, 2, command.waits ? array : NULL);
    return 1;
}

/* image:fill(colour[, { offset, size, wait, queue, after }]) -> event */
static int fill(lua_State *L)
{
    cle_image *image = self(L);
    bind_check_options(L, 3, (const char *const[]){"offset", "size", BIND_COMMAND_OPTIONS, NULL});
    const cle_box box = check_box(L, 3, "offset", image);
    bind_scratch scratch;
    const void *colour = bind_check_fill(L, 2, cle_image_colour(image->format), &scratch);
    bind_command command;
    bind_prepare(L, &command, 1, 3, false);
    cle_error error;
    if (!cle_image_fill(image, &box, colour, &command.core, &error))
        bind_raise(L, &error);
    return bind_return_event(L, &command);
}

/* image:copy(source[, { offset, from, size, wait, queue, after }]) -> event */
static int copy(lua_State *L)
{
    cle_image *target = self(L);
    bind_check_options(L, 3, (const char *const[]){"offset", "from", "size", BIND_COMMAND_OPTIONS, NULL});
    cle_image *source = bind_check(L, 2, &bind_image_class, "source");
    const cle_box from = check_box(L, 3, "from", source);
    size_t offset[3] = {0};
    read_corner(L, 3, "offset", target, offset);
    bind_command command;
    bind_prepare(L, &command, 1, 3, false);
    cle_error error;
    if (!cle_image_copy(target, offset, source, &from, &command.core, &error))
        bind_raise(L, &error);
    return bind_return_event(L, &command);
}

static int get_size(lua_State *L)
{
    const cle_image *image = self(L);
    bind_push_extent(L, image->size, (size_t)image->dimensions);
    return 1;
}

static int get_format(lua_State *L)
{
    lua_pushstring(L, self(L)->format->name);
    return 1;
}

static int get_channels(lua_State *L)
{
    lua_pushinteger(L, self(L)->channels);
    return 1;
}

static int get_type(lua_State *L)
{
    bind_push_type(L, self(L)->pixel);
    return 1;
}

static int describe(lua_State *L)
{
    const cle_image *image = self(L);
    const char *depth = image->dimensions == 3 ? lua_pushfstring(L, "x%I", (lua_Integer)image->size[2]) : "";
    lua_pushfstring(L, "image of %Ix%I%s, %d-channel %s", (lua_Integer)image->size[0],
                    (lua_Integer)image->size[1], depth, image->channels, image->format->name);
    return 1;
}

const bind_class bind_image_class = {
    .name = "image",
    .size = sizeof(cle_image),
    .describe = describe,
    .methods =
        (const luaL_Reg[]){
            {"read", read_image}, {"write", write_image}, {"fill", fill}, {"copy", copy}, {NULL, NULL}},
    .properties = (const luaL_Reg[]){{"size", get_size},
                                     {"format", get_format},
                                     {"channels", get_channels},
                                     {"type", get_type},
                                     {"context", bind_get_context},
                                     {NULL, NULL}},
};
