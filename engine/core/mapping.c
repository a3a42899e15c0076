/* A buffer's memory as a host array, and the bar that this puts on the device. */
#include "buffer.h"

#include "driver.h"
#include "memory.h"
#include "wait.h"

bool cle_buffer_is_free(const cle_buffer *buffer, cle_error *error)
{
    if (!cle_usable(&buffer->object, "buffer", error))
        return false;
    for (const cle_mapping *mapping = buffer->root->mappings; mapping; mapping = mapping->next) {
        const cle_buffer *mapped = mapping->buffer;
        if (mapped == buffer)
            return cle_fail(error, "the buffer is mapped; close the mapping or call unmap first");
        if (mapped->offset < buffer->offset + cle_buffer_bytes(buffer) &&
            buffer->offset < mapped->offset + cle_buffer_bytes(mapped))
            return cle_fail(error, "the buffer shares memory with one that is mapped; unmap that one first");
    }
    return true;
}

static void return_to_device(cle_mapping *mapping)
{
    cle_array *array = &mapping->array;
    cle_queue *queue = &mapping->buffer->context->queue;
    if (array->transfer && array->transfer_queue != queue->handle)
        clWaitForEvents(1, &array->transfer);
    cl_event unmapped = NULL;
    if (clEnqueueUnmapMemObject(queue->handle, mapping->buffer->handle, array->data, 0, NULL, &unmapped) !=
        CL_SUCCESS)
        return;
    cle_context_precede(queue->context, unmapped);
}

static void leave_to_pin(const cle_mapping *mapping, cle_pin *pin)
{
    pin->buffer = mapping->buffer->handle;
    pin->queue = mapping->buffer->context->queue.handle;
    clRetainMemObject(pin->buffer);
    clRetainCommandQueue(pin->queue);
}

static void release_mapping(cle_object *object)
{
    cle_mapping *mapping = (cle_mapping *)object;
    const bool has_memory = mapping->is_mapped && !cle_driver_lost();
    cle_pin *pin = cle_array_bequeath(&mapping->array);
    if (has_memory && pin) {
        leave_to_pin(mapping, pin);
    } else if (has_memory) {
        return_to_device(mapping);
    } else if (pin) {
        pin->data = NULL;
        cle_forget_event(&pin->transfer);
    }
    cle_forget_event(&mapping->array.transfer);
    cle_mapping **link = &mapping->buffer->root->mappings;
    while (*link != mapping)
        link = &(*link)->next;
    *link = mapping->next;
}

bool cle_buffer_map(cle_buffer *buffer, size_t first, size_t count, cle_access access, cle_mapping *mapping,
                    cle_command *command, cle_error *error)
{
    static const cl_map_flags flags[] = {[CLE_READ] = CL_MAP_READ,
                                         [CLE_WRITE] = CL_MAP_WRITE_INVALIDATE_REGION,
                                         [CLE_READ_WRITE] = CL_MAP_READ | CL_MAP_WRITE};
    if (!cle_buffer_is_free(buffer, error) || !cle_check_part(first, count, buffer->count, "buffer", error) ||
        !cle_command_begin(command, buffer->context, error))
        return false;
    cle_array *array = &mapping->array;
    cl_int status = CL_SUCCESS;
    command->bytes = count * buffer->type->size;
    array->data = (unsigned char *)mapping;
    if (count > 0)
        array->data =
            clEnqueueMapBuffer(command->queue_handle, buffer->handle, CL_FALSE, flags[access],
                               first * buffer->type->size, command->bytes, CLE_ORDERING(command), &status);
    array->type = buffer->type;
    array->count = count;
    array->read_only = access == CLE_READ;
    array->closed_as = "closed: its buffer is no longer mapped";
    cle_array_attach(array, &buffer->object, release_mapping, 0);
    mapping->is_mapped = count > 0 && status == CL_SUCCESS;
    mapping->buffer = buffer;
    mapping->next = buffer->root->mappings;
    buffer->root->mappings = mapping;
    return cle_array_end_transfer(array, command, status, "clEnqueueMapBuffer", error) ||
           cle_abandon(&array->object);
}

bool cle_buffer_unmap(cle_buffer *buffer, cle_error *error)
{
    if (!cle_usable(&buffer->object, "buffer", error))
        return false;
    for (cle_mapping *mapping = buffer->root->mappings; mapping; mapping = mapping->next)
        if (mapping->buffer == buffer) {
            cle_close(&mapping->array.object);
            break;
        }
    return true;
}
