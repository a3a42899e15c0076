/* The native half of the NIfTI reader: headers, bytes from plain or gzip files, and loops over voxels.
 * lua/clengine/volume/ decides what to read and words the messages. */
#ifndef CLENGINE_NIFTI_MODULE_H
#define CLENGINE_NIFTI_MODULE_H

#include <clengine.h>

int module_header(lua_State *L);
int module_open(lua_State *L);
int module_inflate(lua_State *L);
int module_swap(lua_State *L);
int module_narrow(lua_State *L);

CLENGINE_API int luaopen_clengine_nifti(lua_State *L);

#endif
