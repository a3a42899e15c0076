#include "rect.h"

/* A grid as the driver wants it, in bytes. */
typedef struct {
    const cle_type *type;
    size_t origin[3], row, slice;
} placement;

static bool place(const cle_grid *grid, const size_t size[3], const char *noun, cle_access access,
                  placement *placed, cle_error *error)
{
    placed->type = grid->buffer ? grid->buffer->type : grid->array->type;
    if (grid->buffer ? !cle_buffer_is_free(grid->buffer, error)
                     : !cle_array_is_usable(grid->array, access, error))
        return cle_fail_within(error, "%s", noun);
    const size_t *shape = grid->shape;
    const size_t count = grid->buffer ? grid->buffer->count : grid->array->count;
    size_t cells = 0;
    if (__builtin_mul_overflow(shape[0], shape[1], &cells) ||
        __builtin_mul_overflow(cells, shape[2], &cells) || cells > count)
        return cle_fail(error, "the %s's shape %zux%zux%zu needs more than its %zu elements", noun, shape[0],
                        shape[1], shape[2], count);
    for (int axis = 0; axis < 3; axis++) {
        if (grid->offset[axis] > shape[axis] || size[axis] > shape[axis] - grid->offset[axis])
            return cle_fail(error,
                            "%zu elements at offset %zu are out of range: the %s has %zu in dimension %d",
                            size[axis], grid->offset[axis], noun, shape[axis], axis + 1);
        placed->origin[axis] = grid->offset[axis];
    }
    placed->row = shape[0] * placed->type->size;
    placed->slice = shape[1] * placed->row;
    placed->origin[0] = placed->origin[0] * placed->type->size;
    return true;
}

static bool between_buffers(const cle_buffer *target, placement *to, const cle_buffer *source,
                            placement *from, const size_t *region, cle_command *command, cle_error *error)
{
    if (source->context != target->context)
        return cle_fail(error, "the source belongs to another context");
    if (source->root == target->root && (to->row != from->row || to->slice != from->slice))
        return cle_fail(error, "a copy within one buffer needs the same shape on both sides");
    if (source->root == target->root) {
        from->origin[0] += source->offset;
        to->origin[0] += target->offset;
        source = target = target->root;
    }
    if (!cle_command_begin(command, target->context, error))
        return false;
    cl_int status = CL_SUCCESS;
    if (region)
        status = clEnqueueCopyBufferRect(command->queue_handle, source->handle, target->handle, from->origin,
                                         to->origin, region, from->row, from->slice, to->row, to->slice,
                                         CLE_ORDERING(command));
    if (status == CL_MEM_COPY_OVERLAP)
        return cle_fail(
            error, "the source and the target overlap; copy through another buffer (CL_MEM_COPY_OVERLAP)");
    return cle_command_end(command, status, "clEnqueueCopyBufferRect", error);
}

static bool with_host(const cle_buffer *buffer, const placement *device, cle_array *array,
                      const placement *host, cle_access array_access, const size_t *region,
                      cle_command *command, cle_error *error)
{
    if (!cle_array_begin_transfer(array, array_access, command, buffer->context, error))
        return false;
    const bool reads = array_access == CLE_WRITE;
    cl_int status = CL_SUCCESS;
    if (region && reads)
        status = clEnqueueReadBufferRect(command->queue_handle, buffer->handle, CL_FALSE, device->origin,
                                         host->origin, region, device->row, device->slice, host->row,
                                         host->slice, array->data, CLE_ORDERING(command));
    else if (region)
        status = clEnqueueWriteBufferRect(command->queue_handle, buffer->handle, CL_FALSE, device->origin,
                                          host->origin, region, device->row, device->slice, host->row,
                                          host->slice, array->data, CLE_ORDERING(command));
    return cle_array_end_transfer(array, command, status,
                                  reads ? "clEnqueueReadBufferRect" : "clEnqueueWriteBufferRect", error);
}

bool cle_copy_rect(const cle_grid *target, const cle_grid *source, const size_t size[3], cle_command *command,
                   cle_error *error)
{
    placement to = {0};
    placement from = {0};
    if (!place(target, size, "target", CLE_WRITE, &to, error) ||
        !place(source, size, "source", CLE_READ, &from, error))
        return false;
    if (to.type != from.type)
        return cle_fail(error, "the target holds %s and the source %s; view one as the other", to.type->name,
                        from.type->name);
    const size_t bytes[3] = {size[0] * to.type->size, size[1], size[2]};
    const size_t *region = size[0] && size[1] && size[2] ? bytes : NULL;
    command->bytes = bytes[0] * bytes[1] * bytes[2];
    if (target->buffer && source->buffer)
        return between_buffers(target->buffer, &to, source->buffer, &from, region, command, error);
    if (target->buffer)
        return with_host(target->buffer, &to, source->array, &from, CLE_READ, region, command, error);
    return with_host(source->buffer, &from, target->array, &to, CLE_WRITE, region, command, error);
}
