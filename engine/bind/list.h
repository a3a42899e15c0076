/* Lists as scripts give them. One may be a proxy, with __len and __index, so its length comes from here and
 * its elements from lua_geti. Both can run any Lua: like an allocation, they can raise, or close any object.
 */
#ifndef BIND_LIST_H
#define BIND_LIST_H

#include "clengine.h"

/* The length of the table at `index`, which has a metatable. */
size_t bind_proxy_length(lua_State *L, int index);

/* What # gives for the table at `index`. */
static inline size_t bind_list_length(lua_State *L, int index)
{
    if (!lua_getmetatable(L, index))
        return lua_rawlen(L, index);
    lua_pop(L, 1);
    return bind_proxy_length(L, index);
}

#endif
