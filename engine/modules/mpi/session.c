/* Starting and ending MPI, and what it tells of its surroundings. */
#include "module.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define QUOTE(text) #text
#define VERSION(major, minor) QUOTE(major) "." QUOTE(minor)
#if defined OPEN_MPI
#define LIBRARY "Open MPI " VERSION(OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION)
#elif defined MPICH_VERSION
#define LIBRARY "MPICH " MPICH_VERSION
#else
#define LIBRARY "another MPI"
#endif

static bool is_running;
static pid_t starter;

static bool ask(int question(int *))
{
    int answer = 0;
    question(&answer);
    return answer;
}

static void check_not_finalised(lua_State *L)
{
    if (ask(MPI_Finalized))
        module_fail(L, "MPI has been finalised, and cannot start again in this process");
}

/* A host program may have started MPI itself, and may then end it at any time. */
void module_check_running(lua_State *L)
{
    if (is_running)
        return;
    check_not_finalised(L);
    if (!ask(MPI_Initialized))
        module_fail(L, "MPI has not been started; call MPI.Init() first");
}

static int end_session(void)
{
    module_close_inbox();
    module_free_long_run();
    return MPI_Finalize();
}

/* Finalising waits for every rank. One that failed leaves without it, and so mpirun ends the others. */
static void finalise_on_success(int status, void *unused)
{
    (void)unused;
    if (status == EXIT_SUCCESS && getpid() == starter && !ask(MPI_Finalized))
        end_session();
}

/* Under another library's launcher, MPI starts each process as a job of one rank, which would do all the
 * work. */
static void check_launcher(lua_State *L)
{
    static const struct {
        const char *variable, *launcher;
    } counts[] = {{"OMPI_COMM_WORLD_SIZE", "Open MPI's"}, {"PMI_SIZE", "MPICH's"}};
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (size_t i = 0; size == 1 && i < sizeof counts / sizeof *counts; i++) {
        const char *count = getenv(counts[i].variable);
        if (!count || strtol(count, NULL, 10) <= 1)
            continue;
        MPI_Finalize();
        module_fail(
            L,
            "a launcher like %s started %.10s ranks, but they cannot reach each other: this clengine was "
            "built with " LIBRARY ". Use that library's mpirun, or build clengine with the launcher's MPI",
            counts[i].launcher, count);
    }
}

/* An OpenCL driver's threads never call MPI. To declare them would turn on Open MPI's locks. */
static int init(lua_State *L)
{
    check_not_finalised(L);
    if (ask(MPI_Initialized))
        return module_return(L, MPI_SUCCESS);
    /* A rank without mpirun then needs no daemon beside it. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", false);
    module_check_code(L, MPI_Init(NULL, NULL));
    check_launcher(L);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    is_running = true;
    starter = getpid();
    on_exit(finalise_on_success, NULL);
    return module_return(L, MPI_SUCCESS);
}

static int finalize(lua_State *L)
{
    module_check_running(L);
    fflush(NULL);
    is_running = false;
    return module_return(L, end_session());
}

static int initialized(lua_State *L)
{
    module_store_int(L, 1, "flag", ask(MPI_Initialized));
    return module_return(L, MPI_SUCCESS);
}

static int finalized(lua_State *L)
{
    module_store_int(L, 1, "flag", ask(MPI_Finalized));
    return module_return(L, MPI_SUCCESS);
}

static int abort_job(lua_State *L)
{
    const module_comm *comm = module_check_comm(L, 1);
    const int status = (int)module_check_integer(L, 2, "errorcode", INT_MIN, INT_MAX);
    fflush(NULL);
    return module_return(L, MPI_Abort(comm->handle, status));
}

/* The text goes to the buffer at `index`, and its length to the next. */
static int return_text(lua_State *L, int index, const char *text)
{
    size_t room = 0;
    char *buffer = module_check_bytes(L, index, CLENGINE_READ_WRITE, "name", &room);
    const size_t length = strlen(text);
    if (room < length)
        module_fail(L, "the buffer has %zu bytes, and \"%s\" needs %zu", room, text, length);
    memcpy(buffer, text, length + (room > length));
    module_store_int(L, index + 1, "resultlen", (int)length);
    return module_return(L, MPI_SUCCESS);
}

static int get_processor_name(lua_State *L)
{
    module_check_running(L);
    char name[MPI_MAX_PROCESSOR_NAME + 1] = "";
    int length = 0;
    module_check_code(L, MPI_Get_processor_name(name, &length));
    return return_text(L, 1, name);
}

static int error_string(lua_State *L)
{
    module_check_running(L);
    char text[MPI_MAX_ERROR_STRING + 1] = "";
    int length = 0;
    const int code = (int)module_check_integer(L, 1, "errorcode", 0, MPI_ERR_LASTCODE);
    module_check_code(L, MPI_Error_string(code, text, &length));
    return return_text(L, 2, text);
}

static int get_version(lua_State *L)
{
    module_store_int(L, 1, "version", MPI_VERSION);
    module_store_int(L, 2, "subversion", MPI_SUBVERSION);
    return module_return(L, MPI_SUCCESS);
}

static int wtime(lua_State *L)
{
    module_check_running(L);
    lua_pushnumber(L, MPI_Wtime());
    return 1;
}

static int wtick(lua_State *L)
{
    module_check_running(L);
    lua_pushnumber(L, MPI_Wtick());
    return 1;
}

const luaL_Reg module_session_functions[] = {
    {"Abort", abort_job},
    {"Error_string", error_string},
    {"Finalize", finalize},
    {"Finalized", finalized},
    {"Get_processor_name", get_processor_name},
    {"Get_version", get_version},
    {"Init", init},
    {"Initialized", initialized},
    {"Wtick", wtick},
    {"Wtime", wtime},
    {NULL, NULL},
};
