/* NDRange launches. */
#ifndef CLE_LAUNCH_H
#define CLE_LAUNCH_H

#include "kernel.h"

typedef enum {
    CLE_GROUP_DEFAULT, /* the required size if any, a modest one on a CPU, else the driver's choice */
    CLE_GROUP_DRIVER,
    CLE_GROUP_GIVEN,
} cle_grouping;

/* Past `dimensions`, sizes are 1 and offsets 0. */
typedef struct {
    cl_uint dimensions;
    cle_grouping grouping;
    size_t global[3], group[3], offset[3];
} cle_range;

bool cle_launch(cle_kernel *kernel, const cle_range *range, cle_command *command, cle_error *error);

#endif
