/* MPI's handles and constants as Lua values. */
#include "module.h"

#include <limits.h>
#include <string.h>

static const struct {
    const char *name, *expected;
} kinds[MODULE_KINDS] = {
    [MODULE_BUFFER] = {"buffer", "a buffer from buffer.new_buffer"},
    [MODULE_COMM] = {"MPI::Comm", "a communicator such as MPI.COMM_WORLD"},
    [MODULE_DATATYPE] = {"MPI::Datatype", "a datatype such as MPI.BYTE"},
    [MODULE_IN_PLACE] = {"MPI::IN_PLACE", "MPI.IN_PLACE"},
    [MODULE_OP] = {"MPI::Op", "an operation such as MPI.SUM"},
    [MODULE_REQUEST] = {"MPI::Request", "a request from MPI.Request()"},
    [MODULE_STATUS] = {"MPI::Status", "a status from MPI.Status()"},
};

/* Comparing addresses is several times as fast as luaL_testudata, and every message pays for it. */
static const void *metatables[MODULE_KINDS];

void module_define(lua_State *L, module_kind kind, const luaL_Reg *metamethods)
{
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &metatables[kind]) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushstring(L, kinds[kind].name);
        luaL_setfuncs(L, metamethods, 1);
        lua_pushstring(L, kinds[kind].name);
        lua_pushvalue(L, -1);
        lua_setfield(L, -3, "__name");
        lua_setfield(L, -2, "__metatable");
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &metatables[kind]);
    }
    metatables[kind] = lua_topointer(L, -1);
    lua_pop(L, 1);
}

void *module_new(lua_State *L, module_kind kind, size_t size)
{
    void *handle = memset(lua_newuserdatauv(L, size, 1), 0, size);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &metatables[kind]);
    lua_setmetatable(L, -2);
    return handle;
}

void *module_test(lua_State *L, int index, module_kind kind)
{
    void *handle = lua_touserdata(L, index);
    if (!handle || !lua_getmetatable(L, index))
        return NULL;
    const bool matches = lua_topointer(L, -1) == metatables[kind];
    lua_pop(L, 1);
    return matches ? handle : NULL;
}

void *module_check(lua_State *L, int index, module_kind kind, const char *what)
{
    void *handle = module_test(L, index, kind);
    if (!handle)
        module_fail_type(L, index, what, kinds[kind].expected);
    return handle;
}

static size_t item_size(module_kind kind)
{
    return kind == MODULE_STATUS ? sizeof(MPI_Status) : sizeof(module_operation *);
}

module_row *module_new_row(lua_State *L, module_kind kind, size_t count)
{
    module_row *row = module_new(L, kind, sizeof *row + count * item_size(kind));
    *row = (module_row){.items = row + 1, .count = count};
    return row;
}

static int new_row(lua_State *L, module_kind kind)
{
    module_new_row(L, kind,
                   lua_isnoneornil(L, 1) ? 1 : (size_t)module_check_integer(L, 1, "count", 1, INT_MAX));
    return 1;
}

static int view_row(lua_State *L, module_kind kind)
{
    const module_row *row = module_check(L, 1, kind, "handle");
    const size_t first = (size_t)module_check_integer(L, 2, "index", 0, (lua_Integer)row->count - 1);
    module_row *view = module_new(L, kind, sizeof *view);
    *view = (module_row){(char *)row->items + first * item_size(kind), row->count - first, true};
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    return 1;
}

static int row_length(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)((module_row *)lua_touserdata(L, 1))->count);
    return 1;
}

static int new_request(lua_State *L)
{
    return new_row(L, MODULE_REQUEST);
}

static int index_request(lua_State *L)
{
    return lua_type(L, 2) == LUA_TNUMBER ? view_row(L, MODULE_REQUEST) : 0;
}

static int collect_request(lua_State *L)
{
    const module_row *row = module_check(L, 1, MODULE_REQUEST, "request");
    for (size_t i = 0; !row->is_view && i < row->count; i++)
        module_abandon((module_operation **)row->items + i);
    return 0;
}

