/* Samplers. */
#include "image.h"

#include "wait.h"

enum { HANDLE_WEIGHT = 4096 };

static void drop_sampler(void *handle)
{
    clReleaseSampler(handle);
}

static void release_sampler(cle_object *object)
{
    cle_sampler *sampler = (cle_sampler *)object;
    /* PoCL does not retain a sampler for the launches that use it. */
    cle_error ignored;
    cle_context_finish(sampler->context, object->engine->skips_waits ? 0 : CLE_FOREVER, &ignored);
    cle_engine_dispose(object->engine, drop_sampler, sampler->handle);
}

bool cle_sampler_open(cle_sampler *sampler, cle_context *context, bool normalized,
                      cl_addressing_mode addressing, bool linear, cle_error *error)
{
    if (!cle_check_has_images(context, error))
        return false;
    if (!normalized && (addressing == CL_ADDRESS_REPEAT || addressing == CL_ADDRESS_MIRRORED_REPEAT))
        return cle_fail(error, "a sampler that repeats needs normalized = true");
    cl_int status = CL_SUCCESS;
    sampler->handle = clCreateSampler(context->handle, normalized, addressing,
                                      linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    if (!cle_check(error, status, "clCreateSampler"))
        return false;
    cle_open(&sampler->object, &context->object, release_sampler, HANDLE_WEIGHT);
    sampler->context = context;
    sampler->is_linear = linear;
    return true;
}
