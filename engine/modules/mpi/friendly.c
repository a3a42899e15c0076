/* The messages of clengine.mpi: whole arrays of any size, and Lua values. */
#include "module.h"

#include <limits.h>

enum { COMM = 1, CONTENTS, DESTINATION, SEND_TAG, SCRATCH };
enum { LEAST_SCRATCH = 4096, MOST_SCRATCH_KEPT = 64 << 20 };

static const char scratch_key;

static MPI_Datatype run = MPI_DATATYPE_NULL;

void module_free_long_run(void)
{
    if (run != MPI_DATATYPE_NULL)
        MPI_Type_free(&run);
}

/* MPI counts in ints, so a longer run is one element of its own type. MPI keeps a type that is in use. */
static MPI_Datatype long_run(size_t bytes)
{
    enum { BLOCK = 1 << 30 };
    module_free_long_run();
    MPI_Datatype block = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(BLOCK, MPI_BYTE, &block);
    const size_t rest = bytes % BLOCK;
    MPI_Type_create_struct(2, (int[]){(int)(bytes / BLOCK), (int)rest},
                           (MPI_Aint[]){0, (MPI_Aint)(bytes - rest)}, (MPI_Datatype[]){block, MPI_BYTE},
                           &run);
    MPI_Type_free(&block);
    MPI_Type_commit(&run);
    return run;
}

static module_message as_message(void *data, size_t bytes, int index)
{
    return bytes <= INT_MAX ? (module_message){data, (int)bytes, MPI_BYTE, bytes, index, false}
                            : (module_message){data, 1, long_run(bytes), bytes, index, false};
}

static module_message whole(clengine_array array)
{
    return as_message(array.data, array.count * array.element_size, CONTENTS);
}

static int return_envelope(lua_State *L, const MPI_Status *status)
{
    lua_pushinteger(L, status->MPI_SOURCE);
    lua_pushinteger(L, status->MPI_TAG);
    return 3;
}

static int return_received(lua_State *L, const MPI_Status *status, size_t bytes, size_t element_size)
{
    if (bytes % element_size != 0)
        module_fail(
            L, "the %zu bytes from rank %d are not a whole number of the array's elements, which take %zu",
            bytes, status->MPI_SOURCE, element_size);
    lua_pushinteger(L, (lua_Integer)(bytes / element_size));
    return return_envelope(L, status);
}

/* Pushes an array of at least `bytes`. Until it is kept again, no other call can use it: not one from a
 * finalizer, nor one after an interruption that left it in flight. */
static clengine_array take_scratch(lua_State *L, size_t bytes)
{
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &scratch_key) == LUA_TUSERDATA) {
        const clengine_array scratch = module_check_array(L, -1, CLENGINE_READ_WRITE);
        lua_pushboolean(L, false);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &scratch_key);
        if (scratch.count >= bytes)
            return scratch;
    }
    lua_pop(L, 1);
    return clengine_new_array(L, "uchar", bytes + bytes / 8 + LEAST_SCRATCH);
}

static void keep_scratch(lua_State *L, int index, size_t bytes)
{
    if (bytes > MOST_SCRATCH_KEPT)
        return;
    lua_pushvalue(L, index);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &scratch_key);
}

/* Encodes into the array at SCRATCH, the top of the stack, which it replaces if that is too small. */
static module_message encode(lua_State *L, clengine_array scratch)
{
    for (;;) {
        const size_t size = module_encode(L, CONTENTS, scratch.data, scratch.count);
        if (size <= scratch.count)
            return as_message(scratch.data, size, SCRATCH);
        lua_pop(L, 1);
        scratch = clengine_new_array(L, "uchar", size);
    }
}

enum { WRITE_BACK = 5 };

/* A table with the metamethod __array, such as a tensor, gives an array in its place, and a function that
 * copies the array back. */
static bool convert_contents(lua_State *L)
{
    if (!lua_istable(L, CONTENTS))
        return false;
    lua_settop(L, WRITE_BACK - 1);
    if (luaL_getmetafield(L, CONTENTS, "__array") == LUA_TNIL)
        return false;
    lua_pushvalue(L, CONTENTS);
    lua_call(L, 1, 2);
    lua_insert(L, -2);
    lua_replace(L, CONTENTS);
    return true;
}

static module_peer check_destination(lua_State *L)
{
    return module_check_destination(L, DESTINATION, module_check_comm(L, COMM));
}

/* (comm, value, destination, tag) */
static int send_value(lua_State *L)
{
    lua_settop(L, SEND_TAG);
    const module_message message = encode(L, take_scratch(L, 0));
    module_send(L, MPI_Isend, &message, check_destination(L));
    keep_scratch(L, SCRATCH, message.bytes);
    return 0;
}

/* (comm, value, destination, tag) -> request */
static int isend_value(lua_State *L)
{
    lua_settop(L, SEND_TAG);
    const module_message message = encode(L, clengine_new_array(L, "uchar", 0));
    module_operation **slot = module_new_row(L, MODULE_REQUEST, 1)->items;
    module_start_send(L, slot, MPI_Isend, &message, check_destination(L));
    return 1;
}

