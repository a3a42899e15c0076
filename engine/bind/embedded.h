/* The Lua modules, kernels and scripts that are built into the engine. cmake/embed.cmake writes the tables.
 */
#ifndef BIND_EMBEDDED_H
#define BIND_EMBEDDED_H

#include "bind.h"

typedef struct {
    const char *path; /* from the root of the source tree */
    const char *start, *end;
} bind_embedded_file;

/* Both end with a NULL name. */
extern const bind_embedded_file bind_embedded_files[];
extern const luaL_Reg bind_embedded_modules[];

/* Where this product finds native modules, from its own folder. */
extern const char bind_module_folder[];

/* Runs the module in an embedded file under one of the roots in lua/, and returns its result. */
int bind_open_embedded(lua_State *L, const char *path);

/* The opener of a module that this product leaves out. Without one, `require` would find it in clengine.so,
 * and load a second engine. */
int bind_refuse_module(lua_State *L);

/* cl.embedded(path) -> text or nil; cl.embedded() -> list of paths */
int bind_embedded(lua_State *L);

#endif
