/* Compares a buffer's elements with what a pointer to a typedef or to bool points to. */
#ifndef CLE_POINTEE_H
#define CLE_POINTEE_H

#include "kernel.h"

/* For a parameter whose buffer has just been set. A mismatch may be deliberate, so it only fills in
 * `warning`, whose message is otherwise left empty. */
bool cle_check_pointee(cle_kernel *kernel, cl_uint index, cle_error *warning, cle_error *error);

#endif
