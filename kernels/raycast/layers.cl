/* The kernels that lay one volume over a picture. */
#include "overlay.cl"
#include "slice.cl"
#include "tint.cl"
