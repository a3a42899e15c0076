/* The reductions that MPI libraries get wrong, or leave open.
 *
 * - Open MPI 4.1's sums of 8 and 16 bits saturate within whole AVX vectors and wrap in the rest.
 * - MPICH 4.0 compares all unsigned types as if they had a sign, and Open MPI 4.1 MPI_UNSIGNED_LONG.
 * - Each keeps or drops a NaN by its rank and its place in the array. Here a NaN wins and -0 is less than +0,
 *   as in clengine.algorithms. */
#include "module.h"

#include <math.h>

/* NOLINTBEGIN(readability-non-const-parameter, bugprone-macro-parentheses): MPI fixes the signature. */
#define OPERATOR(name, type, result) \
    static void name(void *others, void *results, int *count, MPI_Datatype *datatype) \
    { \
        (void)datatype; \
        for (int i = 0, length = *count; i < length; i++) { \
            const type a = ((const type *)others)[i]; \
            const type b = ((type *)results)[i]; \
            ((type *)results)[i] = (result); \
        } \
    }

#define UNSIGNED_OPERATORS(type) \
    OPERATOR(min_##type, type, a < b ? a : b) \
    OPERATOR(max_##type, type, a > b ? a : b)

#define IS_LESS(a, b) ((a) < (b) || ((a) == (b) && signbit(a) && !signbit(b)))
#define IS_GREATER(a, b) IS_LESS(b, a)
/* Among equals, the lowest place wins. */
#define LOCATED(beats) \
    (!isnan(a.value) != !isnan(b.value) \
         ? isnan(a.value) \
         : beats(a.value, b.value) || (!beats(b.value, a.value) && a.place < b.place)) \
        ? a \
        : b

#define FLOAT_OPERATORS(type) \
    typedef struct { \
        type value; \
        int place; \
    } type##_pair; \
    OPERATOR(min_##type, type, isunordered(a, b) ? NAN : IS_LESS(a, b) ? a : b) \
    OPERATOR(max_##type, type, isunordered(a, b) ? NAN : IS_GREATER(a, b) ? a : b) \
    OPERATOR(min_##type##_pair, type##_pair, LOCATED(IS_LESS)) \
    OPERATOR(max_##type##_pair, type##_pair, LOCATED(IS_GREATER))

typedef long double long_double;

OPERATOR(sum_uint8_t, uint8_t, a + b)
OPERATOR(sum_uint16_t, uint16_t, a + b)
UNSIGNED_OPERATORS(uint8_t)
UNSIGNED_OPERATORS(uint16_t)
UNSIGNED_OPERATORS(uint32_t)
UNSIGNED_OPERATORS(uint64_t)
FLOAT_OPERATORS(float)
FLOAT_OPERATORS(double)
FLOAT_OPERATORS(long_double)
/* NOLINTEND(readability-non-const-parameter, bugprone-macro-parentheses) */

/* clang-format off */
#define EXTREMES(kind, type, least, greatest) \
    {least, kind, sizeof(type), min_##type, MPI_OP_NULL}, {greatest, kind, sizeof(type), max_##type, MPI_OP_NULL}

static struct {
    MPI_Op replaced;
    module_arithmetic arithmetic;
    size_t extent;
    MPI_User_function *function;
    MPI_Op handle; /* made at its first use */
} operators[] = {
    {MPI_SUM, MODULE_SIGNED, 1, sum_uint8_t, MPI_OP_NULL},  {MPI_SUM, MODULE_UNSIGNED, 1, sum_uint8_t, MPI_OP_NULL},
    {MPI_SUM, MODULE_SIGNED, 2, sum_uint16_t, MPI_OP_NULL}, {MPI_SUM, MODULE_UNSIGNED, 2, sum_uint16_t, MPI_OP_NULL},
    EXTREMES(MODULE_UNSIGNED, uint8_t, MPI_MIN, MPI_MAX),
    EXTREMES(MODULE_UNSIGNED, uint16_t, MPI_MIN, MPI_MAX),
    EXTREMES(MODULE_UNSIGNED, uint32_t, MPI_MIN, MPI_MAX),
    EXTREMES(MODULE_UNSIGNED, uint64_t, MPI_MIN, MPI_MAX),
    EXTREMES(MODULE_FLOAT, float, MPI_MIN, MPI_MAX),
    EXTREMES(MODULE_FLOAT, double, MPI_MIN, MPI_MAX),
    EXTREMES(MODULE_FLOAT, long_double, MPI_MIN, MPI_MAX),
    EXTREMES(MODULE_FLOAT_PAIR, float_pair, MPI_MINLOC, MPI_MAXLOC),
    EXTREMES(MODULE_FLOAT_PAIR, double_pair, MPI_MINLOC, MPI_MAXLOC),
    EXTREMES(MODULE_FLOAT_PAIR, long_double_pair, MPI_MINLOC, MPI_MAXLOC),
};
/* clang-format on */

MPI_Op module_operator(const module_op *op, const module_datatype *type)
{
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        if (operators[i].replaced == op->handle && operators[i].arithmetic == type->arithmetic &&
            operators[i].extent == type->extent) {
            if (operators[i].handle == MPI_OP_NULL)
                MPI_Op_create(operators[i].function, true, &operators[i].handle);
            return operators[i].handle;
        }
    return op->handle;
}
