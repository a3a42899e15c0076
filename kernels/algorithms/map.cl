/* Evaluates an expression for each element. INPUTS is the parameters that it needs, each after a comma, and
 * EVALUATE(at) its value at an offset. The output may be among the inputs.
 *
 * If LOAD_QUADS(at) is defined, a work-item takes four elements with one access to each buffer. That declares
 * them, and EVALUATE_LANE(at, lane) is then the value at `at + lane`. TARGET_VALUE is as in fold.cl. */
#include "spans.h"

kernel void map_elements(global TARGET *output, ulong count INPUTS)
{
#ifdef LOAD_QUADS
    size_t at = 4 * get_global_id(0);
    if (at + 4 <= count) {
        LOAD_QUADS(at)
        const QUAD(TARGET_VALUE) values = (QUAD(TARGET_VALUE))(EVALUATE_LANE(at, 0), EVALUATE_LANE(at, 1),
                                                               EVALUATE_LANE(at, 2), EVALUATE_LANE(at, 3));
        store_quad(TARGET_STORAGE, TARGET, values, output + at);
        return;
    }
#pragma unroll 1
    for (; at < count; at++)
        store_one(TARGET_STORAGE, EVALUATE(at), output + at);
#else
    const size_t at = get_global_id(0);
    if (at < count)
        store_one(TARGET_STORAGE, EVALUATE(at), output + at);
#endif
}