/* Only for comparing with MPI.REQUEST_NULL: each operation has one slot. */
static int same_request(lua_State *L)
{
    const module_row *a = module_test(L, 1, MODULE_REQUEST);
    const module_row *b = module_test(L, 2, MODULE_REQUEST);
    lua_pushboolean(L, a && b && *(module_operation **)a->items == *(module_operation **)b->items);
    return 1;
}

static int new_status(lua_State *L)
{
    return new_row(L, MODULE_STATUS);
}

static int index_status(lua_State *L)
{
    if (lua_type(L, 2) != LUA_TSTRING)
        return view_row(L, MODULE_STATUS);
    const MPI_Status *status = module_check_status(L, 1);
    const struct {
        const char *name, *c_name;
        int value;
    } fields[] = {{"source", "MPI_SOURCE", status->MPI_SOURCE},
                  {"tag", "MPI_TAG", status->MPI_TAG},
                  {"error", "MPI_ERROR", status->MPI_ERROR}};
    const char *key = lua_tostring(L, 2);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (strcmp(key, fields[i].name) == 0 || strcmp(key, fields[i].c_name) == 0) {
            lua_pushinteger(L, fields[i].value);
            return 1;
        }
    return 0;
}

static int new_comm(lua_State *L)
{
    ((module_comm *)module_new(L, MODULE_COMM, sizeof(module_comm)))->handle = MPI_COMM_NULL;
    return 1;
}

static int same_comm(lua_State *L)
{
    const module_comm *a = module_test(L, 1, MODULE_COMM);
    const module_comm *b = module_test(L, 2, MODULE_COMM);
    lua_pushboolean(L, a && b && a->handle == b->handle);
    return 1;
}

void module_define_handles(lua_State *L)
{
    static const luaL_Reg none[] = {{NULL, NULL}};
    module_define(L, MODULE_DATATYPE, none);
    module_define(L, MODULE_IN_PLACE, none);
    module_define(L, MODULE_OP, none);
    module_define(L, MODULE_COMM, (const luaL_Reg[]){{"__eq", same_comm}, {NULL, NULL}});
    module_define(L, MODULE_STATUS,
                  (const luaL_Reg[]){{"__index", index_status}, {"__len", row_length}, {NULL, NULL}});
    module_define(L, MODULE_REQUEST,
                  (const luaL_Reg[]){{"__index", index_request},
                                     {"__len", row_length},
                                     {"__eq", same_request},
                                     {"__gc", collect_request},
                                     {NULL, NULL}});
}

const luaL_Reg module_handle_functions[] = {
    {"Comm", new_comm}, {"Request", new_request}, {"Status", new_status}, {NULL, NULL}};