/* (comm, source, tag) -> value, source, tag */
static int receive_value(lua_State *L)
{
    const module_peer from = module_check_source(L, 2, module_check_comm(L, COMM));
    MPI_Message matched = MPI_MESSAGE_NULL;
    MPI_Status status;
    const size_t bytes = module_match(L, from, &matched, &status);
    const clengine_array scratch = take_scratch(L, bytes);
    module_check_running(L);
    const module_message room = as_message(scratch.data, bytes, lua_gettop(L));
    module_receive_matched(L, &room, &matched, bytes, &status);
    if (from.rank == MPI_PROC_NULL)
        lua_pushnil(L);
    else
        module_decode(L, scratch.data, bytes);
    keep_scratch(L, room.index, bytes);
    return return_envelope(L, &status);
}

static const module_comm *bound_comm(lua_State *L)
{
    if (!lua_istable(L, COMM))
        module_fail(L, "call it with a colon, not a dot");
    const module_comm *comm = lua_touserdata(L, lua_upvalueindex(2));
    module_check_usable(L, comm);
    return comm;
}

/* (self, array, destination, tag) */
static int send_array(lua_State *L)
{
    convert_contents(L);
    const module_peer to = module_check_destination(L, DESTINATION, bound_comm(L));
    const module_message message = whole(module_check_array(L, CONTENTS, CLENGINE_READ));
    module_send(L, MPI_Isend, &message, to);
    return 0;
}

/* (comm, array, destination, tag) -> request */
static int isend_array(lua_State *L)
{
    convert_contents(L);
    lua_settop(L, 4);
    module_operation **slot = module_new_row(L, MODULE_REQUEST, 1)->items;
    const module_peer to = check_destination(L);
    const module_message message = whole(module_check_array(L, CONTENTS, CLENGINE_READ));
    module_start_send(L, slot, MPI_Isend, &message, to);
    return 1;
}

/* (self, array, source, tag) -> count, source, tag */
static int receive_array(lua_State *L)
{
    const bool is_converted = convert_contents(L);
    const module_peer from = module_check_source(L, 3, bound_comm(L));
    const clengine_array array = module_check_array(L, CONTENTS, CLENGINE_READ_WRITE);
    const module_message room = whole(array);
    MPI_Status status;
    const size_t bytes = module_receive(L, &room, from, &status);
    if (is_converted) {
        lua_pushvalue(L, WRITE_BACK);
        lua_call(L, 0, 0);
    }
    return return_received(L, &status, bytes, array.element_size);
}

/* (comm) -> its methods send_array and receive_array. Closing over it spares each message a Lua call and a
 * check of its type. */
static int bind_array_methods(lua_State *L)
{
    module_check_comm(L, COMM);
    lua_pushliteral(L, "comm:send_array");
    lua_pushvalue(L, COMM);
    lua_pushcclosure(L, send_array, 2);
    lua_pushliteral(L, "comm:receive_array");
    lua_pushvalue(L, COMM);
    lua_pushcclosure(L, receive_array, 2);
    return 2;
}

/* (comm, array, source, tag) -> request */
static int ireceive_array(lua_State *L)
{
    lua_settop(L, 4);
    module_operation **slot = module_new_row(L, MODULE_REQUEST, 1)->items;
    const module_peer from = module_check_source(L, 3, module_check_comm(L, COMM));
    const module_message room = whole(module_check_array(L, CONTENTS, CLENGINE_READ_WRITE));
    module_start_receive(L, slot, &room, from);
    return 1;
}

/* (request, element size) -> count, source, tag; for a send, which has no size, nothing */
static int wait_for(lua_State *L)
{
    module_check_running(L);
    const module_row *request = module_check(L, 1, MODULE_REQUEST, "request");
    MPI_Status status;
    module_complete(L, request->items, &status);
    if (lua_isnoneornil(L, 2))
        return 0;
    const size_t element_size = (size_t)module_check_integer(L, 2, "element size", 1, INT_MAX);
    return return_received(L, &status, module_status_bytes(&status), element_size);
}

/* (request) -> whether it has ended */
static int has_ended(lua_State *L)
{
    module_check_running(L);
    const module_row *request = module_check(L, 1, MODULE_REQUEST, "request");
    lua_pushboolean(L, module_has_ended(*(module_operation **)request->items));
    return 1;
}

/* (comm, source, tag, seconds) -> bytes, source, tag; or nil after that long */
static int probe(lua_State *L)
{
    const module_peer from = module_check_source(L, 2, module_check_comm(L, COMM));
    if (lua_type(L, 4) != LUA_TNUMBER || !(lua_tonumber(L, 4) >= 0))
        module_fail_type(L, 4, "timeout", "seconds");
    const double deadline = MPI_Wtime() + lua_tonumber(L, 4);
    /* Open MPI reads new messages only after a probe has failed, so it takes two to see one. */
    for (module_backoff backoff = {0};; module_back_off(L, &backoff)) {
        int has_come = 0;
        MPI_Status status;
        module_check_code(L, MPI_Iprobe(from.rank, from.tag, from.comm, &has_come, &status));
        if (has_come)
            return return_received(L, &status, module_status_bytes(&status), 1);
        if (backoff.polls > 0 && MPI_Wtime() >= deadline)
            break;
    }
    lua_pushnil(L);
    return 1;
}

const luaL_Reg module_friendly_functions[] = {
    {"bind_array_methods", bind_array_methods},
    {"cause", module_cause},
    {"defer_termination", module_defer_termination},
    {"has_ended", has_ended},
    {"ireceive_array", ireceive_array},
    {"isend", isend_value},
    {"isend_array", isend_array},
    {"probe", probe},
    {"receive", receive_value},
    {"send", send_value},
    {"share_cores", module_share_cores},
    {"wait", wait_for},
    {NULL, NULL},
};
