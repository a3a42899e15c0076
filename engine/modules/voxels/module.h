/* The native half that all volume readers share: bytes from files and from reader programs, and loops over
 * voxels. lua/toolkit/clengine/volume/ decides what to read and words the messages. */
#ifndef CLENGINE_VOXELS_MODULE_H
#define CLENGINE_VOXELS_MODULE_H

#include <clengine.h>

int module_open(lua_State *L);
int module_inflate(lua_State *L);
int module_move(lua_State *L);
int module_list(lua_State *L);
int module_start(lua_State *L);
int module_swap(lua_State *L);
int module_keep_bits(lua_State *L);
int module_pick(lua_State *L);
int module_unpack_bits(lua_State *L);
int module_look_up(lua_State *L);
int module_paint(lua_State *L);
int module_narrow(lua_State *L);
int module_mix(lua_State *L);
int module_shrink(lua_State *L);

/* Returns nil and a reason to Lua. */
int module_fail(lua_State *L, const char *reason);

/* Pushes a zeroed object, whose methods are also its metamethods. */
void *module_push_object(lua_State *L, size_t size, const char *class_name, const luaL_Reg *methods);

CLENGINE_API int luaopen_clengine_voxels(lua_State *L);

#endif
