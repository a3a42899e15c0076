/* Evaluates an expression for each element. INPUTS is the parameters that it needs, each after a comma, and
 * EVALUATE(at) its value at an offset. The output may be among the inputs. */
#include "spans.h"

kernel void map_elements(global TARGET *output, ulong count INPUTS)
{
    const size_t at = get_global_id(0);
    if (at < count)
        store_one(TARGET_STORAGE, EVALUATE(at), output + at);
}
