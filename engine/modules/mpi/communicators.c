/* lua-mpi's calls that ask about communicators, make them and free them. */
#include "module.h"

#include <limits.h>

static module_comm *check_variable(lua_State *L, int index, const char *what)
{
    module_comm *comm = module_check(L, index, MODULE_COMM, what);
    if (comm->is_constant)
        module_fail(L, "%s: expected a handle from MPI.Comm(), got one of MPI's constants", what);
    return comm;
}

static int return_made(lua_State *L, int code, module_comm *result, const MPI_Comm *made)
{
    module_check_code(L, code);
    *result = (module_comm){.handle = *made};
    if (*made != MPI_COMM_NULL)
        MPI_Comm_set_errhandler(*made, MPI_ERRORS_RETURN);
    return module_return(L, MPI_SUCCESS);
}

static int check_key(lua_State *L)
{
    return (int)module_check_integer(L, 3, "key", INT_MIN, INT_MAX);
}

static int comm_rank(lua_State *L)
{
    module_store_int(L, 2, "rank", module_check_comm(L, 1)->rank);
    return module_return(L, MPI_SUCCESS);
}

static int comm_size(lua_State *L)
{
    module_store_int(L, 2, "size", module_check_comm(L, 1)->size);
    return module_return(L, MPI_SUCCESS);
}

/* (comm, comm, result) */
static int comm_compare(lua_State *L)
{
    int result = 0;
    const int code =
        MPI_Comm_compare(module_check_comm(L, 1)->handle, module_check_comm(L, 2)->handle, &result);
    module_store_int(L, 3, "result", result);
    return module_return(L, code);
}

/* (comm, newcomm) */
static int comm_dup(lua_State *L)
{
    module_comm *comm = module_check_comm(L, 1);
    module_comm *result = check_variable(L, 2, "newcomm");
    module_synchronise(L, comm);
    MPI_Comm made = MPI_COMM_NULL;
    return return_made(L, MPI_Comm_dup(comm->handle, &made), result, &made);
}

/* (comm, color, key, newcomm) */
static int comm_split(lua_State *L)
{
    module_comm *comm = module_check_comm(L, 1);
    const bool stays_out = lua_tointeger(L, 2) == MPI_UNDEFINED;
    const int colour = stays_out ? MPI_UNDEFINED : (int)module_check_integer(L, 2, "color", 0, INT_MAX);
    const int key = check_key(L);
    module_comm *result = check_variable(L, 4, "newcomm");
    module_synchronise(L, comm);
    MPI_Comm made = MPI_COMM_NULL;
    return return_made(L, MPI_Comm_split(comm->handle, colour, key, &made), result, &made);
}

/* (comm, split_type, key, info, newcomm) */
static int comm_split_type(lua_State *L)
{
    module_comm *comm = module_check_comm(L, 1);
    const lua_Integer type = lua_tointeger(L, 2);
    if (!lua_isnumber(L, 2) || (type != MPI_COMM_TYPE_SHARED && type != MPI_UNDEFINED))
        module_fail_type(L, 2, "split_type", "MPI.COMM_TYPE_SHARED or MPI.UNDEFINED");
    const int key = check_key(L);
    module_comm *result = check_variable(L, 5, "newcomm");
    module_synchronise(L, comm);
    MPI_Comm made = MPI_COMM_NULL;
    return return_made(L, MPI_Comm_split_type(comm->handle, (int)type, key, MPI_INFO_NULL, &made), result,
                       &made);
}

static int comm_free(lua_State *L)
{
    module_check_comm(L, 1);
    module_close_inbox();
    return module_return(L, MPI_Comm_free(&check_variable(L, 1, "comm")->handle));
}

const luaL_Reg module_communicator_functions[] = {
    {"Comm_compare", comm_compare},
    {"Comm_dup", comm_dup},
    {"Comm_free", comm_free},
    {"Comm_rank", comm_rank},
    {"Comm_size", comm_size},
    {"Comm_split", comm_split},
    {"Comm_split_type", comm_split_type},
    {NULL, NULL},
};
