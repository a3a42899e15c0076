/* A host that goes through clengine.h. It runs the scenario that it is given, and prints only a failed check.
 */
#include <clengine.h>

#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(bool holds, const char *text, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s\n", line, text);
        _exit(EXIT_FAILURE);
    }
}

static void run(lua_State *L, const char *code)
{
    const bool ran = luaL_dostring(L, code) == LUA_OK;
    check(ran, ran ? "" : lua_tostring(L, -1), 0);
}

/* Pops a message that must contain `part`. */
static bool says(lua_State *L, const char *part)
{
    const bool has_part = strstr(lua_tostring(L, -1), part);
    check(has_part, lua_tostring(L, -1), 0);
    lua_pop(L, 1);
    return has_part;
}

static bool raises(lua_State *L, const char *code, const char *part)
{
    return luaL_dostring(L, code) != LUA_OK && says(L, part);
}

static lua_State *open_state(void)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    clengine_preload(L);
    run(L, "cl = require 'clengine'\n"
           "source = [[kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }\n"
           "kernel void spin(global uint *x, ulong n) { while (n--) x[0] = x[0] * x[0] + 1; }]]");
    return L;
}

static void lend(lua_State *L)
{
    int numbers[4] = {1, 2, 3, 4};
    clengine_loan *loan = clengine_lend(L, "int", numbers, 4, CLENGINE_READ_WRITE);
    lua_setglobal(L, "lent");
    run(L, "lent[1] = lent[4] + 1; part = lent:slice(2, 2)");
    CHECK(numbers[0] == 5);

    /* The read waits behind a slow kernel, so taking the memory back must wait for both. */
    run(L, "ctx = cl.context(); source_buffer = ctx:buffer('int', { 7, 8, 9, 10 })\n"
           "ctx:program(source):kernel('spin'):enqueue(1, ctx:buffer('uint', 1), 1e8)\n"
           "source_buffer:read { into = lent, wait = false }; lent = nil; collectgarbage()");
    clengine_take_back(L, loan);
    CHECK(numbers[0] == 7 && numbers[3] == 10);
    CHECK(raises(L, "return part[1]", "took its memory back"));

    loan = clengine_lend(L, "int", numbers, 4, CLENGINE_READ);
    lua_setglobal(L, "lent");
    CHECK(raises(L, "lent[1] = 0", "read-only"));
    CHECK(raises(L, "source_buffer:read { into = lent:view 'int' }", "read-only"));
    run(L, "lent:close()");
    clengine_take_back(L, loan);

    CHECK(!clengine_lend(L, "flaot", numbers, 4, CLENGINE_READ) && says(L, "did you mean 'float'"));
    CHECK(!clengine_lend(L, "int", NULL, 4, CLENGINE_READ) && says(L, "NULL"));
    CHECK(lua_gettop(L) == 0);
}

static int make_ramp(lua_State *L)
{
    const clengine_array ramp = clengine_new_array(L, "short", (size_t)luaL_checkinteger(L, 1));
    for (size_t i = 0; i < ramp.count; i++)
        ((short *)ramp.data)[i] = (short)i;
    return 1;
}

static void arrays(lua_State *L)
{
    clengine_array array;
    run(L, "return (cl.context():buffer('float2', { 1, 2, 3, 4 }):read { wait = false })");
    CHECK(clengine_to_array(L, -1, CLENGINE_READ, &array) && lua_gettop(L) == 1);
    CHECK(array.count == 2 && array.element_size == 8 && ((float *)array.data)[3] == 4);
    CHECK(strcmp(array.type, "float2") == 0 && strcmp(array.scalar, "float") == 0);

    run(L, "return 3, cl.context():buffer('int', 1):map 'read'");
    CHECK(!clengine_to_array(L, -2, CLENGINE_READ, &array) && says(L, "expected an array, got 3"));
    CHECK(!clengine_to_array(L, -1, CLENGINE_READ_WRITE, &array) && says(L, "read-only"));

    lua_register(L, "ramp", make_ramp);
    run(L, "assert(ramp(5)[5] == 4 and ramp(5).type == 'short')");
    CHECK(raises(L, "ramp(-1)", "too large"));
}

static void adopt(lua_State *L)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    int numbers[3] = {1, 2, 3};
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);

    CHECK(!clengine_adopt_queue(L, NULL) && says(L, "CL_INVALID_COMMAND_QUEUE"));
    CHECK(clengine_adopt_queue(L, queue));
    CHECK(!clengine_adopt_buffer(L, -1, "double", buffer) && says(L, "12 bytes"));
    CHECK(clengine_adopt_buffer(L, -1, "int", buffer));
    lua_setglobal(L, "shared");
    lua_setglobal(L, "ctx");
    run(L, "ctx:program(source):kernel('twice'):enqueue(#shared, shared)");
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL) ==
          CL_SUCCESS);
    CHECK(numbers[0] == 2 && numbers[2] == 6);

    run(L, "return cl.context()");
    CHECK(!clengine_adopt_buffer(L, -1, "int", buffer) && says(L, "another context"));
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    run(L, "assert(shared:read()[2] == 4)");
}

static void *interrupt_soon(void *watcher)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    clengine_interrupt(watcher);
    return NULL;
}

static void interrupt(lua_State *L)
{
    static const char *const endless[] = {"while true do end",
                                          "coroutine.wrap(function() while true do end end)()",
                                          "spin:enqueue(1, ctx:buffer('uint', 1), 1 << 50):wait()"};
    clengine_watcher *watcher = clengine_watch(L);
    run(L, "ctx = cl.context(); spin = ctx:program(source):kernel 'spin'");
    for (size_t i = 0; i < sizeof endless / sizeof *endless; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, interrupt_soon, watcher);
        CHECK(raises(L, endless[i], "interrupted"));
        pthread_join(thread, NULL);
        run(L, "for _ = 1, 1e5 do end");
    }
    /* The kernel never ends, and closing the state would wait for it. */
    _exit(EXIT_SUCCESS);
}

