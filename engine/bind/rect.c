/* Rectangular copies between buffers and arrays. */
#include "core/rect.h"
#include "bind.h"

#include <string.h>

/* With no shape, a grid is exactly the box. Returns the index of its buffer or array. */
static int read_grid(lua_State *L, const char *const names[3], const size_t size[3], cle_grid *grid)
{
    if (!bind_option(L, 1, names[0]))
        lua_pushnil(L);
    const int index = lua_gettop(L);
    *grid = (cle_grid){.buffer = bind_test(L, index, &bind_buffer_class),
                       .array = bind_test(L, index, &bind_array_class),
                       .shape = {1, 1, 1}};
    if (!grid->buffer && !grid->array)
        bind_fail_type(L, index, names[0], "a buffer or an array");
    if (!bind_option_extent(L, 1, names[1], grid->shape))
        memcpy(grid->shape, size, sizeof grid->shape);
    bind_option_extent(L, 1, names[2], grid->offset);
    return index;
}

/* cl.copy_rect { target, source, size, target_shape, target_offset, source_shape, source_offset, wait, queue,
 * after } -> event */
int bind_copy_rect(lua_State *L)
{
    static const char *const names[] = {"target", "target_shape",       "target_offset",
                                        "source", "source_shape",       "source_offset",
                                        "size",   BIND_COMMAND_OPTIONS, NULL};
    bind_check_options(L, 1, names);
    size_t size[3] = {1, 1, 1};
    if (!bind_option_extent(L, 1, "size", size))
        bind_fail(L, "'size' is missing; write size = { width, height }");
    cle_grid target;
    cle_grid source;
    const int target_index = read_grid(L, names, size, &target);
    const int source_index = read_grid(L, names + 3, size, &source);
    if (target.array && source.array)
        bind_fail(L, "the target or the source must be a buffer");
    bind_command command;
    bind_prepare(L, &command, target.buffer ? target_index : source_index, 1, target.array || source.array);
    bind_call_watchers(L, target_index, &command);
    cle_error error;
    if (!cle_copy_rect(&target, &source, size, &command.core, &error))
        bind_raise(L, &error);
    return bind_return_event(L, &command);
}
