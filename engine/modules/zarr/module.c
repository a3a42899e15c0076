/* clengine.zarr, for clengine.volume.zarr. A file's fault is returned, for the caller to word. */
#include "zarr.h"

#include <clengine.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int fail(lua_State *L, const char *reason)
{
    lua_pushnil(L);
    lua_pushstring(L, reason);
    return 2;
}

/* zarr.resolve(folder) -> its canonical path, which the other functions take as the root */
static int resolve(lua_State *L)
{
    char root[PATH_MAX];
    if (!realpath(luaL_checkstring(L, 1), root))
        return fail(L, strerror(errno));
    lua_pushstring(L, root);
    return 1;
}

/* zarr.find(root, key) -> whether there is such a file inside the root */
static int find(lua_State *L)
{
    zarr_file file;
    const char *fault = zarr_open(luaL_checkstring(L, 1), luaL_checkstring(L, 2), &file);
    const bool is_there = file.descriptor >= 0;
    zarr_close(&file);
    if (fault)
        return fail(L, fault);
    lua_pushboolean(L, is_there);
    return 1;
}

/* zarr.memory() -> the machine's physical memory, in bytes */
static int memory(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    return 1;
}

/* The field stays on the stack, which keeps a string alive. */
static int field(lua_State *L, int table, const char *name)
{
    luaL_checkstack(L, 1, NULL);
    lua_getfield(L, table, name);
    return lua_gettop(L);
}

static size_t size_field(lua_State *L, int table, const char *name, lua_Integer least)
{
    const lua_Integer value = luaL_checkinteger(L, field(L, table, name));
    luaL_argcheck(L, value >= least, 1, name);
    return (size_t)value;
}

static void check_axes(lua_State *L, zarr_region *region)
{
    const int axes = field(L, 1, "axes");
    size_t last_element = 0, last_entry = 0;
    region->chunk_bytes = region->element_size;
    region->index_entries = 1;
    for (int axis = 0; axis < AXES; axis++) {
        lua_geti(L, axes, axis + 1);
        const int table = lua_gettop(L);
        zarr_axis *along = &region->axes[axis];
        along->chunk = size_field(L, table, "chunk", 1);
        along->stride = size_field(L, table, "stride", 0);
        along->per_file = size_field(L, table, "per_file", 1);
        along->index_stride = size_field(L, table, "index_stride", 0);
        along->first = size_field(L, table, "first", 0);
        along->count = size_field(L, table, "count", 1);
        const size_t position = size_field(L, table, "position", 0);
        luaL_argcheck(L, position <= AXES, 1, "position");
        if (position > 0) {
            region->key_axes[position - 1] = (size_t)axis;
            region->rank++;
        }
        region->chunk_bytes *= along->chunk;
        region->index_entries *= along->per_file;
        last_element += (along->chunk - 1) * along->stride;
        last_entry += (along->per_file - 1) * along->index_stride;
        lua_settop(L, axes);
    }
    luaL_argcheck(L, last_element < region->chunk_bytes / region->element_size, 1, "stride");
    luaL_argcheck(L, last_entry < region->index_entries, 1, "index_stride");
}

typedef struct {
    lua_State *L;
    bool is_interrupted;
} watch;

static bool should_stop(void *argument)
{
    watch *self = argument;
    self->is_interrupted = self->is_interrupted || clengine_take_interrupt(self->L);
    return self->is_interrupted;
}

/* zarr.read(chunks, target...) -> whether any chunk was there; or nil, a faulty file's key and its fault.
 * `chunks` is a clengine.ZarrChunks, and there is a target for each of its channels. */
static int read_region(lua_State *L)
{
    static const char *const compressors[] = {"none", "blosc", "gzip", "zlib", "zstd", NULL};
    static const char *const shardings[] = {"none", "start", "end", NULL};
    const size_t channels = (size_t)lua_gettop(L) - 1;
    zarr_region region = {0};
    luaL_checktype(L, 1, LUA_TTABLE);
    region.root = luaL_checkstring(L, field(L, 1, "root"));
    region.prefix = luaL_checkstring(L, field(L, 1, "prefix"));
    region.separator = luaL_checkstring(L, field(L, 1, "separator"));
    region.fill = luaL_checklstring(L, field(L, 1, "fill"), &region.element_size);
    luaL_argcheck(L, region.element_size > 0, 1, "fill");
    region.compressor = luaL_checkoption(L, field(L, 1, "compressor"), "none", compressors);
    region.sharding = luaL_checkoption(L, field(L, 1, "index_location"), "none", shardings);
    region.has_checksum = lua_toboolean(L, field(L, 1, "has_checksum"));
    region.index_has_checksum = lua_toboolean(L, field(L, 1, "index_has_checksum"));
    region.index_is_swapped = lua_toboolean(L, field(L, 1, "index_is_swapped"));
    check_axes(L, &region);
    const zarr_axis *axes = region.axes;
    luaL_argcheck(L, channels <= MOST_TARGETS && channels == axes[CHANNEL].count && axes[TIME].count == 1, 2,
                  "expected an array for each channel of one time");
    for (size_t channel = 0; channel < channels; channel++) {
        const clengine_array target = clengine_check_array(L, (int)channel + 2, CLENGINE_READ_WRITE);
        luaL_argcheck(L,
                      target.element_size == region.element_size &&
                          target.count >= axes[X].count * axes[Y].count * axes[Z].count,
                      (int)channel + 2, "the region does not fit in it");
        region.targets[channel] = target.data;
    }

    char key[PATH_MAX];
    bool has_chunks = false;
    watch watched = {L, false};
    const char *fault = zarr_read_region(&region, should_stop, &watched, key, &has_chunks);
    luaL_checkstack(L, 3, NULL);
    if (watched.is_interrupted) {
        lua_pushliteral(L, "interrupted");
        return lua_error(L);
    }
    if (!fault) {
        lua_pushboolean(L, has_chunks);
        return 1;
    }
    lua_pushnil(L);
    lua_pushstring(L, key);
    lua_pushstring(L, fault);
    return 3;
}

CLENGINE_API int luaopen_clengine_zarr(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"resolve", resolve}, {"find", find}, {"memory", memory}, {"read", read_region}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
