/* lua-mpi's calls from one rank to another. Each has the arguments of its C namesake. */
#include "module.h"

static module_operation **check_slot(lua_State *L, int index)
{
    return ((module_row *)module_check(L, index, MODULE_REQUEST, "request"))->items;
}

/* The status at `index`, or the spare one if the script ignores it. */
static MPI_Status *check_status(lua_State *L, int index, MPI_Status *spare)
{
    MPI_Status *status = module_check_status(L, index);
    return status ? status : spare;
}

/* (buffer, count, datatype, destination, tag, comm[, request]) */
static int send_with(lua_State *L, module_sender *sender, bool blocks)
{
    module_accept_string(L, 1);
    const module_peer to = module_check_destination(L, 4, module_check_comm(L, 6));
    const module_message message = module_check_message(L, 1, CLENGINE_READ);
    if (blocks)
        module_send(L, sender, &message, to);
    else
        module_start_send(L, check_slot(L, 7), sender, &message, to);
    return module_return(L, MPI_SUCCESS);
}

static int send(lua_State *L)
{
    return send_with(L, MPI_Isend, true);
}

static int ssend(lua_State *L)
{
    return send_with(L, MPI_Issend, true);
}

static int isend(lua_State *L)
{
    return send_with(L, MPI_Isend, false);
}

static int issend(lua_State *L)
{
    return send_with(L, MPI_Issend, false);
}

/* (buffer, count, datatype, source, tag, comm, status) */
static int recv(lua_State *L)
{
    MPI_Status spare;
    const module_peer from = module_check_source(L, 4, module_check_comm(L, 6));
    const module_message room = module_check_message(L, 1, CLENGINE_READ_WRITE);
    module_receive(L, &room, from, check_status(L, 7, &spare));
    return module_return(L, MPI_SUCCESS);
}

/* (buffer, count, datatype, source, tag, comm, request) */
static int irecv(lua_State *L)
{
    const module_peer from = module_check_source(L, 4, module_check_comm(L, 6));
    const module_message room = module_check_message(L, 1, CLENGINE_READ_WRITE);
    module_start_receive(L, check_slot(L, 7), &room, from);
    return module_return(L, MPI_SUCCESS);
}

/* (buffer, count, datatype, destination, tag, buffer, count, datatype, source, tag, comm, status) */
static int sendrecv(lua_State *L)
{
    lua_settop(L, 12);
    module_accept_string(L, 1);
    /* If the receive raises, the collector looks after the send. */
    module_operation **sending = module_new_row(L, MODULE_REQUEST, 1)->items;
    const module_comm *comm = module_check_comm(L, 11);
    const module_peer to = module_check_destination(L, 4, comm);
    const module_peer from = module_check_source(L, 9, comm);
    const module_message message = module_check_message(L, 1, CLENGINE_READ);
    const module_message room = module_check_message(L, 6, CLENGINE_READ_WRITE);
    MPI_Status spare;
    MPI_Status *status = check_status(L, 12, &spare);
    module_start_send(L, sending, MPI_Isend, &message, to);
    module_receive(L, &room, from, status);
    module_complete(L, sending, NULL);
    return module_return(L, MPI_SUCCESS);
}

/* (buffer, count, datatype, destination, tag, source, tag, comm, status): it sends a copy. */
static int sendrecv_replace(lua_State *L)
{
    lua_settop(L, 9);
    size_t bytes = 0;
    const void *data = module_check_bytes(L, 1, CLENGINE_READ_WRITE, "buffer", &bytes);
    for (int i = 1; i <= 3; i++)
        lua_pushvalue(L, i);
    lua_rotate(L, 6, 3);
    lua_pushlstring(L, data, bytes);
    lua_replace(L, 1);
    return sendrecv(L);
}

/* (source, tag, comm, status) */
static int probe(lua_State *L)
{
    MPI_Status spare;
    const module_peer from = module_check_source(L, 1, module_check_comm(L, 3));
    MPI_Status *status = check_status(L, 4, &spare);
    for (module_backoff backoff = {0};; module_back_off(L, &backoff)) {
        int has_come = 0;
        const int code = MPI_Iprobe(from.rank, from.tag, from.comm, &has_come, status);
        if (has_come || code != MPI_SUCCESS)
            return module_return(L, code);
    }
}

/* (source, tag, comm, flag, status) */
static int iprobe(lua_State *L)
{
    MPI_Status spare;
    const module_peer from = module_check_source(L, 1, module_check_comm(L, 3));
    int has_come = 0;
    const int code = MPI_Iprobe(from.rank, from.tag, from.comm, &has_come, check_status(L, 5, &spare));
    module_store_int(L, 4, "flag", has_come);
    return module_return(L, code);
}

/* (status, datatype, count) */
static int get_count(lua_State *L)
{
    module_check_running(L);
    const module_row *status = module_check(L, 1, MODULE_STATUS, "status");
    const module_datatype *type = module_check(L, 2, MODULE_DATATYPE, "datatype");
    int count = 0;
    const int code = MPI_Get_count(status->items, type->handle, &count);
    module_store_int(L, 3, "count", count);
    return module_return(L, code);
}

/* (datatype, size) */
static int type_size(lua_State *L)
{
    const module_datatype *type = module_check(L, 1, MODULE_DATATYPE, "datatype");
    module_store_int(L, 2, "size", (int)type->size);
    return module_return(L, MPI_SUCCESS);
}

/* A ready send may always be carried out as a standard one, which is safe if the receiver is not ready. */
const luaL_Reg module_message_functions[] = {
    {"Get_count", get_count}, {"Iprobe", iprobe},       {"Irecv", irecv},
    {"Irsend", isend},        {"Isend", isend},         {"Issend", issend},
    {"Probe", probe},         {"Recv", recv},           {"Rsend", send},
    {"Send", send},           {"Sendrecv", sendrecv},   {"Sendrecv_replace", sendrecv_replace},
    {"Ssend", ssend},         {"Type_size", type_size}, {NULL, NULL},
};
