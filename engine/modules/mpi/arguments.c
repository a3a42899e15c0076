/* Checks of arguments, and the errors that they raise. */
#include "module.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char failure_key;

/* The position is the nearest one in Lua outside the engine's own modules. */
static void push_position(lua_State *L)
{
    static const char own[] = "=clengine/";
    lua_Debug frame;
    int level = 1;
    while (lua_getstack(L, level, &frame) && lua_getinfo(L, "S", &frame) &&
           (strcmp(frame.what, "C") == 0 || strncmp(frame.source, own, strlen(own)) == 0))
        level++;
    luaL_where(L, level);
}

void module_fail(lua_State *L, const char *format, ...)
{
    char message[512];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    luaL_checkstack(L, 5, NULL);
    push_position(L);
    lua_pushfstring(L, "%s: %s", lua_tostring(L, lua_upvalueindex(1)), message);
    lua_concat(L, 2);
    lua_createtable(L, 0, 1);
    lua_pushvalue(L, -2);
    lua_pushstring(L, message);
    lua_rawset(L, -3);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &failure_key);
    lua_error(L);
    __builtin_unreachable();
}

int module_cause(lua_State *L)
{
    lua_settop(L, 1);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &failure_key) == LUA_TTABLE) {
        lua_pushvalue(L, 1);
        lua_rawget(L, -2);
    }
    return 1;
}

clengine_array module_check_array(lua_State *L, int index, clengine_access access)
{
    clengine_array array;
    if (clengine_to_array(L, index, access, &array))
        return array;
    const char *cause = lua_tostring(L, -1);
    if (strcmp(cause, "interrupted") == 0)
        lua_error(L);
    module_fail(L, "%s", cause);
}

void module_fail_type(lua_State *L, int index, const char *what, const char *expected)
{
    const int type = lua_type(L, index);
    if (type == LUA_TSTRING)
        module_fail(L, "%s: expected %s, got the string \"%.40s\"", what, expected, lua_tostring(L, index));
    if (type == LUA_TNUMBER || type == LUA_TBOOLEAN)
        module_fail(L, "%s: expected %s, got %s", what, expected, luaL_tolstring(L, index, NULL));
    if (type == LUA_TNONE || type == LUA_TNIL)
        module_fail(L, "%s: expected %s, got nil", what, expected);
    const bool is_named = luaL_getmetafield(L, index, "__name") == LUA_TSTRING;
    module_fail(L, "%s: expected %s, got a %s", what, expected,
                is_named ? lua_tostring(L, -1) : lua_typename(L, type));
}

int module_error_class(int code)
{
    int class = code;
    if (code != MPI_SUCCESS)
        MPI_Error_class(code, &class);
    return class;
}

/* MPICH's text for a code is a stack of many lines. */
void module_check_code(lua_State *L, int code)
{
    if (code == MPI_SUCCESS)
        return;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(module_error_class(code), text, &length);
    module_fail(L, "%s", text);
}

int module_return(lua_State *L, int code)
{
    module_check_code(L, code);
    lua_pushinteger(L, code);
    return 1;
}

static bool to_integer(lua_State *L, int index, lua_Integer *value)
{
    int is_whole = 0;
    *value = lua_tointegerx(L, index, &is_whole);
    return is_whole;
}

lua_Integer module_check_integer(lua_State *L, int index, const char *what, lua_Integer low, lua_Integer high)
{
    lua_Integer value = 0;
    if (to_integer(L, index, &value) && value >= low && value <= high)
        return value;
    char expected[80];
    snprintf(expected, sizeof expected, "a whole number from %lld to %lld", (long long)low, (long long)high);
    module_fail_type(L, index, what, expected);
}

int module_check_count(lua_State *L, int index)
{
    return (int)module_check_integer(L, index, "count", 0, INT_MAX);
}

void module_check_usable(lua_State *L, const module_comm *comm)
{
    module_check_running(L);
    if (comm->handle == MPI_COMM_NULL)
        module_fail(L, "the communicator is null: it was freed or never made, or this rank is not in it");
}

module_comm *module_check_comm(lua_State *L, int index)
{
    module_comm *comm = module_check(L, index, MODULE_COMM, "comm");
    module_check_usable(L, comm);
    if (comm->size == 0) {
        MPI_Comm_rank(comm->handle, &comm->rank);
        MPI_Comm_size(comm->handle, &comm->size);
    }
    return comm;
}

