/* Each build has its price, even from the driver's cache, so one program holds all that a plain picture
 * needs. Further programs only draw. lua/workloads/clengine/raycast/layout.lua declares the structs and
 * defines. */

/* A header that is first included within an #if would be written out again at each later include. */
#include "light.h"
#include "pixels.h"
#include "rays.h"
#include "rows.h"
#include "table.h"

#ifdef PREPARES
#include "density.cl"
#include "finish.cl"
#include "grain.cl"
#include "hull.cl"
#include "light.cl"
#include "prepare.cl"
#include "volume/statistics.cl"
#endif

#ifdef DRAWS
#include "render.cl"
#endif
