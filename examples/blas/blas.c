/* A native module that runs CLBlast on a script's buffers. docs/embedding.md says how to build it. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <clengine.h>
#include <string.h>

static clengine_buffer check_floats(lua_State *L, int index, clengine_access access)
{
    const clengine_buffer buffer = clengine_check_buffer(L, index, access);
    luaL_argcheck(L, strcmp(buffer.type, "float") == 0, index, "expected a buffer of float");
    return buffer;
}

/* blas.gemv(matrix, x, y) -> event. It queues y = matrix x, where the matrix has #y rows of #x. */
static int gemv(lua_State *L)
{
    const clengine_buffer matrix = check_floats(L, 1, CLENGINE_READ);
    const clengine_buffer x = check_floats(L, 2, CLENGINE_READ);
    clengine_buffer y = check_floats(L, 3, CLENGINE_READ_WRITE);
    luaL_argcheck(L, matrix.context == y.context && x.context == y.context, 3, "expected one context");
    luaL_argcheck(L, x.count && matrix.count % x.count == 0 && matrix.count / x.count == y.count, 1,
                  "expected #y rows of #x");

    cl_event event = NULL;
    const CLBlastStatusCode status =
        CLBlastSgemv(CLBlastLayoutRowMajor, CLBlastTransposeNo, y.count, x.count, 1, matrix.memory,
                     matrix.offset / sizeof(float), x.count, x.memory, x.offset / sizeof(float), 1, 0,
                     y.memory, y.offset / sizeof(float), 1, &y.queue, &event);
    if (status != CLBlastSuccess)
        return luaL_error(L, "CLBlastSgemv failed with status %d", status);
    const bool is_adopted = clengine_adopt_event(L, 3, "gemv", event);
    clReleaseEvent(event);
    return is_adopted ? 1 : lua_error(L);
}

int luaopen_blas(lua_State *L)
{
    static const luaL_Reg functions[] = {{"gemv", gemv}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
