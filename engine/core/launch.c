#include "launch.h"

#include "source.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A CPU driver keeps a group's private variables on one stack, which a huge group overflows. */
    CPU_GROUP_LIMIT = 256,
    CPU_GROUPS_PER_UNIT = 4,
    CPU_VECTOR_GROUP = 16,
    /* With fewer work-groups than this, their overhead is less than that of a second launch. */
    CPU_MANY_GROUPS = 4096,
};

static bool check_argument(const cle_parameter *parameter, cle_error *error)
{
    if (parameter->buffer)
        return cle_buffer_is_free(parameter->buffer, error);
    if (parameter->image)
        return cle_usable(&parameter->image->object, "image", error);
    if (parameter->sampler)
        return cle_usable(&parameter->sampler->object, "sampler", error);
    return parameter->is_set || cle_fail(error, "the argument is not set");
}

/* Which sampler reads which image is unknown, so this refuses only what must be wrong. */
static bool check_filtering(const cle_kernel *kernel, cle_error *error)
{
    const cle_parameter *integer_image = NULL;
    bool has_linear_sampler = false;
    for (const cle_parameter *parameter = kernel->parameters;
         parameter < kernel->parameters + kernel->parameter_count; parameter++) {
        has_linear_sampler |= parameter->sampler && parameter->sampler->is_linear;
        if (!parameter->image || !(parameter->access & CLE_READ))
            continue;
        if (!parameter->image->format->is_integer)
            return true;
        integer_image = parameter;
    }
    if (!has_linear_sampler || !integer_image)
        return true;
    cle_fail(error, "an image of %s cannot be filtered linearly; use a normalised or float format",
             integer_image->image->format->name);
    return cle_kernel_blame(kernel, (cl_uint)(integer_image - kernel->parameters), error);
}

