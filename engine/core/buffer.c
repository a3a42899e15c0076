#include "buffer.h"

#include "memory.h"
#include "wait.h"

#include <string.h>

enum { HANDLE_WEIGHT = 4096, PAGE = 4096 };

void cle_drop_memory(void *handle)
{
    clReleaseMemObject(handle);
}

static void release_buffer(cle_object *object)
{
    cle_engine_dispose(object->engine, cle_drop_memory, ((cle_buffer *)object)->handle);
}

cl_mem_flags cle_memory_flags(cle_access kernel_access)
{
    static const cl_mem_flags flags[] = {
        [CLE_READ] = CL_MEM_READ_ONLY, [CLE_WRITE] = CL_MEM_WRITE_ONLY, [CLE_READ_WRITE] = CL_MEM_READ_WRITE};
    return flags[kernel_access];
}

bool cle_check_allocation(const cle_context *context, size_t bytes, cle_error *error)
{
    return bytes <= context->device.max_allocation ||
           cle_fail(error,
                    "%zu bytes are more than the device's limit of %llu for one allocation "
                    "(CL_INVALID_BUFFER_SIZE)",
                    bytes, (unsigned long long)context->device.max_allocation);
}

bool cle_check_same_scalar(const cle_type *given, const cle_type *expected, cle_error *error)
{
    return given->scalar == expected->scalar ||
           cle_fail(error,
                    "expected %s elements, got %s; convert them, or reinterpret the bytes with view(\"%s\")",
                    expected->name, given->name, expected->name);
}

static void CL_CALLBACK free_with_buffer(cl_mem handle, void *memory)
{
    (void)handle;
    cle_memory_free(memory);
}

/* A CPU device works in our own memory, which comes zeroed at no cost and in large pages. */
static bool allocate_on_host(cle_buffer *buffer, size_t bytes, const void *contents, cle_error *error)
{
    void *memory = cle_memory_new(bytes, PAGE, error);
    if (!memory)
        return false;
    if (contents)
        memcpy(memory, contents, bytes);
    cl_int status = CL_SUCCESS;
    buffer->handle =
        clCreateBuffer(buffer->context->handle, cle_memory_flags(buffer->kernel_access) | CL_MEM_USE_HOST_PTR,
                       bytes, memory, &status);
    if (cle_check(error, status, "clCreateBuffer") &&
        cle_check(error, clSetMemObjectDestructorCallback(buffer->handle, free_with_buffer, memory),
                  "clSetMemObjectDestructorCallback"))
        return true;
    if (buffer->handle)
        clReleaseMemObject(buffer->handle);
    buffer->handle = NULL;
    cle_memory_free(memory);
    return false;
}

static bool allocate_on_device(cle_buffer *buffer, size_t bytes, void *contents, cle_error *error)
{
    cle_context *context = buffer->context;
    const cl_mem_flags flags =
        cle_memory_flags(buffer->kernel_access) | (contents ? CL_MEM_COPY_HOST_PTR : 0);
    cl_int status = CL_SUCCESS;
    buffer->handle = clCreateBuffer(context->handle, flags, bytes, contents, &status);
    if (!cle_check(error, status, "clCreateBuffer"))
        return false;
    if (contents)
        return true;
    const cl_uint zero = 0;
    cl_event filled = NULL;
    status = clEnqueueFillBuffer(context->queue.handle, buffer->handle, &zero,
                                 bytes % sizeof zero ? 1 : sizeof zero, 0, bytes, 0, NULL, &filled);
    if (!cle_check(error, status, "clEnqueueFillBuffer"))
        return false;
    cle_context_precede(context, filled);
    return cle_queue_make_room(&context->queue, error);
}

static void attach_root(cle_buffer *buffer, cle_context *context, const cle_type *type, size_t count,
                        size_t weight)
{
    cle_open(&buffer->object, &context->object, release_buffer, weight + HANDLE_WEIGHT);
    buffer->context = context;
    buffer->root = buffer;
    buffer->type = type;
    buffer->count = count;
}

