/* Lets a program serve volume.statistics and volume.histogram. Define VOXEL as char, uchar, short, ushort or
 * float. */
#pragma once

#define CLE_ELEMENT VOXEL
#define CLE_VALUE VOXEL
#define CLE_FINITE_ONLY
#include "algorithms/statistics.cl"
