#include "array.h"

#include "driver.h"
#include "memory.h"
#include "wait.h"

#include <stdlib.h>
#include <string.h>

static void CL_CALLBACK free_after_transfer(cl_event event, cl_int status, void *memory)
{
    (void)event;
    (void)status;
    cle_memory_free(memory);
}

static void release_owned(cle_object *object)
{
    cle_array *array = (cle_array *)object;
    if (cle_array_bequeath(array))
        return;
    if (cle_settle(object->engine, array->transfer))
        cle_memory_free(array->data);
    else
        clSetEventCallback(array->transfer, CL_COMPLETE, free_after_transfer, array->data);
    cle_forget_event(&array->transfer);
}

static void release_borrowed(cle_object *object)
{
    cle_array *array = (cle_array *)object;
    if (array->transfer && !cle_driver_lost())
        clWaitForEvents(1, &array->transfer);
    cle_forget_event(&array->transfer);
}

static void release_slice(cle_object *object)
{
    (void)object;
}

void cle_array_attach(cle_array *array, cle_object *owner, cle_release *release, size_t weight)
{
    cle_open(&array->object, owner, release, weight);
    array->root = array;
}

static bool engine_is_open(const cle_engine *engine, cle_error *error)
{
    return cle_is_open(&engine->object) || cle_fail(error, "the engine is closed");
}

bool cle_array_open(cle_array *array, cle_engine *engine, const cle_type *type, size_t count,
                    size_t alignment, cle_error *error)
{
    size_t bytes = 0;
    if (!engine_is_open(engine, error) || !cle_size_of(type, count, &bytes, error))
        return false;
    array->data = cle_memory_new(bytes, alignment, error);
    if (!array->data)
        return false;
    array->type = type;
    array->count = count;
    cle_array_attach(array, &engine->object, release_owned, bytes + alignment);
    return true;
}

bool cle_array_borrow(cle_array *array, cle_engine *engine, const cle_type *type, void *data, size_t count,
                      cle_error *error)
{
    size_t bytes = 0;
    if (!engine_is_open(engine, error) || !cle_size_of(type, count, &bytes, error))
        return false;
    if (!data && count > 0)
        return cle_fail(error, "the memory for %zu elements is NULL", count);
    array->type = type;
    array->count = count;
    array->data = data ? data : (void *)array;
    array->closed_as = "closed: the host program took its memory back";
    cle_array_attach(array, &engine->object, release_borrowed, 0);
    return true;
}

bool cle_array_is_usable(const cle_array *array, cle_access access, cle_error *error)
{
    if (!cle_is_open(&array->object))
        return cle_fail(error, "the array is %s", array->closed_as ? array->closed_as : "closed");
    if ((access & CLE_WRITE) && array->read_only)
        return cle_fail(error, "the array is read-only%s",
                        array->root->object.release == release_borrowed
                            ? ""
                            : "; map the buffer with \"write\" to change it");
    return true;
}

bool cle_array_slice(cle_array *slice, cle_array *source, size_t first, size_t count, const cle_type *type,
                     cle_error *error)
{
    if (!cle_array_is_usable(source, CLE_READ, error) ||
        !cle_check_part(first, count, source->count, "array", error) ||
        !cle_reinterpret(source->type, count, type, &slice->count, error))
        return false;
    slice->type = type;
    slice->data = source->data + first * source->type->size;
    slice->read_only = source->read_only;
    slice->closed_as = source->closed_as;
    slice->root = source->root;
    cle_open(&slice->object, &source->root->object, release_slice, 0);
    return true;
}

bool cle_array_acquire(cle_array *array, cle_access access, cle_error *error)
{
    if (!cle_array_is_usable(array, access, error))
        return false;
    cle_array *root = array->root;
    if (!root->transfer)
        return true;
    if (cle_wait(root->object.engine, root->transfer, CLE_FOREVER, error)) {
        cle_forget_event(&root->transfer);
        return true;
    }
    /* A failed transfer is over, and is reported once. */
    if (error->kind == CLE_FAILED && !cle_driver_lost() && cle_settle(root->object.engine, root->transfer))
        cle_forget_event(&root->transfer);
    return false;
}

bool cle_array_begin_transfer(cle_array *array, cle_access access, cle_command *command, cle_context *context,
                              cle_error *error)
{
    if (!cle_array_is_usable(array, access, error) || !cle_command_begin(command, context, error))
        return false;
    /* One event is enough to remember: on the same queue, the newer transfer ends last. */
    return array->root->transfer_queue == command->queue_handle || cle_array_acquire(array, access, error);
}

