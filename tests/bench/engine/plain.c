/* What ours.lua does, in plain OpenCL with no checks. Usage: plain TASK COUNT [events]. It prints seconds
 * for each of COUNT. */
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TRANSFER_BYTES = 128 << 20 };

static cl_context context;
static cl_command_queue queue;
static bool has_events;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void launch(cl_kernel kernel, cl_mem total, cl_int round)
{
    const cl_float share = 0.5f;
    const size_t items = 1;
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &total);
    clSetKernelArg(kernel, 1, sizeof share, &share);
    clSetKernelArg(kernel, 2, sizeof round, &round);
    cl_event event = NULL;
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, has_events ? &event : NULL);
    if (event)
        clReleaseEvent(event);
}

static double time_launches(int count, int per_wait)
{
    const char *source = "kernel void add(global float *total, float share, int round) { "
                         "total[get_global_id(0)] += share * (round & 1); }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "add", NULL);
    cl_float sum = 0;
    cl_mem total = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof sum, &sum, NULL);
    launch(kernel, total, 1);
    clFinish(queue);
    const double start = now();
    for (int round = 1; round <= count; round++) {
        launch(kernel, total, round);
        if (round % per_wait == 0)
            clFinish(queue);
    }
    clEnqueueReadBuffer(queue, total, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL);
    const int odd_rounds = 1 + (count + 1) / 2;
    return sum == 0.5f * (float)odd_rounds ? now() - start : -1;
}

static double time_transfers(int count, bool reads)
{
    char *memory = malloc(TRANSFER_BYTES);
    if (!memory)
        return -1;
    memset(memory, 1, TRANSFER_BYTES);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, TRANSFER_BYTES, memory, NULL);
    double start = 0;
    for (int round = 0; round <= count; round++) {
        if (reads)
            clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, TRANSFER_BYTES, memory, 0, NULL, NULL);
        else
            clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, TRANSFER_BYTES, memory, 0, NULL, NULL);
        start = round == 0 ? now() : start;
    }
    const double seconds = now() - start;
    free(memory);
    return seconds;
}

int main(int word_count, char **words)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    if (word_count < 3 || clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
        return EXIT_FAILURE;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    has_events = word_count > 3 && strcmp(words[3], "events") == 0;
    queue = clCreateCommandQueue(context, device, has_events ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
    const char *task = words[1];
    const int count = (int)strtol(words[2], NULL, 10);
    const bool reads = strcmp(task, "read") == 0;
    const double seconds = reads || strcmp(task, "write") == 0
                               ? time_transfers(count, reads)
                               : time_launches(count, strcmp(task, "waited") == 0 ? 1 : 100);
    printf("%.9g\n", seconds / count);
    return seconds < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
