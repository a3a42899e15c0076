/* lua-mpi's calls that wait for requests or test them. */
#include "module.h"

#include <string.h>

/* Several requests or statuses are a row, or a Lua list of single ones. `position` counts from 0. */
static void *check_item(lua_State *L, int index, module_kind kind, int position)
{
    const char *what = kind == MODULE_REQUEST ? "requests" : "statuses";
    if (lua_istable(L, index)) {
        lua_rawgeti(L, index, (lua_Integer)position + 1);
        const module_row *single = module_check(L, lua_gettop(L), kind, what);
        lua_pop(L, 1);
        return single->items;
    }
    const module_row *row = module_check(L, index, kind, what);
    if ((size_t)position >= row->count)
        module_fail(L, "the count is more than the %zu %s given", row->count, what);
    if (kind == MODULE_REQUEST)
        return (module_operation **)row->items + position;
    return (MPI_Status *)row->items + position;
}

static module_operation **check_slot(lua_State *L, int index, int position)
{
    return check_item(L, index, MODULE_REQUEST, position);
}

static MPI_Status *check_status(lua_State *L, int index, int position)
{
    return lua_isnoneornil(L, index) ? NULL : check_item(L, index, MODULE_STATUS, position);
}

/* The count at 1, checked against the requests at 2 and any statuses before anything is waited for. */
static int check_several(lua_State *L, int statuses)
{
    module_check_running(L);
    const int count = module_check_count(L, 1);
    for (int i = 0; i < count; i++) {
        check_slot(L, 2, i);
        if (statuses)
            check_status(L, statuses, i);
    }
    return count;
}

/* (request, status) */
static int wait_one(lua_State *L)
{
    module_check_running(L);
    module_complete(L, check_slot(L, 1, 0), module_check_status(L, 2));
    return module_return(L, MPI_SUCCESS);
}

/* (request, flag, status) */
static int test_one(lua_State *L)
{
    module_check_running(L);
    module_operation **slot = check_slot(L, 1, 0);
    MPI_Status *status = module_check_status(L, 3);
    const bool has_ended = module_has_ended(*slot);
    module_store_int(L, 2, "flag", has_ended);
    if (has_ended)
        module_complete(L, slot, status);
    return module_return(L, MPI_SUCCESS);
}

static int complete_all(lua_State *L, int count, int statuses)
{
    for (int i = 0; i < count; i++)
        module_complete(L, check_slot(L, 2, i), check_status(L, statuses, i));
    return module_return(L, MPI_SUCCESS);
}

/* (count, requests, statuses) */
static int wait_all(lua_State *L)
{
    return complete_all(L, check_several(L, 3), 3);
}

/* (count, requests, flag, statuses) */
static int test_all(lua_State *L)
{
    const int count = check_several(L, 4);
    bool have_ended = true;
    for (int i = 0; i < count && have_ended; i++)
        have_ended = module_has_ended(*check_slot(L, 2, i));
    module_store_int(L, 3, "flag", have_ended);
    return complete_all(L, have_ended ? count : 0, 4);
}

/* False if some requests are active and none has ended. With none active, the position is MPI_UNDEFINED. */
static bool find_ended(lua_State *L, int count, int *position)
{
    bool is_any_active = false;
    for (*position = 0; *position < count; ++*position) {
        module_operation *operation = *check_slot(L, 2, *position);
        if (operation && module_has_ended(operation))
            return true;
        is_any_active |= operation != NULL;
    }
    *position = MPI_UNDEFINED;
    return !is_any_active;
}

static int await_ended(lua_State *L, int count)
{
    int position = 0;
    for (module_backoff backoff = {0}; !find_ended(L, count, &position);)
        module_back_off(L, &backoff);
    return position;
}

static int complete_one(lua_State *L, int position, MPI_Status *status)
{
    module_operation *none = NULL;
    module_store_int(L, 3, "index", position);
    module_complete(L, position == MPI_UNDEFINED ? &none : check_slot(L, 2, position), status);
    return module_return(L, MPI_SUCCESS);
}

/* (count, requests, index, status) */
static int wait_any(lua_State *L)
{
    MPI_Status *status = module_check_status(L, 4);
    return complete_one(L, await_ended(L, check_several(L, 0)), status);
}

/* (count, requests, index, flag, status) */
static int test_any(lua_State *L)
{
    int position = 0;
    module_store_int(L, 4, "flag", find_ended(L, check_several(L, 0), &position));
    return complete_one(L, position, module_check_status(L, 5));
}

/* (count, requests, outcount, indices, statuses) */
static int complete_some(lua_State *L, bool waits)
{
    const int count = check_several(L, 5);
    const module_datatype index_type = {.name = "INT", .extent = sizeof(int)};
    char *indices =
        module_check_room(L, 4, CLENGINE_READ_WRITE, "buffer of indices", (size_t)count, &index_type);
    module_store_int(L, 3, "outcount", 0);
    if (waits)
        await_ended(L, count);
    int ended = 0;
    bool is_any_active = false;
    for (int i = 0; i < count; i++) {
        module_operation **slot = check_slot(L, 2, i);
        is_any_active |= *slot != NULL;
        if (*slot && module_has_ended(*slot)) {
            memcpy(indices + (size_t)ended * sizeof i, &i, sizeof i);
            module_complete(L, slot, check_status(L, 5, ended++));
        }
    }
    module_store_int(L, 3, "outcount", is_any_active ? ended : MPI_UNDEFINED);
    return module_return(L, MPI_SUCCESS);
}

static int wait_some(lua_State *L)
{
    return complete_some(L, true);
}

static int test_some(lua_State *L)
{
    return complete_some(L, false);
}

static int cancel(lua_State *L)
{
    module_check_running(L);
    module_cancel(L, *check_slot(L, 1, 0));
    return module_return(L, MPI_SUCCESS);
}

/* (status, flag) */
static int test_cancelled(lua_State *L)
{
    module_check_running(L);
    int was_cancelled = 0;
    const int code = MPI_Test_cancelled(check_item(L, 1, MODULE_STATUS, 0), &was_cancelled);
    module_store_int(L, 2, "flag", was_cancelled);
    return module_return(L, code);
}

static int request_free(lua_State *L)
{
    module_check_running(L);
    module_abandon(check_slot(L, 1, 0));
    return module_return(L, MPI_SUCCESS);
}

const luaL_Reg module_request_functions[] = {
    {"Cancel", cancel},      {"Request_free", request_free},
    {"Test", test_one},      {"Test_cancelled", test_cancelled},
    {"Testall", test_all},   {"Testany", test_any},
    {"Testsome", test_some}, {"Wait", wait_one},
    {"Waitall", wait_all},   {"Waitany", wait_any},
    {"Waitsome", wait_some}, {NULL, NULL},
};
