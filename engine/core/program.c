#include "program.h"

#include "driver.h"
#include "wait.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { PROGRAM_WEIGHT = 1 << 20, BUILD_ATTEMPTS = 5 };

/* Holds all that the building thread reads, since an interrupted caller leaves it running. */
typedef struct {
    pthread_t thread;
    cle_latch *done;
    cl_program program;
    cl_device_id device;
    cl_int status;
    char options[];
} build_job;

void cle_drop_program(void *handle)
{
    clReleaseProgram(handle);
}

void cle_pointees_drop(cle_pointees *pointees)
{
    if (pointees && --pointees->holders == 0)
        free(pointees);
}

static void release_program(cle_object *object)
{
    cle_pointees_drop(((cle_program *)object)->pointees);
    ((cle_program *)object)->pointees = NULL;
    cle_engine_dispose(object->engine, cle_drop_program, ((cle_program *)object)->handle);
}

static bool log_has_error(const build_job *job)
{
    size_t size = 0;
    clGetProgramBuildInfo(job->program, job->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(job->program, job->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const bool has_error = !log || strcasestr(log, "error");
    free(log);
    return has_error;
}

/* PoCL fails a sound build, with no error in its log, if another process replaces the same file of its cache.
 */
static void *run_build(void *argument)
{
    build_job *job = argument;
    int attempts = 0;
    do
        job->status = clBuildProgram(job->program, 1, &job->device, job->options, NULL, NULL);
    while (job->status == CL_BUILD_PROGRAM_FAILURE && ++attempts < BUILD_ATTEMPTS && !log_has_error(job));
    cle_latch_open(job->done);
    return NULL;
}

static void end_job(void *argument)
{
    build_job *job = argument;
    pthread_join(job->thread, NULL);
    cle_latch_drop(job->done);
    clReleaseProgram(job->program);
    free(job);
}

static build_job *start_job(const cle_program *program, const char *options, cle_error *error)
{
    const size_t options_size = strlen(options) + 1;
    build_job *job = malloc(sizeof *job + options_size);
    if (!job) {
        cle_fail_as(error, CLE_NO_MEMORY, "not enough memory");
        return NULL;
    }
    memcpy(job->options, options, options_size);
    job->program = program->handle;
    job->device = program->context->device.id;
    job->done = cle_latch_new(error);
    if (job->done && cle_driver_spawn(&job->thread, run_build, job, error)) {
        clRetainProgram(job->program);
        return job;
    }
    if (job->done)
        cle_latch_free(job->done);
    free(job);
    return NULL;
}

/* PoCL crashes if the last flag lacks its operand. */
static bool check_options(const char *options, cle_error *error)
{
    size_t end = strlen(options);
    while (end > 0 && options[end - 1] == ' ')
        end--;
    const bool ends_in_flag = end >= 2 && options[end - 2] == '-' && (end == 2 || options[end - 3] == ' ');
    return !ends_in_flag || !strchr("DI", options[end - 1]) ||
           cle_fail(error, "options: nothing follows -%c (CL_INVALID_BUILD_OPTIONS)", options[end - 1]);
}

bool cle_program_build(cle_program *program, cle_context *context, const char *source, const char *options,
                       cle_error *error)
{
    if (!cle_usable(&context->object, "context", error) || !check_options(options, error))
        return false;
    cle_engine *engine = context->object.engine;
    cl_int status = CL_SUCCESS;
    program->context = context;
    program->handle = clCreateProgramWithSource(context->handle, 1, &source, NULL, &status);
    if (!cle_check(error, status, "clCreateProgramWithSource"))
        return false;
    cle_open(&program->object, &context->object, release_program, PROGRAM_WEIGHT);

    build_job *job = start_job(program, options, error);
    if (!job)
        return cle_abandon(&program->object);
    while (!cle_latch_poll(job->done, engine, CLE_FOREVER))
        if (!cle_not_interrupted(engine, error)) {
            cle_engine_dispose(engine, end_job, job);
            return cle_abandon(&program->object);
        }
    engine->skips_waits = false;
    status = job->status;
    end_job(job);
    if (status != CL_SUCCESS && status != CL_BUILD_PROGRAM_FAILURE && status != CL_INVALID_BUILD_OPTIONS)
        cle_close(&program->object);
    return cle_check(error, status, "clBuildProgram");
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* Whether a text has the name that `name` starts with. */
static bool has_name(const char *text, const char *name)
{
    const size_t length = name_length(name);
    for (; (text = strstr(text, CLE_RENAMING_PREFIX)); text++)
        if (name_length(text) == length && strncmp(text, name, length) == 0)
            return true;
    return false;
}

void cle_program_restore_names(cl_program program, char *text)
{
    const size_t prefix = strlen(CLE_RENAMING_PREFIX);
    size_t size = 0;
    if (!strstr(text, CLE_RENAMING_PREFIX) ||
        clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size) != CL_SUCCESS)
        return;
    char *source = calloc(size + 1, 1);
    if (source && clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL) == CL_SUCCESS)
        for (char *at = text; *at; at += name_length(at) ? name_length(at) : 1)
            if (strncmp(at, CLE_RENAMING_PREFIX, prefix) == 0 && name_length(at) > prefix &&
                !has_name(source, at))
                memmove(at, at + prefix, strlen(at + prefix) + 1);
    free(source);
}
