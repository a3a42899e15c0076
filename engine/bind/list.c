#include "list.h"

#include "bind.h"

size_t bind_proxy_length(lua_State *L, int index)
{
    const size_t own_length = lua_rawlen(L, index);
    lua_len(L, index);
    /* A class of vectors may use # for the magnitude. */
    const size_t length =
        own_length > 0 && !lua_isinteger(L, -1) ? own_length : bind_check_size(L, -1, "the list's __len");
    lua_pop(L, 1);
    return length;
}
