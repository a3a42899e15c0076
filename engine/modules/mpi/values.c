/* Plain Lua values as bytes, and back. Decoding only builds data, and checks every length.
 *
 * After a version byte, a value is a kind and then its parts. Numbers are in the host's byte order. */
#include "module.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { VERSION = 0xC1, DEEPEST = 100, LARGEST = INT_MAX };

enum {
    KIND_NIL,
    KIND_FALSE,
    KIND_TRUE,
    KIND_INTEGER,
    KIND_FLOAT,
    KIND_STRING, /* a length, then bytes */
    KIND_TABLE,  /* a length, that many values, then keys and values up to a nil */
    KIND_ARRAY   /* the type's name as a string, a count, then the contents as a string */
};

typedef struct {
    lua_State *L;
    unsigned char *bytes;
    size_t room, size;
    int depth;
    int keys[DEEPEST];              /* on the way to the current value: each key's place on the stack, */
    lua_Integer positions[DEEPEST]; /* or if that is 0, its position in a list */
} writer;

static _Noreturn void refuse(const writer *out, const char *thing)
{
    char path[200] = "value";
    for (int i = 0; i < out->depth; i++) {
        const size_t used = strlen(path);
        const int key = out->keys[i];
        if (key && lua_type(out->L, key) == LUA_TSTRING)
            snprintf(path + used, sizeof path - used, ".%s", lua_tostring(out->L, key));
        else if (!key || lua_isinteger(out->L, key))
            snprintf(path + used, sizeof path - used, "[%lld]",
                     (long long)(key ? lua_tointeger(out->L, key) : out->positions[i]));
        else
            snprintf(path + used, sizeof path - used, "[a %s]", luaL_typename(out->L, key));
    }
    module_fail(out->L,
                "%s is a %s, which cannot be sent: only nil, booleans, numbers, strings, arrays and tables "
                "of those can",
                path, thing);
}

static void put(writer *out, const void *data, size_t size)
{
    if (size > LARGEST - out->size)
        module_fail(out->L,
                    "the value takes more than 2 GiB; send it in parts, or as an array with send_array");
    if (out->size + size <= out->room)
        memcpy(out->bytes + out->size, data, size);
    out->size += size;
}

static void put_kind(writer *out, unsigned char kind)
{
    put(out, &kind, 1);
}

/* A length that does not fit belongs to a value that is then refused. */
static void put_length(writer *out, size_t length)
{
    put(out, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
}

static void put_string(writer *out, const void *data, size_t size)
{
    put_length(out, size);
    put(out, data, size);
}

static void put_userdata(writer *out, int index)
{
    lua_State *L = out->L;
    const char *name =
        luaL_getmetafield(L, index, "__name") == LUA_TSTRING ? lua_tostring(L, -1) : "userdata";
    if (strcmp(name, "clengine.array") != 0)
        refuse(out, name);
    lua_pop(L, 1);
    const clengine_array array = module_check_array(L, index, CLENGINE_READ);
    put_kind(out, KIND_ARRAY);
    put_string(out, array.type, strlen(array.type));
    put_length(out, array.count);
    put_string(out, array.data, array.count * array.element_size);
}

/* NOLINTBEGIN(misc-no-recursion): both directions stop at DEEPEST. */
static void put_value(writer *out, int index);

static void put_table(writer *out, int index)
{
    lua_State *L = out->L;
    if (out->depth == DEEPEST)
        module_fail(L, "the value cannot be sent: a table contains itself, or tables are nested over %d deep",
                    DEEPEST);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    const int level = out->depth++;
    const int top = lua_gettop(L);
    put_kind(out, KIND_TABLE);
    const size_t length_place = out->size;
    put_length(out, 0);

    lua_Integer length = 0;
    out->keys[level] = 0;
    out->positions[level] = 0;
    for (; lua_rawgeti(L, index, length + 1) != LUA_TNIL; lua_pop(L, 1)) {
        out->positions[level] = ++length;
        put_value(out, top + 1);
    }
    if (out->size <= out->room)
        memcpy(out->bytes + length_place, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));

    /* The nil that ended the list is the first key. */
    out->keys[level] = top + 1;
    for (; lua_next(L, index); lua_pop(L, 1)) {
        const lua_Integer position = lua_isinteger(L, top + 1) ? lua_tointeger(L, top + 1) : 0;
        if (position < 1 || position > length) {
            put_value(out, top + 1);
            put_value(out, top + 2);
        }
    }
    put_kind(out, KIND_NIL);
    out->depth--;
}

/* A table with the metamethod __message, such as a tensor, is sent as the table that this gives. */
static void put_object(writer *out, int index)
{
    lua_State *L = out->L;
    const int top = lua_gettop(L);
    const bool is_converted = luaL_callmeta(L, index, "__message") && lua_istable(L, -1);
    put_table(out, is_converted ? top + 1 : index);
    lua_settop(L, top);
}

