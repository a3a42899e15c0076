/* Holds up a context's default queue until a spec lets it go on, so that no spec depends on a kernel's speed.
 */
#include "../../engine/include/clengine.h"

#include <CL/cl.h>

static int open_gate(lua_State *L)
{
    cl_event gate = lua_touserdata(L, lua_upvalueindex(1));
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    return 0;
}

/* (buffer) -> an event of its context, and a function that ends the event, to be called once */
int new_gate(lua_State *L)
{
    const clengine_buffer buffer = clengine_check_buffer(L, 1, CLENGINE_READ);
    cl_event gate = clCreateUserEvent(buffer.context, NULL);
    cl_event marker = NULL;
    clEnqueueMarkerWithWaitList(buffer.queue, 1, &gate, &marker);
    if (!clengine_adopt_event(L, 1, "gate", marker))
        return lua_error(L);
    clReleaseEvent(marker);
    lua_pushlightuserdata(L, gate);
    lua_pushcclosure(L, open_gate, 1);
    return 2;
}