static bool check_arguments(const cle_kernel *kernel, cle_error *error)
{
    cl_ulong local_bytes = kernel->local_memory;
    bool has_sampler = false;
    for (cl_uint i = 0; i < kernel->parameter_count; i++) {
        if (!check_argument(&kernel->parameters[i], error))
            return cle_kernel_blame(kernel, i, error);
        local_bytes += kernel->parameters[i].local_bytes;
        has_sampler |= kernel->parameters[i].sampler != NULL;
    }
    const cl_ulong limit = kernel->context->device.local_memory;
    if (local_bytes > limit)
        return cle_fail(
            error,
            "kernel '%s' needs %llu bytes of local memory, and the device has %llu (CL_OUT_OF_RESOURCES)",
            kernel->name, (unsigned long long)local_bytes, (unsigned long long)limit);
    return !has_sampler || check_filtering(kernel, error);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Prefers powers of two, since PoCL compiles a kernel again for each new size. */
static size_t cpu_group_extent(size_t global, size_t limit)
{
    size_t extent = 1;
    while (extent * 2 <= limit && global % (extent * 2) == 0)
        extent *= 2;
    if (extent < CPU_VECTOR_GROUP && limit == CPU_GROUP_LIMIT)
        for (extent = least(limit, global); global % extent != 0;)
            extent--;
    return extent;
}

static size_t cpu_group_room(const cle_kernel *kernel, size_t items)
{
    return least(least(CPU_GROUP_LIMIT, kernel->max_group),
                 items / CPU_GROUPS_PER_UNIT / kernel->context->device.compute_units);
}

static void choose_group(const cle_kernel *kernel, cle_range *range, size_t items)
{
    const cle_device *device = &kernel->context->device;
    if (kernel->required_group[0]) {
        memcpy(range->group, kernel->required_group, sizeof range->group);
        range->grouping = CLE_GROUP_GIVEN;
    } else if (range->grouping == CLE_GROUP_DEFAULT && device->is_cpu) {
        size_t room = cpu_group_room(kernel, items);
        for (cl_uint axis = 0; axis < range->dimensions; axis++) {
            range->group[axis] =
                cpu_group_extent(range->global[axis], least(room, device->max_group_extent[axis]));
            room /= range->group[axis];
        }
        range->grouping = CLE_GROUP_GIVEN;
    }
}

static bool check_group(const cle_kernel *kernel, const cle_range *range, size_t items, cle_error *error)
{
    const size_t *group = range->group;
    const size_t *required = kernel->required_group;
    if (required[0] && memcmp(group, required, sizeof range->group) != 0)
        return cle_fail(
            error,
            "the work-group is %zux%zux%zu, and the kernel requires %zux%zux%zu (CL_INVALID_WORK_GROUP_SIZE)",
            group[0], group[1], group[2], required[0], required[1], required[2]);
    for (int axis = 0; axis < 3; axis++) {
        const size_t limit = kernel->context->device.max_group_extent[axis];
        if (group[axis] < 1 || group[axis] > limit)
            return cle_fail(error,
                            "work-group size %zu in dimension %d is outside the device's range of 1 to %zu "
                            "(CL_INVALID_WORK_ITEM_SIZE)",
                            group[axis], axis + 1, limit);
        if (range->global[axis] % group[axis] != 0)
            return cle_fail(error,
                            "global size %zu is not a multiple of work-group size %zu in dimension %d; "
                            "launch %zu and guard the "
                            "kernel, or leave the group out (CL_INVALID_WORK_GROUP_SIZE)",
                            range->global[axis], group[axis], axis + 1,
                            (range->global[axis] / group[axis] + 1) * group[axis]);
    }
    const size_t group_items = group[0] * group[1] * group[2];
    if (group_items > kernel->max_group)
        return cle_fail(
            error,
            "a work-group of %zu items is more than this kernel's limit of %zu (CL_INVALID_WORK_GROUP_SIZE)",
            group_items, kernel->max_group);
    /* Drivers count groups in 32 bits. */
    return items / group_items <= UINT32_MAX ||
           cle_fail(error,
                    "%zu work-groups are more than the limit of %u for one launch; split it with offsets "
                    "(CL_INVALID_GLOBAL_WORK_SIZE)",
                    items / group_items, UINT32_MAX);
}

static bool plan(const cle_kernel *kernel, cle_range *range, size_t *items, cle_error *error)
{
    *items = 1;
    for (int axis = 0; axis < 3; axis++)
        if (__builtin_mul_overflow(*items, range->global[axis], items) ||
            range->offset[axis] > SIZE_MAX - range->global[axis])
            return cle_fail(
                error, "the range has more work-items than can be counted (CL_INVALID_GLOBAL_WORK_SIZE)");
    if (*items == 0)
        return true;
    if (range->grouping != CLE_GROUP_GIVEN)
        choose_group(kernel, range, *items);
    if (range->grouping == CLE_GROUP_GIVEN)
        return check_group(kernel, range, *items, error);
    /* The driver may choose groups of one item. */
    return *items <= UINT32_MAX || cle_fail(error,
                                            "%zu work-items are more than the limit of %u for a launch "
                                            "without a group; give one (CL_INVALID_GLOBAL_WORK_SIZE)",
                                            *items, UINT32_MAX);
}

/* A size with no good divisor, such as a prime, gets tiny work-groups, which a CPU runs many times slower. If
 * `range` has one, this gives a part with full groups and the remainder, and returns that size; else 0. */
static size_t divide(const cle_kernel *kernel, const cle_range *range, size_t items, cle_range parts[2])
{
    size_t inner = 1; /* items in the axes that one group spans whole */
    cl_uint axis = 0;
    while (axis + 1 < range->dimensions && range->group[axis] == range->global[axis])
        inner *= range->group[axis++];
    const size_t size = range->global[axis];
    const size_t run = inner * range->group[axis];
    const size_t effective =
        run < CPU_VECTOR_GROUP ? run : range->group[0] * range->group[1] * range->group[2];
    const size_t room = cpu_group_room(kernel, items);
    const size_t limit = least(least(room / inner, size), kernel->context->device.max_group_extent[axis]);
    size_t extent = 1;
    while (extent * 2 <= limit)
        extent *= 2;
    if (items / effective < CPU_MANY_GROUPS || inner * extent <= 2 * effective || size % extent == 0)
        return 0;

    cle_range *whole = &parts[0];
    cle_range *remainder = &parts[1];
    *whole = *range;
    whole->group[axis] = extent;
    for (cl_uint outer = axis + 1; outer < range->dimensions; outer++)
        whole->group[outer] = 1;
    *remainder = *whole;
    whole->global[axis] = size - size % extent;
    remainder->global[axis] = size % extent;
    remainder->offset[axis] += whole->global[axis];
    /* A single row's remainder is small, so it gets one shape of group whatever its size, and one
     * compilation. */
    remainder->group[axis] = items == inner * size ? 1 : size % extent;
    return size;
}

static bool decide_splitting(cle_kernel *kernel, cle_error *error)
{
    if (kernel->splitting != CLE_SPLIT_UNKNOWN)
        return true;
    cle_source source;
    if (!cle_source_read(&source, kernel, error))
        return false;
    bool can_tell = kernel->local_memory || cle_source_may_see_groups(&source);
    for (cl_uint i = 0; i < kernel->parameter_count; i++)
        can_tell |= kernel->parameters[i].local_bytes > 0;
    kernel->splitting = can_tell ? CLE_SPLIT_BARRED : CLE_SPLIT_ALLOWED;
    free(source.text);
    return true;
}

static cl_int enqueue(const cle_kernel *kernel, const cle_range *range, cle_command *command)
{
    return clEnqueueNDRangeKernel(command->queue_handle, kernel->handle, range->dimensions, range->offset,
                                  range->global, range->grouping == CLE_GROUP_GIVEN ? range->group : NULL,
                                  CLE_ORDERING(command));
}

static bool run(cle_kernel *kernel, cle_range *range, cle_command *command, cle_error *error)
{
    const bool is_our_choice =
        range->grouping == CLE_GROUP_DEFAULT && kernel->context->device.is_cpu && !kernel->required_group[0];
    size_t items = 0;
    if (!plan(kernel, range, &items, error))
        return false;
    cle_range parts[2];
    const size_t unpadded =
        is_our_choice && items >= CPU_MANY_GROUPS ? divide(kernel, range, items, parts) : 0;
    if ((unpadded && !decide_splitting(kernel, error)) || !cle_command_begin(command, kernel->context, error))
        return false;
    const bool splits = unpadded && kernel->splitting == CLE_SPLIT_ALLOWED;
    command->unpadded_size = splits ? 0 : unpadded;
    cl_int status = items > 0 ? enqueue(kernel, splits ? &parts[0] : range, command) : CL_SUCCESS;
    if (splits && status == CL_SUCCESS) {
        cle_command_continue(command);
        status = enqueue(kernel, &parts[1], command);
    }
    return cle_command_end(command, status, "clEnqueueNDRangeKernel", error);
}

bool cle_launch(cle_kernel *kernel, const cle_range *range, cle_command *command, cle_error *error)
{
    if (!cle_usable(&kernel->object, "kernel", error) || !check_arguments(kernel, error))
        return false;
    cle_range planned = *range;
    return run(kernel, &planned, command, error) || cle_fail_within(error, "kernel '%s'", kernel->name);
}
