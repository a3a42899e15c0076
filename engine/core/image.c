#include "image.h"

#include "memory.h"

#include <stdio.h>
#include <string.h>

enum { HANDLE_WEIGHT = 4096, MAX_FORMATS = 512 };

const cle_image_format cle_image_formats[] = {
    {"float", CL_FLOAT, "float", false},
    {"half", CL_HALF_FLOAT, "half", false},
    {"unorm8", CL_UNORM_INT8, "uchar", false},
    {"snorm8", CL_SNORM_INT8, "char", false},
    {"unorm16", CL_UNORM_INT16, "ushort", false},
    {"snorm16", CL_SNORM_INT16, "short", false},
    {"uchar", CL_UNSIGNED_INT8, "uchar", true},
    {"char", CL_SIGNED_INT8, "char", true},
    {"ushort", CL_UNSIGNED_INT16, "ushort", true},
    {"short", CL_SIGNED_INT16, "short", true},
    {"uint", CL_UNSIGNED_INT32, "uint", true},
    {"int", CL_SIGNED_INT32, "int", true},
    {NULL, 0, NULL, false},
};

const cle_type *cle_image_pixel(const cle_image_format *format, int channels)
{
    char name[32];
    snprintf(name, sizeof name, "%s%d", format->scalar, channels);
    return cle_type_find(channels == 1 ? format->scalar : name);
}

const cle_type *cle_image_colour(const cle_image_format *format)
{
    if (!format->is_integer)
        return cle_type_find("float4");
    return cle_type_find(cle_type_find(format->scalar)->family == CLE_SIGNED ? "int4" : "uint4");
}

static void release_image(cle_object *object)
{
    cle_engine_dispose(object->engine, cle_drop_memory, ((cle_image *)object)->handle);
}

bool cle_check_has_images(const cle_context *context, cle_error *error)
{
    return cle_usable(&context->object, "context", error) &&
           (context->device.has_images || cle_fail(error, "the device has no images; use a buffer"));
}

static bool check_extent(const cle_image *image, const cle_device *device, cle_error *error)
{
    const size_t *limit = image->dimensions == 2 ? device->max_image2d : device->max_image3d;
    for (int axis = 0; axis < image->dimensions; axis++)
        if (image->size[axis] < 1 || image->size[axis] > limit[axis])
            return cle_fail(
                error,
                "size %zu in dimension %d is outside the device's range of 1 to %zu (CL_INVALID_IMAGE_SIZE)",
                image->size[axis], axis + 1, limit[axis]);
    return true;
}

static bool check_format(const cle_image *image, cl_mem_object_type shape, const cl_image_format *format,
                         cle_error *error)
{
    cl_image_format offered[MAX_FORMATS];
    cl_uint count = 0;
    if (!cle_check(error,
                   clGetSupportedImageFormats(image->context->handle, cle_memory_flags(image->kernel_access),
                                              shape, MAX_FORMATS, offered, &count),
                   "clGetSupportedImageFormats"))
        return false;
    for (cl_uint i = 0; i < count && i < MAX_FORMATS; i++)
        if (memcmp(&offered[i], format, sizeof *format) == 0)
            return true;
    return cle_fail(
        error,
        "the device has no %s images of %d channels; every device has 4 channels of float or unorm8 "
        "(CL_IMAGE_FORMAT_NOT_SUPPORTED)",
        image->format->name, image->channels);
}

static bool check_pixels(const cle_image *image, size_t pixels, const cle_type *type, size_t count,
                         cle_error *error)
{
    if (!cle_check_same_scalar(type, image->pixel, error))
        return false;
    return count * type->size == pixels * image->pixel->size ||
           cle_fail(error, "expected %zu pixels of %s, got %zu elements of %s", pixels, image->pixel->name,
                    count, type->name);
}

static bool create(cle_image *image, void *contents, cle_error *error)
{
    static const cl_channel_order orders[] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};
    const cl_image_format format = {orders[image->channels], image->format->code};
    const cl_image_desc shape = {.image_type =
                                     image->dimensions == 2 ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D,
                                 .image_width = image->size[0],
                                 .image_height = image->size[1],
                                 .image_depth = image->size[2]};
    if (!check_format(image, shape.image_type, &format, error))
        return false;
    cl_int status = CL_SUCCESS;
    image->handle =
        clCreateImage(image->context->handle,
                      cle_memory_flags(image->kernel_access) | (contents ? CL_MEM_COPY_HOST_PTR : 0), &format,
                      &shape, contents, &status);
    if (!cle_check(error, status, "clCreateImage"))
        return false;
    if (contents)
        return true;
    static const size_t origin[3];
    static const cl_uint4 zero;
    cl_event filled = NULL;
    status = clEnqueueFillImage(image->context->queue.handle, image->handle, &zero, origin, image->size, 0,
                                NULL, &filled);
    if (!cle_check(error, status, "clEnqueueFillImage"))
        return false;
    cle_context_precede(image->context, filled);
    return cle_queue_make_room(&image->context->queue, error);
}

bool cle_image_open(cle_image *image, cle_context *context, cle_array *contents, cle_error *error)
{
    if (!cle_check_has_images(context, error) || !check_extent(image, &context->device, error))
        return false;
    image->context = context;
    image->pixel = cle_image_pixel(image->format, image->channels);
    image->handle = NULL;
    const size_t pixels = image->size[0] * image->size[1] * image->size[2];
    const size_t bytes = pixels * image->pixel->size;
    if (!cle_check_allocation(context, bytes, error))
        return false;
    if (contents && !(cle_array_acquire(contents, CLE_READ, error) &&
                      check_pixels(image, pixels, contents->type, contents->count, error)))
        return false;
    cle_open(&image->object, &context->object, release_image, bytes + HANDLE_WEIGHT);
    return create(image, contents ? contents->data : NULL, error) || cle_abandon(&image->object);
}

