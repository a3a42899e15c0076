/* Runs a reader program that lies beside this module, and talks to it as channel.h describes. */
#include "channel.h"
#include "module.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 64, LONGEST_TEXT = 1 << 26 };

static const char process_class[] = "clengine.voxels.process";

typedef struct {
    pid_t id;
    FILE *socket;
} process;

static int close_process(lua_State *L)
{
    process *self = luaL_checkudata(L, 1, process_class);
    /* A host that reaps all children may have freed the number for another process. */
    if (self->id > 0 && waitpid(self->id, NULL, WNOHANG) == 0) {
        kill(self->id, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(self->id, NULL, 0));
    }
    if (self->socket)
        fclose(self->socket);
    *self = (process){0};
    return 0;
}

static FILE *check_socket(lua_State *L)
{
    const process *self = luaL_checkudata(L, 1, process_class);
    luaL_argcheck(L, self->socket, 1, "the process is closed");
    return self->socket;
}

static bool take(FILE *socket, void *room, size_t bytes)
{
    size_t done = 0;
    do {
        clearerr(socket);
        done += fread((char *)room + done, 1, bytes - done, socket);
    } while (done < bytes && ferror(socket) && errno == EINTR);
    return done == bytes;
}

/* process:send(bytes). If the program has ended, the next receive tells. */
static int send_bytes(lua_State *L)
{
    size_t length = 0;
    const char *bytes = luaL_checklstring(L, 2, &length);
    const int descriptor = fileno(check_socket(L));
    TEMP_FAILURE_RETRY(send(descriptor, bytes, length, MSG_NOSIGNAL));
    return 0;
}

/* process:receive() -> the next message, or nothing if the program has ended */
static int receive(lua_State *L)
{
    uint64_t length = 0;
    if (!take(check_socket(L), &length, sizeof length) || length > LONGEST_TEXT)
        return 0;
    luaL_Buffer text;
    char *room = luaL_buffinitsize(L, &text, length);
    if (!take(check_socket(L), room, length))
        return 0;
    luaL_pushresultsize(&text, length);
    return 1;
}

/* process:receive_into(array) -> whether the next message filled it exactly. If not, close the process. */
static int receive_into(lua_State *L)
{
    const clengine_array target = clengine_check_array(L, 2, CLENGINE_READ_WRITE);
    FILE *socket = check_socket(L);
    uint64_t length = 0;
    lua_pushboolean(L, take(socket, &length, sizeof length) && length == target.count * target.element_size &&
                           take(socket, target.data, length));
    return 1;
}

static const char *push_program_path(lua_State *L, const char *name)
{
    Dl_info module = {0};
    const char *slash = dladdr(process_class, &module) ? strrchr(module.dli_fname, '/') : NULL;
    lua_pushlstring(L, module.dli_fname, slash ? (size_t)(slash + 1 - module.dli_fname) : 0);
    lua_pushstring(L, name);
    lua_concat(L, 2);
    return lua_tostring(L, -1);
}

/* Returns an errno value. */
static int spawn(pid_t *id, char *const *arguments, int socket)
{
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code != 0)
        return code;
    code = posix_spawn_file_actions_adddup2(&actions, socket, CHANNEL_DESCRIPTOR);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO && code == 0; standard++)
        code = posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
    if (code == 0)
        code = posix_spawn(id, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* voxels.start(name, ...) -> a process; or nil, a reason, and whether the program is missing */
int module_start(lua_State *L)
{
    static const luaL_Reg methods[] = {{"send", send_bytes},
                                       {"receive", receive},
                                       {"receive_into", receive_into},
                                       {"close", close_process},
                                       {"__close", close_process},
                                       {"__gc", close_process},
                                       {NULL, NULL}};
    const int count = lua_gettop(L);
    luaL_argcheck(L, count <= MOST_ARGUMENTS, MOST_ARGUMENTS + 1, "too many arguments");
    const char *arguments[MOST_ARGUMENTS + 1] = {push_program_path(L, luaL_checkstring(L, 1))};
    for (int i = 1; i < count; i++)
        arguments[i] = luaL_checkstring(L, i + 1);
    process *self = module_push_object(L, sizeof *self, process_class, methods);

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return module_fail(L, strerror(errno));
    self->socket = fdopen(ends[0], "r");
    const int code = self->socket ? spawn(&self->id, (char *const *)arguments, ends[1]) : ENOMEM;
    close(ends[1]);
    if (!self->socket)
        close(ends[0]);
    if (code == 0)
        return 1;
    self->id = 0;
    module_fail(L, strerror(code));
    lua_pushboolean(L, code == ENOENT);
    return 3;
}
