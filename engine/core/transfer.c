#include "transfer.h"

#include "memory.h"

/* Checks that `count` elements of `type` fit at `first`, and gives their byte offset. */
static bool locate(const cle_buffer *buffer, size_t first, const cle_type *type, size_t count, size_t *offset,
                   cle_error *error)
{
    size_t own_count = 0;
    if (!cle_buffer_is_free(buffer, error) || !cle_check_same_scalar(type, buffer->type, error) ||
        !cle_reinterpret(type, count, buffer->type, &own_count, error) ||
        !cle_check_part(first, own_count, buffer->count, "buffer", error))
        return false;
    *offset = first * buffer->type->size;
    return true;
}

static bool exchange(cle_buffer *buffer, size_t first, cle_array *array, cle_access array_access,
                     cle_command *command, cle_error *error)
{
    size_t offset = 0;
    if (!cle_array_is_usable(array, array_access, error) ||
        !locate(buffer, first, array->type, array->count, &offset, error) ||
        !cle_array_begin_transfer(array, array_access, command, buffer->context, error))
        return false;
    const size_t bytes = command->bytes = cle_array_bytes(array);
    const bool reads = array_access == CLE_WRITE;
    cl_mem handle = buffer->handle;
    cl_int status = CL_SUCCESS;
    if (bytes > 0)
        status = reads ? clEnqueueReadBuffer(command->queue_handle, handle, CL_FALSE, offset, bytes,
                                             array->data, CLE_ORDERING(command))
                       : clEnqueueWriteBuffer(command->queue_handle, handle, CL_FALSE, offset, bytes,
                                              array->data, CLE_ORDERING(command));
    return cle_array_end_transfer(array, command, status,
                                  reads ? "clEnqueueReadBuffer" : "clEnqueueWriteBuffer", error);
}

bool cle_buffer_read(cle_buffer *buffer, size_t first, cle_array *target, cle_command *command,
                     cle_error *error)
{
    return exchange(buffer, first, target, CLE_WRITE, command, error);
}

bool cle_buffer_write(cle_buffer *buffer, size_t first, cle_array *source, cle_command *command,
                      cle_error *error)
{
    return exchange(buffer, first, source, CLE_READ, command, error);
}

/* A driver fills only with patterns of 1, 2, 4 ... 128 bytes. Any other is placed once and doubled. */
static cl_int fill_by_doubling(const cle_buffer *buffer, size_t offset, size_t bytes, const void *element,
                               cle_command *command)
{
    const size_t size = buffer->type->size;
    cl_mem handle = buffer->handle;
    cl_int status = CL_SUCCESS;
    cl_mem seed =
        clCreateBuffer(buffer->context->handle, CL_MEM_COPY_HOST_PTR, size, (void *)element, &status);
    if (status != CL_SUCCESS)
        return status;
    status = clEnqueueCopyBuffer(command->queue_handle, seed, handle, 0, offset, size, CLE_ORDERING(command));
    clReleaseMemObject(seed);
    for (size_t done = size; done < bytes && status == CL_SUCCESS; done *= 2) {
        cle_command_continue(command);
        status = clEnqueueCopyBuffer(command->queue_handle, handle, handle, offset, offset + done,
                                     done < bytes - done ? done : bytes - done, 0, NULL, &command->result);
    }
    return status;
}

bool cle_buffer_fill(cle_buffer *buffer, size_t first, size_t count, const void *element,
                     cle_command *command, cle_error *error)
{
    if (!cle_buffer_is_free(buffer, error) || !cle_check_part(first, count, buffer->count, "buffer", error) ||
        !cle_command_begin(command, buffer->context, error))
        return false;
    const size_t size = buffer->type->size;
    const size_t offset = first * size;
    command->bytes = count * size;
    if (count == 0)
        return cle_command_end(command, CL_SUCCESS, NULL, error);
    if (size > CLE_MAX_BUILTIN_SIZE || (size & (size - 1)) != 0 || offset % size != 0)
        return cle_command_end(command, fill_by_doubling(buffer, offset, count * size, element, command),
                               "clEnqueueCopyBuffer", error);
    const cl_int status = clEnqueueFillBuffer(command->queue_handle, buffer->handle, element, size, offset,
                                              count * size, CLE_ORDERING(command));
    return cle_command_end(command, status, "clEnqueueFillBuffer", error);
}

bool cle_buffer_copy(cle_buffer *target, size_t first, cle_buffer *source, size_t from, size_t count,
                     cle_command *command, cle_error *error)
{
    size_t to_offset = 0;
    if (!cle_buffer_is_free(source, error) || !cle_check_part(from, count, source->count, "source", error) ||
        !locate(target, first, source->type, count, &to_offset, error))
        return false;
    if (source->context != target->context)
        return cle_fail(error, "the source belongs to another context; use target:write(source:read())");
    size_t from_offset = from * source->type->size;
    const bool is_within = source->root->handle == target->root->handle;
    from_offset += is_within ? source->offset : 0;
    to_offset += is_within ? target->offset : 0;
    const size_t bytes = command->bytes = count * source->type->size;
    if (is_within && from_offset < to_offset + bytes && to_offset < from_offset + bytes)
        return cle_fail(
            error, "the source and the target overlap; copy through another buffer (CL_MEM_COPY_OVERLAP)");
    if (!cle_command_begin(command, target->context, error))
        return false;
    cl_int status = CL_SUCCESS;
    if (bytes > 0)
        status = clEnqueueCopyBuffer(command->queue_handle, (is_within ? source->root : source)->handle,
                                     (is_within ? target->root : target)->handle, from_offset, to_offset,
                                     bytes, CLE_ORDERING(command));
    return cle_command_end(command, status, "clEnqueueCopyBuffer", error);
}
