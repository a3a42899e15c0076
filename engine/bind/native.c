/* The module "clengine.native", which the Lua half turns into "clengine"; and its smallest functions. */
#include "embedded.h"

#include "core/file.h"
#include "core/wait.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int read_clock(lua_State *L)
{
    lua_pushnumber(L, cle_clock());
    return 1;
}

/* cl.kind(value) -> "buffer", "array" and so on, or nil */
static int kind(lua_State *L)
{
    const bind_class *class = bind_class_of(L, 1);
    lua_pushstring(L, class ? class->name : NULL);
    return 1;
}

/* cl.write_file(path, string | array) */
static int write_file(lua_State *L)
{
    const char *path = bind_check_text(L, 1, "path");
    cle_array *array = bind_test(L, 2, &bind_array_class);
    if (!array && lua_type(L, 2) != LUA_TSTRING)
        bind_fail_type(L, 2, "contents", "a string or an array");
    cle_error error;
    if (!(array ? cle_array_acquire(array, CLE_READ, &error) &&
                      cle_write_file(path, array->data, cle_array_bytes(array), &error)
                : cle_write_file(path, lua_tostring(L, 2), lua_rawlen(L, 2), &error)))
        bind_raise(L, &error);
    return 0;
}

/* cl.can_write(path) -> true, or false and why not */
static int can_write(lua_State *L)
{
    cle_error error;
    const bool can = cle_check_writable(bind_check_text(L, 1, "path"), &error);
    lua_pushboolean(L, can);
    if (!can)
        lua_pushstring(L, error.message);
    return can ? 1 : 2;
}

/* cl.is_terminal(file) -> boolean */
static int is_terminal(lua_State *L)
{
    const luaL_Stream *stream = luaL_testudata(L, 1, LUA_FILEHANDLE);
    if (!stream)
        bind_fail_type(L, 1, "file", "a file such as io.stderr");
    lua_pushboolean(L, stream->closef && isatty(fileno(stream->f)));
    return 1;
}

static int close_memory_file(lua_State *L)
{
    const luaL_Stream *stream = lua_touserdata(L, 1);
    return luaL_fileresult(L, fclose(stream->f) == 0, NULL);
}

/* native.memory_file() -> a file on no disk, and the path by which other programs reach it while it is open
 */
static int memory_file(lua_State *L)
{
    luaL_Stream *stream = lua_newuserdatauv(L, sizeof *stream, 0);
    *stream = (luaL_Stream){0};
    luaL_setmetatable(L, LUA_FILEHANDLE);
    const int descriptor = memfd_create("clengine", MFD_CLOEXEC);
    stream->f = descriptor < 0 ? NULL : fdopen(descriptor, "w+b");
    if (!stream->f) {
        const int reason = errno;
        if (descriptor >= 0)
            close(descriptor);
        bind_fail(L, "cannot make a temporary file: %s", strerror(reason));
    }
    stream->closef = close_memory_file;
    lua_pushfstring(L, "/proc/%d/fd/%d", (int)getpid(), descriptor);
    return 2;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree of objects is six deep at most. */
static lua_Integer count_descendants(const cle_object *object)
{
    lua_Integer count = 0;
    for (const cle_object *child = object->newest_child; child; child = child->older)
        count += 1 + count_descendants(child);
    return count;
}

/* cl.open_objects() -> how many are open, and about how many bytes they hold */
static int open_objects(lua_State *L)
{
    const cle_engine *engine = bind_engine(L);
    lua_pushinteger(L, count_descendants(&engine->object));
    lua_pushinteger(L, (lua_Integer)engine->weight);
    return 2;
}

/* native.unknown(noun, name, candidates) -> a message with the nearest name or the choices, and that name */
static int unknown(lua_State *L)
{
    const char *noun = bind_check_text(L, 1, "noun");
    bind_guess guess = {.wrong = bind_check_text(L, 2, "name")};
    luaL_checktype(L, 3, LUA_TTABLE);
    for (lua_Integer i = 1; lua_rawgeti(L, 3, i) != LUA_TNIL; i++) {
        bind_offer(&guess, bind_check_text(L, -1, "candidate"));
        luaL_checkstack(L, LUA_MINSTACK, NULL);
    }
    cle_error error;
    bind_fail_unknown(&guess, noun, &error);
    lua_pushstring(L, error.message);
    lua_pushstring(L, guess.nearest);
    return 2;
}

int bind_open_native(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"array", bind_new_array},
        {"can_write", can_write},
        {"clock", read_clock},
        {"context", bind_new_context},
        {"copy_rect", bind_copy_rect},
        {"devices", bind_devices},
        {"embedded", bind_embedded},
        {"encode_jpeg", bind_encode_jpeg},
        {"encode_png", bind_encode_png},
        {"is_terminal", is_terminal},
        {"kind", kind},
        {"local_memory", bind_new_local},
        {"memory_file", memory_file},
        {"observe", bind_observe},
        {"open_objects", open_objects},
        {"recent_errors", bind_recent_errors},
        {"sizeof", bind_sizeof},
        {"struct", bind_new_struct},
        {"unknown", unknown},
        {"value", bind_new_value},
        {"write_file", write_file},
        {"write_png", bind_write_png},
        {"write_jpeg", bind_write_jpeg},
        {NULL, NULL},
    };
    static const bind_class *const classes[] = {&bind_array_class,
                                                &bind_buffer_class,
                                                &bind_context_class,
                                                &bind_event_class,
                                                &bind_image_class,
                                                &bind_kernel_class,
                                                &bind_program_class,
                                                &bind_queue_class,
                                                &bind_sampler_class,
                                                &bind_struct_class,
                                                NULL};

    lua_newtable(L);
    bind_add_functions(L, "cl.", functions);
    bind_add_functions(L, "context:", (const luaL_Reg[]){{"program", bind_new_program}, {NULL, NULL}});
    lua_pushliteral(L, CLENGINE_VERSION);
    lua_setfield(L, -2, "version");
    bind_new(L, &bind_null_class, 0);
    lua_setfield(L, -2, "null");
    lua_newtable(L);
    for (const bind_class *const *class = classes; *class; class ++) {
        bind_define(L, *class);
        lua_setfield(L, -2, (*class)->name);
    }
    lua_setfield(L, -2, "methods");
    return 1;
}
