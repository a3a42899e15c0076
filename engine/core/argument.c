/* Sets a kernel's arguments. Drivers check little more than sizes, and crash on the rest. */
#include "proof.h"

#include <string.h>

bool cle_kernel_refuse(const cle_kernel *kernel, cl_uint index, const char *given, cle_error *error)
{
    static const char *const takes[] = {
        [CLE_UNDESCRIBED] =
            "cl.value(type, value) or a memory object, since the driver does not give parameter types",
        [CLE_VALUE] = "cl.value(type, value), since the driver does not say what a typedef or struct is",
        [CLE_GLOBAL] = "a buffer",
        [CLE_CONSTANT] = "a buffer",
        [CLE_LOCAL] = "cl.local_memory(type, count)",
        [CLE_IMAGE] = "an image",
        [CLE_SAMPLER] = "a sampler",
    };
    const cle_parameter *parameter = &kernel->parameters[index];
    const bool is_builtin_value = parameter->kind == CLE_VALUE && parameter->type;
    cle_fail(error, "expected %s, got %s", is_builtin_value ? parameter->type->name : takes[parameter->kind],
             given);
    return cle_kernel_blame(kernel, index, error);
}

static bool takes(const cle_kernel *kernel, cl_uint index, cle_parameter_kind kind, const char *given,
                  cle_error *error)
{
    const cle_parameter_kind declared = kernel->parameters[index].kind;
    return declared == kind || declared == CLE_UNDESCRIBED ||
           (declared == CLE_CONSTANT && kind == CLE_GLOBAL) || cle_kernel_refuse(kernel, index, given, error);
}

static bool pass(cle_kernel *kernel, cl_uint index, size_t size, const void *value, cle_error *error)
{
    if (!cle_check(error, clSetKernelArg(kernel->handle, index, size, value), "clSetKernelArg"))
        return false;
    cle_parameter *parameter = &kernel->parameters[index];
    parameter->is_set = true;
    parameter->buffer = NULL;
    parameter->image = NULL;
    parameter->sampler = NULL;
    parameter->local_bytes = 0;
    parameter->has_bits = false;
    return true;
}

static bool check_value(cle_kernel *kernel, cle_parameter *parameter, const cle_type *type, cle_error *error)
{
    const size_t limit = kernel->context->device.max_parameter_bytes;
    if (type->size > limit)
        return cle_fail(error,
                        "%s takes %zu bytes, and the device passes at most %zu by value; pass it in a buffer",
                        type->name, type->size, limit);
    const bool is_known = parameter->kind != CLE_VALUE || parameter->type || parameter->proven == type;
    if (!is_known && !cle_prove_fit(kernel, parameter->type_name, type, error))
        return false;
    parameter->proven = type;
    return true;
}

bool cle_kernel_set_value(cle_kernel *kernel, cl_uint index, const cle_type *type, const void *value,
                          cle_error *error)
{
    cle_parameter *parameter = &kernel->parameters[index];
    if (!takes(kernel, index, CLE_VALUE, type->name, error))
        return false;
    if (parameter->type && parameter->type != type)
        return cle_kernel_refuse(kernel, index, type->name, error);
    return (check_value(kernel, parameter, type, error) && pass(kernel, index, type->size, value, error)) ||
           cle_kernel_blame(kernel, index, error);
}

bool cle_kernel_set_scalar(cle_kernel *kernel, cl_uint index, uint64_t bits, cle_error *error)
{
    cle_parameter *parameter = &kernel->parameters[index];
    if (parameter->has_bits && parameter->bits == bits)
        return true;
    if (!pass(kernel, index, parameter->type->size, &bits, error))
        return cle_kernel_blame(kernel, index, error);
    parameter->has_bits = true;
    parameter->bits = bits;
    return true;
}

static bool check_owner(const cle_kernel *kernel, const cle_object *object, const cle_context *context,
                        const char *noun, cle_error *error)
{
    return cle_usable(object, noun, error) &&
           (context == kernel->context || cle_fail(error, "the %s belongs to another context", noun));
}