bool cle_image_measure(const cle_image *image, const cle_box *box, size_t *pixels, cle_error *error)
{
    if (!cle_usable(&image->object, "image", error))
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (box->offset[axis] > image->size[axis] || box->size[axis] > image->size[axis] - box->offset[axis])
            return cle_fail(error,
                            "%zu pixels at offset %zu are out of range: the image has %zu in dimension %d",
                            box->size[axis], box->offset[axis], image->size[axis], axis + 1);
    *pixels = box->size[0] * box->size[1] * box->size[2];
    return true;
}

bool cle_image_exchange_array(cle_image *image, const cle_box *box, cle_access image_access, cle_array *array,
                              cle_command *command, cle_error *error)
{
    const bool reads = image_access == CLE_READ;
    const cle_access array_access = reads ? CLE_WRITE : CLE_READ;
    size_t pixels = 0;
    if (!cle_image_measure(image, box, &pixels, error) || !cle_array_is_usable(array, array_access, error) ||
        !check_pixels(image, pixels, array->type, array->count, error) ||
        !cle_array_begin_transfer(array, array_access, command, image->context, error))
        return false;
    command->bytes = pixels * image->pixel->size;
    cl_int status = CL_SUCCESS;
    if (pixels > 0)
        status = reads ? clEnqueueReadImage(command->queue_handle, image->handle, CL_FALSE, box->offset,
                                            box->size, 0, 0, array->data, CLE_ORDERING(command))
                       : clEnqueueWriteImage(command->queue_handle, image->handle, CL_FALSE, box->offset,
                                             box->size, 0, 0, array->data, CLE_ORDERING(command));
    return cle_array_end_transfer(array, command, status,
                                  reads ? "clEnqueueReadImage" : "clEnqueueWriteImage", error);
}

bool cle_image_exchange_buffer(cle_image *image, const cle_box *box, cle_access image_access,
                               cle_buffer *buffer, cle_command *command, cle_error *error)
{
    const bool reads = image_access == CLE_READ;
    size_t pixels = 0;
    if (!cle_image_measure(image, box, &pixels, error) || !cle_buffer_is_free(buffer, error) ||
        !check_pixels(image, pixels, buffer->type, buffer->count, error))
        return false;
    if (buffer->context != image->context)
        return cle_fail(error, "the buffer belongs to another context");
    if (!cle_command_begin(command, image->context, error))
        return false;
    /* PoCL 3.1 crashes on a sub-buffer here. */
    cl_mem memory = buffer->root->handle;
    command->bytes = pixels * image->pixel->size;
    cl_int status = CL_SUCCESS;
    if (pixels > 0)
        status =
            reads ? clEnqueueCopyImageToBuffer(command->queue_handle, image->handle, memory, box->offset,
                                               box->size, buffer->offset, CLE_ORDERING(command))
                  : clEnqueueCopyBufferToImage(command->queue_handle, memory, image->handle, buffer->offset,
                                               box->offset, box->size, CLE_ORDERING(command));
    return cle_command_end(command, status,
                           reads ? "clEnqueueCopyImageToBuffer" : "clEnqueueCopyBufferToImage", error);
}

bool cle_image_fill(cle_image *image, const cle_box *box, const void *colour, cle_command *command,
                    cle_error *error)
{
    size_t pixels = 0;
    if (!cle_image_measure(image, box, &pixels, error) || !cle_command_begin(command, image->context, error))
        return false;
    cl_uint4 aligned; /* drivers load the colour as a vector */
    memcpy(&aligned, colour, sizeof aligned);
    command->bytes = pixels * image->pixel->size;
    cl_int status = CL_SUCCESS;
    if (pixels > 0)
        status = clEnqueueFillImage(command->queue_handle, image->handle, &aligned, box->offset, box->size,
                                    CLE_ORDERING(command));
    return cle_command_end(command, status, "clEnqueueFillImage", error);
}

bool cle_image_copy(cle_image *target, const size_t offset[3], cle_image *source, const cle_box *from,
                    cle_command *command, cle_error *error)
{
    cle_box to = *from;
    memcpy(to.offset, offset, sizeof to.offset);
    size_t pixels = 0;
    if (!cle_image_measure(source, from, &pixels, error) || !cle_image_measure(target, &to, &pixels, error))
        return false;
    if (source->context != target->context)
        return cle_fail(error, "the source belongs to another context; use target:write(source:read())");
    if (source->format != target->format || source->channels != target->channels)
        return cle_fail(error,
                        "the source has %d channels of %s and the target %d of %s (CL_IMAGE_FORMAT_MISMATCH)",
                        source->channels, source->format->name, target->channels, target->format->name);
    bool overlaps = source == target;
    for (int axis = 0; axis < 3; axis++)
        overlaps &= from->offset[axis] < offset[axis] + to.size[axis] &&
                    offset[axis] < from->offset[axis] + to.size[axis];
    if (overlaps)
        return cle_fail(
            error, "the source and the target overlap; copy through another image (CL_MEM_COPY_OVERLAP)");
    if (!cle_command_begin(command, target->context, error))
        return false;
    command->bytes = pixels * target->pixel->size;
    cl_int status = CL_SUCCESS;
    if (pixels > 0)
        status = clEnqueueCopyImage(command->queue_handle, source->handle, target->handle, from->offset,
                                    offset, to.size, CLE_ORDERING(command));
    return cle_command_end(command, status, "clEnqueueCopyImage", error);
}
