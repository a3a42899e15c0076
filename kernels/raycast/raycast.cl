/* Each build has its price, even from the driver's cache, so one program holds all that a plain picture
 * needs. Further programs only draw. lua/workloads/clengine/raycast/layout.lua declares the structs and
 * defines. */
#ifdef PREPARES
#include "density.cl"
#include "finish.cl"
#include "grain.cl"
#include "hull.cl"
#include "light.cl"
#include "prepare.cl"
#include "volume/statistics.cl"
#endif

#ifdef LAYERS
#include "overlay.cl"
#include "slice.cl"
#endif

#ifdef DRAWS
#include "render.cl"
#elif defined(FILTERED)
#include "filtered.h"
#endif
