/* The engine of a Lua state: its life, its share in garbage collection, and its interruption. */
#include "bind.h"

#include <string.h>

static const size_t least_slack = (size_t)32 << 20;
static const int step_kilobytes = 64;
static const char state_key;

typedef struct {
    cle_engine engine;
    lua_State *main_thread;
    size_t live_weight;  /* no more than what the last collection left */
    size_t paced_weight; /* no more than there was at the last step */
} state;

static bool has_signal_hook(lua_State *L)
{
    return lua_gethookmask(L) == BIND_SIGNAL_HOOK && lua_gethookcount(L) == 1;
}

static bool is_signalled(const cle_engine *engine)
{
    return has_signal_hook(((const state *)engine)->main_thread);
}

static int close_state(lua_State *L)
{
    cle_close(&bind_engine(L)->object);
    return 0;
}

/* Made before any object, so that lua_close finalizes it after all of them. */
static state *open_state(lua_State *L)
{
    state *made = lua_newuserdatauv(L, sizeof *made, 0);
    memset(made, 0, sizeof *made);
    cle_engine_open(&made->engine);
    made->engine.host_signalled = is_signalled;
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    made->main_thread = lua_tothread(L, -1);
    lua_pop(L, 1);
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, close_state);
    lua_setfield(L, -2, "__gc");
    lua_pushvalue(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
    return made;
}

cle_engine *bind_engine(lua_State *L)
{
    lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
    state *found = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return &(found ? found : open_state(L))->engine;
}

/* An event is tiny to Lua, so dropped ones would pile up by the thousand and slow the driver's allocations.
 */
static void keep_pace(lua_State *L, state *own)
{
    const bool is_due = own->engine.weight >= own->paced_weight + (size_t)step_kilobytes * 1024;
    if (is_due && lua_gc(L, LUA_GCISRUNNING) == 1)
        lua_gc(L, LUA_GCSTEP, step_kilobytes);
    if (is_due || own->engine.weight < own->paced_weight)
        own->paced_weight = own->engine.weight;
}

/* The slack grows with Lua's own heap, so that collecting costs a bounded share of the time. */
void bind_make_room(lua_State *L, size_t bytes)
{
    state *own = (state *)bind_engine(L);
    keep_pace(L, own);
    if (own->live_weight > own->engine.weight)
        own->live_weight = own->engine.weight;
    const size_t wanted = own->engine.weight + bytes;
    const size_t allowed = own->live_weight + own->live_weight / 2;
    if (wanted <= allowed + least_slack || lua_gc(L, LUA_GCISRUNNING) != 1 ||
        wanted <= allowed + (size_t)lua_gc(L, LUA_GCCOUNT) * 1024)
        return;
    lua_gc(L, LUA_GCCOLLECT);
    own->live_weight = own->engine.weight + bytes;
}

bool bind_collect_for_retry(lua_State *L, const cle_error *error)
{
    return error->kind == CLE_NO_MEMORY && lua_gc(L, LUA_GCCOLLECT) == 0;
}

void bind_deliver_interrupt(lua_State *L, lua_Debug *event)
{
    (void)event;
    cle_engine *engine = bind_engine(L);
    if (has_signal_hook(L))
        lua_sethook(L, NULL, 0, 0);
    if (is_signalled(engine))
        lua_sethook(((state *)engine)->main_thread, NULL, 0, 0);
    if (cle_engine_take_interrupt(engine)) {
        lua_pushliteral(L, "interrupted");
        lua_error(L);
    }
}

bool clengine_take_interrupt(lua_State *L)
{
    cle_engine *engine = bind_engine(L);
    if (is_signalled(engine)) {
        lua_sethook(((state *)engine)->main_thread, NULL, 0, 0);
        engine->interrupt_requested = true;
    }
    return cle_engine_take_interrupt(engine);
}
