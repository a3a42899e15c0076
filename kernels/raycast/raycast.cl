/* The ray caster's one program, since each build has its price even from the driver's cache.
 * lua/clengine/raycast/layout.lua declares its structs and defines. */
#include "prepare.cl"
#include "render.cl"
#include "volume/statistics.cl"
