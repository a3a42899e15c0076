/* The one process-wide record: whether the driver has started, and what it found. */
#ifndef CLE_DRIVER_H
#define CLE_DRIVER_H

#include "error.h"

#include <pthread.h>

/* Starts the driver if need be. The list lives as long as the process and may be empty. */
bool cle_driver_devices(const cl_device_id **devices, size_t *count, cle_error *error);

/* clCreateContext, leaving the host's signal handlers as they were. */
cl_context cle_driver_create_context(cl_platform_id platform, cl_device_id device, cl_int *status);

/* Where PoCL keeps what it has built. */
void cle_driver_cache_folder(char *path, size_t room);

/* True in a child forked after the start: the driver's threads stayed with the parent. */
bool cle_driver_lost(void);
bool cle_driver_usable(cle_error *error);

/* Starts a thread that leaves the process's signals to the host's own threads. */
bool cle_driver_spawn(pthread_t *thread, void *(*run)(void *), void *argument, cle_error *error);

#endif
