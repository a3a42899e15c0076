/* Whether a type of ours can stand for a typedef or struct in a program. Only the compiler knows what one is.
 */
#ifndef CLE_PROOF_H
#define CLE_PROOF_H

#include "kernel.h"

bool cle_prove_fit(const cle_kernel *kernel, const char *declared, const cle_type *type, cle_error *error);

#endif
