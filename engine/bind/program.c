/* Built programs. The Lua half prepares their source and explains their logs. */
#include "bind.h"

#include <string.h>

static cle_program *self(lua_State *L)
{
    cle_program *program = bind_self(L, &bind_program_class);
    cle_error error;
    if (!cle_usable(&program->object, "program", &error))
        bind_raise(L, &error);
    return program;
}

static void ask(lua_State *L, const cle_program *program, cl_uint query, size_t *size, char *text)
{
    const size_t room = text ? *size : 0;
    const bool is_log = query == CL_PROGRAM_BUILD_LOG;
    cle_error error;
    if (!cle_usable(&program->object, "program", &error))
        bind_raise(L, &error);
    const cl_int status =
        is_log ? clGetProgramBuildInfo(program->handle, program->context->device.id, query, room, text, size)
               : clGetProgramInfo(program->handle, query, room, text, size);
    /* To Intel's runtime, a program without kernels is no executable. */
    if (status != CL_INVALID_PROGRAM_EXECUTABLE &&
        !cle_check(&error, status, is_log ? "clGetProgramBuildInfo" : "clGetProgramInfo"))
        bind_raise(L, &error);
}

/* The text lives in a userdata that is left on the stack. */
static char *push_text(lua_State *L, const cle_program *program, cl_uint query)
{
    size_t size = 0;
    ask(L, program, query, &size, NULL);
    char *text = memset(lua_newuserdatauv(L, size + 1, 0), 0, size + 1);
    if (size > 0)
        ask(L, program, query, &size, text);
    return text;
}

/* The same, with each name as the source spells it. */
static char *push_restored(lua_State *L, const cle_program *program, cl_uint query)
{
    char *text = push_text(L, program, query);
    cle_program_restore_names(program->handle, text);
    return text;
}

/* native.program(context, source, options, structs by name) -> program, or nil, the driver's verdict and the
 * log */
int bind_new_program(lua_State *L)
{
    cle_context *context = bind_open_self(L, &bind_context_class);
    const char *source = bind_check_text(L, 2, "source");
    const char *options = bind_check_text(L, 3, "options");
    luaL_checktype(L, 4, LUA_TTABLE);
    cle_program *program = bind_new_beside(L, &bind_program_class, 1);
    bind_keep(L, -1, 4);
    cle_error error;
    const double start = bind_start_call(context);
    if (BIND_WITH_RETRY(L, &error, cle_program_build(program, context, source, options, &error))) {
        bind_report_call(L, "build", start, NULL);
        return 1;
    }
    if (!cle_is_open(&program->object))
        bind_raise(L, &error);
    const char *log = push_restored(L, program, CL_PROGRAM_BUILD_LOG);
    cle_close(&program->object);
    lua_pushnil(L);
    lua_pushstring(L, error.message);
    lua_pushstring(L, log);
    return 3;
}

/* program:kernel(name) -> kernel. The driver's own spelling also serves. */
static int kernel(lua_State *L)
{
    const cle_program *program = self(L);
    const char *wanted = bind_check_text(L, 2, "name");
    bind_guess guess = {.wrong = wanted};
    char *rest = push_text(L, program, CL_PROGRAM_KERNEL_NAMES);
    for (char *name = NULL; (name = strtok_r(rest, ";", &rest)); lua_pop(L, 1)) {
        const char *drivers_name = lua_pushstring(L, name);
        cle_program_restore_names(self(L)->handle, name);
        if (strcmp(name, wanted) == 0 || strcmp(drivers_name, wanted) == 0) {
            lua_replace(L, 2);
            return bind_new_kernel(L);
        }
        bind_offer(&guess, name);
    }
    bind_raise_unknown(L, &guess, "kernel");
}

static int get_kernel_names(lua_State *L)
{
    char *rest = push_restored(L, self(L), CL_PROGRAM_KERNEL_NAMES);
    lua_newtable(L);
    for (const char *name = NULL; (name = strtok_r(rest, ";", &rest));) {
        lua_pushstring(L, name);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

static int get_log(lua_State *L)
{
    lua_pushstring(L, push_restored(L, self(L), CL_PROGRAM_BUILD_LOG));
    return 1;
}

static int describe(lua_State *L)
{
    const char *names = luaL_gsub(L, push_restored(L, self(L), CL_PROGRAM_KERNEL_NAMES), ";", ", ");
    lua_pushfstring(L, "program with %s", *names ? names : "no kernel");
    return 1;
}

const bind_class bind_program_class = {
    .name = "program",
    .size = sizeof(cle_program),
    .describe = describe,
    .methods = (const luaL_Reg[]){{"kernel", kernel}, {NULL, NULL}},
    .properties = (const luaL_Reg[]){{"kernel_names", get_kernel_names},
                                     {"log", get_log},
                                     {"context", bind_get_context},
                                     {NULL, NULL}},
};