bool cle_buffer_open(cle_buffer *buffer, cle_context *context, const cle_type *type, size_t count,
                     cle_access kernel_access, cle_array *contents, cle_error *error)
{
    size_t bytes = 0;
    if (!cle_usable(&context->object, "context", error) || !cle_size_of(type, count, &bytes, error) ||
        !cle_check_allocation(context, bytes, error) ||
        (contents && !cle_array_acquire(contents, CLE_READ, error)))
        return false;
    if (!context->device.double_config && strcmp(type->scalar->name, "double") == 0)
        return cle_fail(error, "the device has no double precision; use float");
    attach_root(buffer, context, type, count, bytes);
    buffer->kernel_access = kernel_access;

    /* Drivers refuse an empty buffer, so one has an element that nothing here can reach. */
    void *data = contents && count ? contents->data : NULL;
    bytes = count ? bytes : type->size;
    const bool made = context->device.is_cpu ? allocate_on_host(buffer, bytes, data, error)
                                             : allocate_on_device(buffer, bytes, data, error);
    return made || cle_abandon(&buffer->object);
}

static bool query_memory(cl_mem handle, cl_mem_info name, size_t size, void *value, cle_error *error)
{
    return cle_check(error, clGetMemObjectInfo(handle, name, size, value, NULL), "clGetMemObjectInfo");
}

bool cle_buffer_adopt(cle_buffer *buffer, cle_context *context, const cle_type *type, cl_mem handle,
                      cle_error *error)
{
    cl_context owner = NULL;
    cl_mem_object_type shape = 0;
    cl_mem_flags flags = 0;
    size_t bytes = 0;
    size_t count = 0;
    if (!cle_usable(&context->object, "context", error) ||
        !query_memory(handle, CL_MEM_CONTEXT, sizeof(cl_context), &owner, error) ||
        !query_memory(handle, CL_MEM_TYPE, sizeof shape, &shape, error) ||
        !query_memory(handle, CL_MEM_FLAGS, sizeof flags, &flags, error) ||
        !query_memory(handle, CL_MEM_SIZE, sizeof bytes, &bytes, error) ||
        !cle_reinterpret(cle_type_find("uchar"), bytes, type, &count, error))
        return false;
    if (owner != context->handle)
        return cle_fail(error, "the buffer belongs to another context");
    if (shape != CL_MEM_OBJECT_BUFFER)
        return cle_fail(error, "expected a buffer, got an image");
    attach_root(buffer, context, type, count, 0);
    buffer->kernel_access =
        (flags & CL_MEM_WRITE_ONLY ? 0 : CLE_READ) | (flags & CL_MEM_READ_ONLY ? 0 : CLE_WRITE);
    buffer->handle = handle;
    clRetainMemObject(handle);
    return true;
}

bool cle_buffer_share(cle_buffer *buffer, cle_access access, cle_error *error)
{
    if (!cle_buffer_is_free(buffer, error))
        return false;
    if (!(buffer->kernel_access & (access == CLE_READ ? CLE_READ : CLE_WRITE)))
        return cle_fail(error, "the buffer is %s-only for kernels", access == CLE_READ ? "write" : "read");
    buffer->context->queue.shared = true;
    buffer->context->queue.unflushed = true;
    return true;
}

bool cle_buffer_slice(cle_buffer *slice, cle_buffer *source, size_t first, size_t count, const cle_type *type,
                      cle_error *error)
{
    if (!cle_usable(&source->object, "buffer", error) ||
        !cle_check_part(first, count, source->count, "buffer", error) ||
        !cle_reinterpret(source->type, count, type, &slice->count, error))
        return false;
    cle_buffer *root = source->root;
    const cl_buffer_region region = {source->offset + first * source->type->size, count * source->type->size};
    const size_t alignment = source->context->device.alignment_bits / 8;
    if (region.size == 0 || region.size == cle_buffer_bytes(root)) {
        slice->handle = root->handle;
        clRetainMemObject(slice->handle);
    } else if (region.origin % alignment != 0) {
        return cle_fail(
            error,
            "position %zu is at byte %zu, and the device needs a slice to start at a multiple of %zu "
            "bytes (CL_MISALIGNED_SUB_BUFFER_OFFSET)",
            first + 1, region.origin, alignment);
    } else {
        cl_int status = CL_SUCCESS;
        slice->handle = clCreateSubBuffer(root->handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
        if (!cle_check(error, status, "clCreateSubBuffer"))
            return false;
    }
    cle_open(&slice->object, &root->object, release_buffer, HANDLE_WEIGHT);
    slice->context = source->context;
    slice->type = type;
    slice->kernel_access = source->kernel_access;
    slice->root = root;
    slice->offset = region.origin;
    return true;
}
