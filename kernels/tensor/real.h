/* The types of a program that is built for REAL, which is float or double. */
#include "simd.h"

#define CLENGINE_UNCHECKED_POINTERS /* checking these typedefs would take one more build for each kernel */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef REAL real;
typedef SIMD_JOIN(REAL, 2) real2;
typedef SIMD(REAL) realv;

SIMD_INLINE real2 complex_product(real2 a, real2 b)
{
    return a.x * b + a.y * (real2)(-b.y, b.x);
}