/* clang-format off */
#define PLAIN(name, arithmetic, type) {#name, MPI_##name, MODULE_##arithmetic, sizeof(type), sizeof(type), 0}
#define PAIR(name, arithmetic, type) \
    {#name, MPI_##name, MODULE_##arithmetic, sizeof(type) + sizeof(int), sizeof(struct { type value; int place; }), 0}
#define OP(name) {#name, MPI_##name, 0}
#define NAMED(name) {#name, MPI_##name}

static const module_datatype datatypes[] = {
    PLAIN(BYTE, UNSIGNED, char), PLAIN(PACKED, OTHER, char), PLAIN(CHAR, SIGNED, char),
    PLAIN(SIGNED_CHAR, SIGNED, char), PLAIN(UNSIGNED_CHAR, UNSIGNED, char),
    PLAIN(SHORT, SIGNED, short), PLAIN(UNSIGNED_SHORT, UNSIGNED, short),
    PLAIN(INT, SIGNED, int), PLAIN(UNSIGNED, UNSIGNED, int),
    PLAIN(LONG, SIGNED, long), PLAIN(UNSIGNED_LONG, UNSIGNED, long),
    PLAIN(LONG_LONG, SIGNED, long long), PLAIN(LONG_LONG_INT, SIGNED, long long),
    PLAIN(UNSIGNED_LONG_LONG, UNSIGNED, long long),
    PLAIN(INT8_T, SIGNED, int8_t), PLAIN(UINT8_T, UNSIGNED, uint8_t),
    PLAIN(INT16_T, SIGNED, int16_t), PLAIN(UINT16_T, UNSIGNED, uint16_t),
    PLAIN(INT32_T, SIGNED, int32_t), PLAIN(UINT32_T, UNSIGNED, uint32_t),
    PLAIN(INT64_T, SIGNED, int64_t), PLAIN(UINT64_T, UNSIGNED, uint64_t),
    PLAIN(FLOAT, FLOAT, float), PLAIN(DOUBLE, FLOAT, double), PLAIN(LONG_DOUBLE, FLOAT, long double),
    PAIR(SHORT_INT, OTHER, short), PAIR(2INT, OTHER, int), PAIR(LONG_INT, OTHER, long),
    PAIR(FLOAT_INT, FLOAT_PAIR, float), PAIR(DOUBLE_INT, FLOAT_PAIR, double),
    PAIR(LONG_DOUBLE_INT, FLOAT_PAIR, long double),
};

static const module_op ops[] = {
    OP(MAX), OP(MIN), OP(SUM), OP(PROD), OP(LAND), OP(BAND), OP(LOR), OP(BOR), OP(LXOR), OP(BXOR),
    OP(MINLOC), OP(MAXLOC),
};

static const struct {
    const char *name;
    int value;
} integers[] = {
    NAMED(ANY_SOURCE), NAMED(ANY_TAG), NAMED(PROC_NULL), NAMED(ROOT), NAMED(UNDEFINED), NAMED(COMM_TYPE_SHARED),
    NAMED(MAX_PROCESSOR_NAME), NAMED(MAX_ERROR_STRING), NAMED(MAX_OBJECT_NAME),
    NAMED(IDENT), NAMED(CONGRUENT), NAMED(SIMILAR), NAMED(UNEQUAL),
    NAMED(SUCCESS), NAMED(ERR_BUFFER), NAMED(ERR_COUNT), NAMED(ERR_TYPE), NAMED(ERR_TAG), NAMED(ERR_COMM),
    NAMED(ERR_RANK), NAMED(ERR_ROOT), NAMED(ERR_GROUP), NAMED(ERR_OP), NAMED(ERR_TOPOLOGY), NAMED(ERR_DIMS),
    NAMED(ERR_ARG), NAMED(ERR_UNKNOWN), NAMED(ERR_TRUNCATE), NAMED(ERR_OTHER), NAMED(ERR_INTERN),
    NAMED(ERR_IN_STATUS), NAMED(ERR_PENDING), NAMED(ERR_REQUEST), NAMED(ERR_LASTCODE),
};

static const struct {
    const char *name;
    MPI_Comm handle;
} comms[] = {NAMED(COMM_WORLD), NAMED(COMM_SELF), NAMED(COMM_NULL)};
/* clang-format on */

#define LENGTH(list) ((int)(sizeof(list) / sizeof *(list)))

/* MPI.STATUS_IGNORE and MPI.INFO_NULL need no entry: nil stands for them. */
void module_add_constants(lua_State *L)
{
    for (int i = 0; i < LENGTH(datatypes); i++) {
        module_datatype *type = module_new(L, MODULE_DATATYPE, sizeof *type);
        *type = datatypes[i];
        type->number = i;
        lua_setfield(L, -2, type->name);
    }
    for (int i = 0; i < LENGTH(ops); i++) {
        module_op *op = module_new(L, MODULE_OP, sizeof *op);
        *op = ops[i];
        op->number = i;
        lua_setfield(L, -2, op->name);
    }
    for (int i = 0; i < LENGTH(integers); i++) {
        lua_pushinteger(L, integers[i].value);
        lua_setfield(L, -2, integers[i].name);
    }
    for (int i = 0; i < LENGTH(comms); i++) {
        module_comm *comm = module_new(L, MODULE_COMM, sizeof *comm);
        *comm = (module_comm){.handle = comms[i].handle, .is_constant = true};
        lua_setfield(L, -2, comms[i].name);
    }
    module_new(L, MODULE_IN_PLACE, 1);
    lua_setfield(L, -2, "IN_PLACE");
    module_new_row(L, MODULE_REQUEST, 1);
    lua_setfield(L, -2, "REQUEST_NULL");
}