int module_check_rank(lua_State *L, int index, const module_comm *comm, const char *what)
{
    lua_Integer rank = 0;
    if (!to_integer(L, index, &rank))
        module_fail_type(L, index, what, "a rank");
    if (rank < 0 || rank >= comm->size)
        module_fail(L, "%s: rank %lld is out of range: the communicator has ranks 0 to %d", what,
                    (long long)rank, comm->size - 1);
    return (int)rank;
}

MPI_Status *module_check_status(lua_State *L, int index)
{
    return lua_isnoneornil(L, index) ? NULL
                                     : ((module_row *)module_check(L, index, MODULE_STATUS, "status"))->items;
}

/* Every message passes here, so what is right takes one call of Lua's API for each argument. */
module_peer module_check_destination(lua_State *L, int index, const module_comm *comm)
{
    lua_Integer rank = 0;
    lua_Integer tag = 0;
    if (!to_integer(L, index, &rank) || ((rank < 0 || rank >= comm->size) && rank != MPI_PROC_NULL))
        module_check_rank(L, index, comm, "destination");
    if (to_integer(L, index + 1, &tag) ? tag < 0 || tag > INT_MAX : !lua_isnoneornil(L, index + 1))
        module_check_integer(L, index + 1, "tag", 0, INT_MAX);
    return (module_peer){(int)rank, (int)tag, comm->handle};
}

module_peer module_check_source(lua_State *L, int index, const module_comm *comm)
{
    lua_Integer rank = 0;
    lua_Integer tag = 0;
    if (!to_integer(L, index, &rank))
        rank = lua_isnoneornil(L, index) ? MPI_ANY_SOURCE : module_check_rank(L, index, comm, "source");
    else if ((rank < 0 || rank >= comm->size) && rank != MPI_PROC_NULL && rank != MPI_ANY_SOURCE)
        module_check_rank(L, index, comm, "source");
    if (!to_integer(L, index + 1, &tag))
        tag = lua_isnoneornil(L, index + 1) ? MPI_ANY_TAG
                                            : module_check_integer(L, index + 1, "tag", 0, INT_MAX);
    else if ((tag < 0 || tag > INT_MAX) && tag != MPI_ANY_TAG)
        module_check_integer(L, index + 1, "tag", 0, INT_MAX);
    return (module_peer){(int)rank, (int)tag, comm->handle};
}

void module_accept_string(lua_State *L, int index)
{
    if (lua_type(L, index) != LUA_TSTRING)
        return;
    size_t length = 0;
    const char *text = lua_tolstring(L, index, &length);
    memcpy(clengine_new_array(L, "uchar", length).data, text, length);
    lua_replace(L, index);
}

void *module_check_bytes(lua_State *L, int index, clengine_access access, const char *what, size_t *bytes)
{
    if (module_test(L, index, MODULE_BUFFER)) {
        lua_getiuservalue(L, index, 1);
        lua_replace(L, index);
    } else if (lua_type(L, index) != LUA_TUSERDATA || module_test(L, index, MODULE_IN_PLACE)) {
        module_fail_type(L, index, what, "a buffer from buffer.new_buffer, or an array");
    }
    const clengine_array array = module_check_array(L, index, access);
    *bytes = array.count * array.element_size;
    return array.data;
}

void *module_check_room(lua_State *L, int index, clengine_access access, const char *what, size_t count,
                        const module_datatype *type)
{
    size_t bytes = 0;
    void *data = module_check_bytes(L, index, access, what, &bytes);
    if (count > bytes / type->extent)
        module_fail(L, "the %s is too short: it has %zu bytes, and %zu of MPI.%s take %zu", what, bytes,
                    count, type->name, count * type->extent);
    return data;
}

void module_store_int(lua_State *L, int index, const char *what, int value)
{
    size_t bytes = 0;
    void *data = module_check_bytes(L, index, CLENGINE_READ_WRITE, what, &bytes);
    if (bytes < sizeof value)
        module_fail(L, "%s: the buffer has %zu bytes, and an int takes %zu", what, bytes, sizeof value);
    memcpy(data, &value, sizeof value);
}

module_message module_check_message(lua_State *L, int index, clengine_access access)
{
    const int count = module_check_count(L, index + 1);
    const module_datatype *type = module_check(L, index + 2, MODULE_DATATYPE, "datatype");
    const char *what = access == CLENGINE_READ ? "send buffer" : "receive buffer";
    void *data = module_check_room(L, index, access, what, (size_t)count, type);
    return (module_message){
        data, count, type->handle, (size_t)count * type->size, index, type->extent > type->size};
}