static void handle(int number)
{
    (void)number;
}

static void signals(lua_State *L)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGSEGV, SIGABRT, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = handle}, NULL);
    run(L, "local ctx = cl.context(); ctx:program(source):kernel('twice'):enqueue(1, ctx:buffer('int', "
           "1)):wait()");
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction now;
        sigaction(numbers[i], NULL, &now);
        CHECK(now.sa_handler == handle);
    }
}

static void *work_alone(void *unused)
{
    lua_State *L = open_state();
    run(L, "local ctx = cl.context(); local twice = ctx:program(source):kernel 'twice'\n"
           "for round = 1, 300 do\n"
           "  local x = ctx:buffer('int', { round, 1 }); twice:enqueue(2, x)\n"
           "  assert(x:read()[1] == 2 * round)\n"
           "end\n"
           "twice:enqueue(2, ctx:buffer('int', 2))");
    lua_close(L);
    return unused;
}

static void threads(lua_State *L)
{
    (void)L;
    pthread_t workers[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&workers[i], NULL, work_alone, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i], NULL);
}

static int calls_in_coroutine;

static void count_call(lua_State *L, lua_Debug *event)
{
    (void)event;
    calls_in_coroutine += lua_status(L) != LUA_OK;
}

/* Lua forbids a call on a coroutine that has yielded. */
static void suspended(lua_State *L)
{
    int values[2] = {4, 5};
    int count = 0;
    lua_State *coroutine = lua_newthread(L);
    luaL_loadstring(coroutine, "local lent = coroutine.yield(cl.array('int', 3), 'text'); return lent[2]");
    CHECK(lua_resume(coroutine, L, 0, &count) == LUA_YIELD && count == 2);
    lua_sethook(coroutine, count_call, LUA_MASKCALL, 0);
    clengine_array array;
    CHECK(clengine_to_array(coroutine, -2, CLENGINE_READ, &array) && array.count == 3);
    CHECK(!clengine_to_array(coroutine, -1, CLENGINE_READ, &array));
    CHECK(strstr(lua_tostring(coroutine, -1), "expected an array"));
    lua_pop(coroutine, 3);
    clengine_loan *loan = clengine_lend(coroutine, "int", values, 2, CLENGINE_READ);
    CHECK(loan && calls_in_coroutine == 0);
    CHECK(lua_resume(coroutine, L, 1, &count) == LUA_OK && lua_tointeger(coroutine, -1) == 5);
    clengine_take_back(L, loan);
}

/* A workload and its native module are there in a host too. */
static void modules(lua_State *L)
{
    run(L, "assert(require('clengine.raycast').options().tile and require 'clengine.nifti')");
}

/* Fills the elements of a slice through its handles, and hands the script the event. */
static void handles(lua_State *L)
{
    run(L, "ctx = cl.context(); whole = ctx:buffer('int', 4096); part = whole:slice(1025, 6):view 'int2'\n"
           "return part");
    clengine_buffer part;
    CHECK(clengine_to_buffer(L, 1, CLENGINE_READ_WRITE, &part) && lua_gettop(L) == 1);
    CHECK(part.offset == 4096 && part.count == 3 && part.element_size == 8);
    CHECK(strcmp(part.type, "int2") == 0 && strcmp(part.scalar, "int") == 0);
    const int seven = 7;
    cl_event event = NULL;
    CHECK(clEnqueueFillBuffer(part.queue, part.memory, &seven, sizeof seven, part.offset,
                              part.count * part.element_size, 0, NULL, &event) == CL_SUCCESS);
    CHECK(clengine_adopt_event(L, 1, "fill", event));
    CHECK(clReleaseEvent(event) == CL_SUCCESS);
    lua_setglobal(L, "event");
    run(L, "local all = whole:read { queue = ctx:queue(), after = event }\n"
           "assert(all[1024] == 0 and all[1025] == 7 and all[1030] == 7 and all[1031] == 0)\n"
           "assert(event:seconds() >= 0 and event.context == ctx)");
    CHECK(clengine_adopt_event(L, 1, "nothing", NULL));
    lua_setglobal(L, "event");
    run(L, "assert(event:wait())");

    /* Finishing waits even for work whose event the engine never saw. */
    cl_event gate = clCreateUserEvent(part.context, NULL);
    CHECK(clEnqueueMarkerWithWaitList(part.queue, 1, &gate, NULL) == CL_SUCCESS);
    run(L, "assert(not ctx:finish(0.05))");
    CHECK(!clengine_adopt_event(L, 1, "gate", gate) && says(L, "not from the buffer's queue"));
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    run(L, "assert(ctx:finish()); whole:close()");
    CHECK(!clengine_to_buffer(L, 1, CLENGINE_READ, &part) && says(L, "the buffer is closed") && !part.memory);
    CHECK(!clengine_adopt_event(L, 1, "late", NULL) && says(L, "the buffer is closed"));
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(lua_State *L);
    } scenarios[] = {{"lend", lend},           {"arrays", arrays},   {"adopt", adopt},
                     {"interrupt", interrupt}, {"signals", signals}, {"suspended", suspended},
                     {"threads", threads},     {"modules", modules}, {"handles", handles}};
    for (size_t i = 0; count == 2 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(words[1], scenarios[i].name) == 0) {
            lua_State *L = open_state();
            scenarios[i].run(L);
            lua_close(L);
            return EXIT_SUCCESS;
        }
    return 2;
}
