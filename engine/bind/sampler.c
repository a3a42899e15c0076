/* Samplers. */
#include "bind.h"

/* context:sampler([{ normalized, addressing, filter }]) -> sampler */
int bind_new_sampler(lua_State *L)
{
    static const char *const addressings[] = {"clamp_to_edge",   "clamp", "repeat",
                                              "mirrored_repeat", "none",  NULL};
    static const cl_addressing_mode modes[] = {CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT,
                                               CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_NONE};
    static const char *const filters[] = {"nearest", "linear", NULL};
    cle_context *context = bind_open_self(L, &bind_context_class);
    bind_check_options(L, 2, (const char *const[]){"normalized", "addressing", "filter", NULL});
    const bool normalized = bind_option_flag(L, 2, "normalized", false);
    const int addressing = bind_option_choice(L, 2, "addressing", addressings, 0);
    const int filter = bind_option_choice(L, 2, "filter", filters, 0);
    cle_sampler *sampler = bind_new_beside(L, &bind_sampler_class, 1);
    lua_pushfstring(L, "sampler (%s, %s%s)", filters[filter], addressings[addressing],
                    normalized ? ", normalized" : "");
    lua_setiuservalue(L, -2, BIND_KEPT);
    cle_error error;
    if (!cle_sampler_open(sampler, context, normalized, modes[addressing], filter == 1, &error))
        bind_raise(L, &error);
    return 1;
}

static int describe(lua_State *L)
{
    lua_getiuservalue(L, 1, BIND_KEPT);
    return 1;
}

const bind_class bind_sampler_class = {
    .name = "sampler",
    .size = sizeof(cle_sampler),
    .describe = describe,
    .properties = (const luaL_Reg[]){{"context", bind_get_context}, {NULL, NULL}},
};
