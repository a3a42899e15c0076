/* Makes a kernel and reads its signature. */
#include "kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KERNEL_WEIGHT = 1 << 18, MAX_NAME = 200 };

static void drop_kernel(void *handle)
{
    clReleaseKernel(handle);
}

static void release_kernel(cle_object *object)
{
    cle_kernel *kernel = (cle_kernel *)object;
    cle_engine_dispose(object->engine, drop_kernel, kernel->handle);
    cle_engine_dispose(object->engine, cle_drop_program, kernel->program);
    for (cl_uint i = 0; kernel->parameters && i < kernel->parameter_count; i++) {
        free(kernel->parameters[i].name);
        free(kernel->parameters[i].type_name);
    }
    free(kernel->parameters);
    free(kernel->name);
    cle_pointees_drop(kernel->pointees);
    *kernel = (cle_kernel){.object = *object};
}

static bool query_argument(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t size, void *value,
                           cle_error *error)
{
    return cle_check(error, clGetKernelArgInfo(kernel, index, name, size, value, NULL), "clGetKernelArgInfo");
}

static bool query_text(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, char **text,
                       cle_error *error)
{
    size_t size = 0;
    if (!cle_check(error, clGetKernelArgInfo(kernel, index, name, 0, NULL, &size), "clGetKernelArgInfo"))
        return false;
    *text = calloc(size + 1, 1);
    return *text ? query_argument(kernel, index, name, size, *text, error)
                 : cle_fail_as(error, CLE_NO_MEMORY, "not enough memory");
}

/* Drivers differ in spelling: "uint*", "uint *" and "unsigned int*" all point to uint. */
static const cle_type *builtin_named(const char *type_name)
{
    static const char prefix[] = "unsigned ";
    const bool is_unsigned = strncmp(type_name, prefix, strlen(prefix)) == 0;
    const char *base = is_unsigned ? type_name + strlen(prefix) : type_name;
    const size_t length = strcspn(base, " *");
    const char *rest = base + length + strspn(base + length, " ");
    if (*rest && strcmp(rest, "*") != 0)
        return NULL;
    char name[32];
    snprintf(name, sizeof name, "%s%.*s", is_unsigned ? "u" : "", (int)length, base);
    return cle_type_find(name);
}

static void classify(cle_parameter *parameter, cl_kernel_arg_address_qualifier space,
                     cl_kernel_arg_access_qualifier image_access, cl_kernel_arg_type_qualifier qualifiers)
{
    parameter->type = builtin_named(parameter->type_name);
    parameter->access = qualifiers & CL_KERNEL_ARG_TYPE_CONST ? CLE_READ : CLE_READ_WRITE;
    if (image_access != CL_KERNEL_ARG_ACCESS_NONE) {
        parameter->kind = CLE_IMAGE;
        parameter->access = (image_access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? 0 : CLE_READ) |
                            (image_access == CL_KERNEL_ARG_ACCESS_READ_ONLY ? 0 : CLE_WRITE);
    } else if (strcmp(parameter->type_name, "sampler_t") == 0) {
        parameter->kind = CLE_SAMPLER;
    } else if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT) {
        parameter->kind = CLE_CONSTANT;
        parameter->access = CLE_READ;
    } else if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL) {
        parameter->kind = CLE_GLOBAL;
    } else {
        parameter->kind = space == CL_KERNEL_ARG_ADDRESS_LOCAL ? CLE_LOCAL : CLE_VALUE;
    }
}