bool cle_array_end_transfer(cle_array *array, cle_command *command, cl_int status, const char *call,
                            cle_error *error)
{
    if (!cle_command_end(command, status, call, error))
        return false;
    cle_array *root = array->root;
    cle_forget_event(&root->transfer);
    root->transfer = command->result;
    root->transfer_queue = command->queue_handle;
    clRetainEvent(root->transfer);
    return cle_context_flush(command->queue->context, error);
}

cle_pin *cle_array_pin(cle_array *array)
{
    if (!cle_is_open(&array->object) || array->root->object.release == release_borrowed)
        return NULL;
    cle_array *root = array->root;
    if (!root->pin)
        root->pin = calloc(1, sizeof *root->pin);
    if (root->pin) {
        root->pin->root = root;
        root->pin->holders++;
    }
    return root->pin;
}

cle_pin *cle_array_bequeath(cle_array *root)
{
    cle_pin *pin = root->pin;
    if (pin) {
        *pin = (cle_pin){.holders = pin->holders, .data = root->data, .transfer = root->transfer};
        root->transfer = NULL;
        root->pin = NULL;
    }
    return pin;
}

static void give_back(cle_pin *pin)
{
    if (pin->buffer) {
        clEnqueueUnmapMemObject(pin->queue, pin->buffer, pin->data, pin->transfer != NULL,
                                pin->transfer ? &pin->transfer : NULL, NULL);
        clReleaseMemObject(pin->buffer);
        clReleaseCommandQueue(pin->queue);
    } else if (pin->transfer) {
        clSetEventCallback(pin->transfer, CL_COMPLETE, free_after_transfer, pin->data);
    } else {
        cle_memory_free(pin->data);
    }
    cle_forget_event(&pin->transfer);
}

void cle_unpin(cle_pin *pin)
{
    if (!pin || --pin->holders > 0)
        return;
    if (pin->root)
        pin->root->pin = NULL;
    else if (pin->data && !cle_driver_lost())
        give_back(pin);
    free(pin);
}

bool cle_array_fill(cle_array *array, const void *element, cle_error *error)
{
    if (!cle_array_acquire(array, CLE_WRITE, error))
        return false;
    const size_t bytes = cle_array_bytes(array);
    if (bytes > 0)
        memcpy(array->data, element, array->type->size);
    for (size_t done = array->type->size; done < bytes; done *= 2)
        memcpy(array->data + done, array->data, done < bytes - done ? done : bytes - done);
    return true;
}

static bool convert_scalar(const cle_type *to_type, void *to, const cle_type *from_type, const void *from)
{
    if (from_type->family == CLE_FLOATING || to_type->family == CLE_FLOATING)
        return cle_store_real(to_type, to, cle_load_real(from_type, from));
    const int64_t value = cle_load_integer(from_type, from);
    /* The top bit means different things to long and ulong, so it cannot cross between families. */
    return (value >= 0 || from_type->family == to_type->family) && cle_store_integer(to_type, to, value);
}

static bool convert(cle_array *target, size_t first, const cle_array *source, cle_error *error)
{
    const cle_type *to = target->type;
    const cle_type *from = source->type;
    if (to->family == CLE_STRUCT || from->family == CLE_STRUCT || to->lanes != from->lanes)
        return cle_fail(error, "cannot convert %s to %s; view(\"%s\") reinterprets the bytes", from->name,
                        to->name, to->name);
    for (size_t i = 0; i < source->count; i++)
        for (size_t lane = 0; lane < (size_t)to->lanes; lane++) {
            const unsigned char *value = source->data + i * from->size + lane * from->scalar->size;
            if (!convert_scalar(to->scalar, target->data + (first + i) * to->size + lane * to->scalar->size,
                                from->scalar, value))
                return cle_fail(error, "element %zu is %.17g, which %s cannot hold", i + 1,
                                cle_load_real(from->scalar, value), to->scalar->name);
        }
    return true;
}

bool cle_array_copy(cle_array *target, size_t first, cle_array *source, cle_error *error)
{
    if (!cle_array_acquire(target, CLE_WRITE, error) || !cle_array_acquire(source, CLE_READ, error) ||
        !cle_check_part(first, source->count, target->count, "array", error))
        return false;
    if (target->type != source->type)
        return convert(target, first, source, error);
    memmove(target->data + first * target->type->size, source->data, cle_array_bytes(source));
    return true;
}
