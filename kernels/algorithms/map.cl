/* Evaluates an expression for each element. INPUTS is the parameters that it needs, each after a comma, and
 * EVALUATE(at) its value at an offset. The output may be among the inputs.
 *
 * If LOAD_QUADS(at) is defined, a work-item takes four elements with one access to each buffer. That declares
 * them, and EVALUATE_LANE(at, lane) is then the value at `at + lane`. TARGET_VALUE is as in fold.cl. */
#include "maths.h"
#include "spans.h"

/* An expression stays scalar, so that it means what it does in C, and a CPU's driver vectorises it across
 * work-items. A call to the driver's own exp or sin would prevent that. Of two overloads that fit equally
 * well Clang takes the one with enable_if, so these replace the forms for a float and no other. WIDTH is 1.
 */
#ifdef MATHS_POLYNOMIALS
#define PREFERRED __attribute__((overloadable, enable_if(true, "")))
#define PREFER(name, inlined) \
    SIMD_INLINE float name(float x) PREFERRED \
    { \
        return inlined(x); \
    }
PREFER(exp, simd_exp)
PREFER(log, simd_log)
PREFER(sin, simd_sin)
PREFER(cos, simd_cos)
PREFER(tanh, simd_tanh)

SIMD_INLINE float pow(float x, float y) PREFERRED
{
    return simd_pow(x, y);
}
#endif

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
#if defined(ON_CPU) && defined(__x86_64__) && defined(POCL_DEVICE_ADDRESS_BITS)
    /* A test that the whole work-group shares spares PoCL masked stores, which are slow on AMD's processors.
     * Intel's driver is faster without it. */
    if (get_global_offset(0) + (get_group_id(0) + 1) * get_local_size(0) <= count) {
        store_one(TARGET_STORAGE, EVALUATE(at), output + at);
        return;
    }
#endif
    if (at < count)
        store_one(TARGET_STORAGE, EVALUATE(at), output + at);
#endif
}