static bool check_buffer(const cle_kernel *kernel, const cle_parameter *parameter, const cle_buffer *buffer,
                         cle_error *error)
{
    if (!check_owner(kernel, &buffer->object, buffer->context, "buffer", error) ||
        (parameter->type && !cle_check_same_scalar(buffer->type, parameter->type, error)))
        return false;
    if (buffer->kernel_access == CLE_READ && parameter->access == CLE_READ_WRITE)
        return cle_fail(
            error,
            "the buffer is read-only for kernels; declare the parameter const, or make the buffer writable");
    if (buffer->kernel_access == CLE_WRITE && parameter->access == CLE_READ)
        return cle_fail(error, "the buffer is write-only for kernels, and the parameter can only be read");
    const cl_ulong limit = kernel->context->device.constant_memory;
    if (parameter->kind == CLE_CONSTANT && cle_buffer_bytes(buffer) > limit)
        return cle_fail(error,
                        "%zu bytes are more than the device's %llu of constant memory; declare the parameter "
                        "global const",
                        cle_buffer_bytes(buffer), (unsigned long long)limit);
    return true;
}

bool cle_kernel_set_buffer(cle_kernel *kernel, cl_uint index, cle_buffer *buffer, cle_error *error)
{
    cle_parameter *parameter = &kernel->parameters[index];
    if (!takes(kernel, index, CLE_GLOBAL, "a buffer", error))
        return false;
    if (!check_buffer(kernel, parameter, buffer, error) ||
        !pass(kernel, index, sizeof(cl_mem), &buffer->handle, error))
        return cle_kernel_blame(kernel, index, error);
    parameter->buffer = buffer;
    return true;
}

bool cle_kernel_set_null(cle_kernel *kernel, cl_uint index, cle_error *error)
{
    /* Given no value at all, even a driver that describes no parameter refuses one that is no pointer. */
    return takes(kernel, index, CLE_GLOBAL, "cl.null", error) &&
           (pass(kernel, index, sizeof(cl_mem), NULL, error) || cle_kernel_blame(kernel, index, error));
}

static bool check_local(const cle_kernel *kernel, const cle_parameter *parameter, const cle_type *type,
                        size_t bytes, cle_error *error)
{
    const cl_ulong limit = kernel->context->device.local_memory;
    if (parameter->type && parameter->type->scalar != type->scalar)
        return cle_fail(error, "expected local memory of %s, got %s", parameter->type->name, type->name);
    return bytes <= limit || cle_fail(error, "%zu bytes are more than the device's %llu of local memory",
                                      bytes, (unsigned long long)limit);
}

bool cle_kernel_set_local(cle_kernel *kernel, cl_uint index, const cle_type *type, size_t bytes,
                          cle_error *error)
{
    cle_parameter *parameter = &kernel->parameters[index];
    bytes = bytes ? bytes : type->size; /* drivers refuse 0 */
    if (!takes(kernel, index, CLE_LOCAL, "local memory", error))
        return false;
    if (!check_local(kernel, parameter, type, bytes, error) || !pass(kernel, index, bytes, NULL, error))
        return cle_kernel_blame(kernel, index, error);
    parameter->local_bytes = bytes;
    return true;
}

static bool check_image(const cle_kernel *kernel, const cle_parameter *parameter, const cle_image *image,
                        cle_error *error)
{
    if (!check_owner(kernel, &image->object, image->context, "image", error))
        return false;
    if (parameter->kind == CLE_UNDESCRIBED)
        return true;
    const char *type_name = image->dimensions == 2 ? "image2d_t" : "image3d_t";
    if (strstr(parameter->type_name, "image") && !strstr(parameter->type_name, type_name))
        return cle_fail(error, "expected %s, got %s", parameter->type_name, type_name);
    if (parameter->access & ~image->kernel_access)
        return cle_fail(error, "the image is %s-only for kernels",
                        image->kernel_access == CLE_READ ? "read" : "write");
    return true;
}

bool cle_kernel_set_image(cle_kernel *kernel, cl_uint index, cle_image *image, cle_error *error)
{
    cle_parameter *parameter = &kernel->parameters[index];
    if (!takes(kernel, index, CLE_IMAGE, "an image", error))
        return false;
    if (!check_image(kernel, parameter, image, error) ||
        !pass(kernel, index, sizeof(cl_mem), &image->handle, error))
        return cle_kernel_blame(kernel, index, error);
    parameter->image = image;
    return true;
}

bool cle_kernel_set_sampler(cle_kernel *kernel, cl_uint index, cle_sampler *sampler, cle_error *error)
{
    if (!takes(kernel, index, CLE_SAMPLER, "a sampler", error))
        return false;
    if (!check_owner(kernel, &sampler->object, sampler->context, "sampler", error) ||
        !pass(kernel, index, sizeof(cl_sampler), &sampler->handle, error))
        return cle_kernel_blame(kernel, index, error);
    kernel->parameters[index].sampler = sampler;
    return true;
}