static void put_value(writer *out, int index)
{
    lua_State *L = out->L;
    switch (lua_type(L, index)) {
    case LUA_TNIL: put_kind(out, KIND_NIL); break;
    case LUA_TBOOLEAN: put_kind(out, lua_toboolean(L, index) ? KIND_TRUE : KIND_FALSE); break;
    case LUA_TNUMBER:
        put_kind(out, lua_isinteger(L, index) ? KIND_INTEGER : KIND_FLOAT);
        if (lua_isinteger(L, index))
            put(out, &(lua_Integer){lua_tointeger(L, index)}, sizeof(lua_Integer));
        else
            put(out, &(lua_Number){lua_tonumber(L, index)}, sizeof(lua_Number));
        break;
    case LUA_TSTRING:
        put_kind(out, KIND_STRING);
        put_string(out, lua_tostring(L, index), lua_rawlen(L, index));
        break;
    case LUA_TTABLE: put_object(out, index); break;
    case LUA_TUSERDATA: put_userdata(out, index); break;
    default: refuse(out, luaL_typename(L, index));
    }
}

size_t module_encode(lua_State *L, int index, void *bytes, size_t room)
{
    /* The path is written before it is read, and too long to clear for every message. */
    writer out;
    out.L = L;
    out.bytes = bytes;
    out.room = room;
    out.size = 0;
    out.depth = 0;
    put_kind(&out, VERSION);
    put_value(&out, index);
    return out.size;
}

typedef struct {
    lua_State *L;
    const char *next;
    size_t left;
    size_t slots_left; /* nested tables must not each claim room for the same bytes */
} reader;

static void expect(const reader *in, bool condition)
{
    if (!condition)
        module_fail(in->L,
                    "the message is not a Lua value from this version of clengine.mpi; what send_array "
                    "sends needs receive_array");
}

static const char *take(reader *in, size_t size)
{
    expect(in, size <= in->left);
    in->next += size;
    in->left -= size;
    return in->next - size;
}

/* Whatever it counts takes at least a byte each. */
static size_t take_length(reader *in)
{
    uint32_t length = 0;
    memcpy(&length, take(in, sizeof length), sizeof length);
    expect(in, length <= in->left);
    return length;
}

static void push_string(reader *in)
{
    const size_t length = take_length(in);
    lua_pushlstring(in->L, take(in, length), length);
}

static void push_array(reader *in)
{
    push_string(in);
    const size_t count = take_length(in);
    const size_t bytes = take_length(in);
    const char *type = lua_tostring(in->L, -1);
    for (const char *letter = type; *letter; letter++)
        expect(in, (unsigned char)*letter >= ' ' && *letter != '\x7f');
    /* An empty array gives the element's size before any memory is taken. */
    if (count * clengine_new_array(in->L, type, 0).element_size != bytes)
        module_fail(in->L, "the sender's %s has another size than this rank's", type);
    lua_pop(in->L, 1);
    const clengine_array array = clengine_new_array(in->L, type, count);
    memcpy(array.data, take(in, bytes), bytes);
    lua_remove(in->L, -2);
}

static void push_value(reader *in, int depth);

static void push_table(reader *in, int depth)
{
    lua_State *L = in->L;
    expect(in, depth < DEEPEST);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    const int length = (int)take_length(in);
    expect(in, (size_t)length <= in->slots_left);
    in->slots_left -= (size_t)length;
    lua_createtable(L, length, 0);
    for (int i = 0; i < length; i++) {
        push_value(in, depth + 1);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    for (push_value(in, depth + 1); !lua_isnil(L, -1); push_value(in, depth + 1)) {
        expect(in, lua_type(L, -1) != LUA_TNUMBER || !isnan(lua_tonumber(L, -1)));
        push_value(in, depth + 1);
        lua_rawset(L, -3);
    }
    lua_pop(L, 1);
}

static void push_value(reader *in, int depth)
{
    lua_Integer integer = 0;
    lua_Number number = 0;
    const char kind = *take(in, 1);
    switch (kind) {
    case KIND_NIL: lua_pushnil(in->L); break;
    case KIND_FALSE:
    case KIND_TRUE: lua_pushboolean(in->L, kind == KIND_TRUE); break;
    case KIND_INTEGER:
        memcpy(&integer, take(in, sizeof integer), sizeof integer);
        lua_pushinteger(in->L, integer);
        break;
    case KIND_FLOAT:
        memcpy(&number, take(in, sizeof number), sizeof number);
        lua_pushnumber(in->L, number);
        break;
    case KIND_STRING: push_string(in); break;
    case KIND_TABLE: push_table(in, depth); break;
    case KIND_ARRAY: push_array(in); break;
    default: expect(in, false);
    }
}
/* NOLINTEND(misc-no-recursion) */

void module_decode(lua_State *L, const void *bytes, size_t size)
{
    reader in = {L, bytes, size, size};
    expect(&in, size <= LARGEST && (unsigned char)*take(&in, 1) == VERSION);
    push_value(&in, 0);
    expect(&in, in.left == 0);
}