static bool describe_parameter(cl_kernel kernel, cl_uint index, cle_parameter *parameter, cle_error *error)
{
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier image_access = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    const cl_int status =
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    if (status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
        return true;
    if (!cle_check(error, status, "clGetKernelArgInfo") ||
        !query_argument(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof image_access, &image_access,
                        error) ||
        !query_argument(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, error) ||
        !query_text(kernel, index, CL_KERNEL_ARG_NAME, &parameter->name, error) ||
        !query_text(kernel, index, CL_KERNEL_ARG_TYPE_NAME, &parameter->type_name, error))
        return false;
    classify(parameter, space, image_access, qualifiers);
    return true;
}

static bool query_limit(const cle_kernel *kernel, cl_kernel_work_group_info name, size_t size, void *value,
                        cle_error *error)
{
    return cle_check(
        error, clGetKernelWorkGroupInfo(kernel->handle, kernel->context->device.id, name, size, value, NULL),
        "clGetKernelWorkGroupInfo");
}

static bool describe(cle_kernel *kernel, const char *name, cle_error *error)
{
    if (!cle_check(error,
                   clGetKernelInfo(kernel->handle, CL_KERNEL_NUM_ARGS, sizeof(cl_uint),
                                   &kernel->parameter_count, NULL),
                   "clGetKernelInfo") ||
        !query_limit(kernel, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t), &kernel->max_group, error) ||
        !query_limit(kernel, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, sizeof(size_t),
                     &kernel->group_multiple, error) ||
        !query_limit(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof kernel->required_group,
                     kernel->required_group, error) ||
        !query_limit(kernel, CL_KERNEL_LOCAL_MEM_SIZE, sizeof(cl_ulong), &kernel->local_memory, error) ||
        !query_limit(kernel, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof(cl_ulong), &kernel->private_memory, error))
        return false;
    kernel->name = strdup(name);
    kernel->parameters = calloc(kernel->parameter_count + 1, sizeof *kernel->parameters);
    if (!kernel->name || !kernel->parameters)
        return cle_fail_as(error, CLE_NO_MEMORY, "not enough memory");
    for (cl_uint i = 0; i < kernel->parameter_count; i++)
        if (!describe_parameter(kernel->handle, i, &kernel->parameters[i], error))
            return false;
    return true;
}

bool cle_kernel_open(cle_kernel *kernel, cle_program *program, const char *name, cle_error *error)
{
    if (!cle_usable(&program->object, "program", error))
        return false;
    /* PoCL makes a file of that name, and aborts if it cannot. */
    if (strlen(name) > MAX_NAME)
        return cle_fail(error, "a kernel's name has %zu characters, and the limit is %d", strlen(name),
                        MAX_NAME);
    if (!program->pointees) {
        program->pointees = calloc(1, sizeof *program->pointees);
        if (!program->pointees)
            return cle_fail_as(error, CLE_NO_MEMORY, "not enough memory");
        program->pointees->holders = 1;
    }
    cl_int status = CL_SUCCESS;
    kernel->handle = clCreateKernel(program->handle, name, &status);
    if (!cle_check(error, status, "clCreateKernel"))
        return false;
    kernel->program = program->handle;
    clRetainProgram(kernel->program);
    kernel->context = program->context;
    kernel->pointees = program->pointees;
    kernel->pointees->holders++;
    cle_open(&kernel->object, &program->context->object, release_kernel, KERNEL_WEIGHT);
    if (!describe(kernel, name, error))
        return cle_abandon(&kernel->object);
    cle_program_restore_names(program->handle, kernel->name);
    for (cl_uint i = 0; i < kernel->parameter_count && kernel->parameters[i].name; i++) {
        cle_program_restore_names(program->handle, kernel->parameters[i].name);
        cle_program_restore_names(program->handle, kernel->parameters[i].type_name);
    }
    return true;
}

bool cle_kernel_blame(const cle_kernel *kernel, cl_uint index, cle_error *error)
{
    const cle_parameter *parameter = &kernel->parameters[index];
    if (parameter->kind == CLE_UNDESCRIBED)
        return cle_fail_within(error, "kernel '%s', parameter %u", kernel->name, index + 1);
    return cle_fail_within(error, "kernel '%s', parameter %u '%s' (%s)", kernel->name, index + 1,
                           parameter->name, parameter->type_name);
}
