/* clengine for C and C++: embed the engine in a program, or write a native Lua module for it.
 *
 * A lua_State and its engine are used by one thread at a time. Separate states are independent.
 * Nothing here prints or exits. */
#ifndef CLENGINE_H
#define CLENGINE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

#define CLENGINE_API __attribute__((visibility("default")))

/* The opener of the module "clengine". It starts no driver. */
CLENGINE_API int luaopen_clengine(lua_State *L);

/* Makes `require "clengine"` and its submodules work in a state that has Lua's standard libraries. */
CLENGINE_API void clengine_preload(lua_State *L);

/* ---- Arrays ---- */

typedef enum { CLENGINE_READ = 1, CLENGINE_READ_WRITE = 3 } clengine_access;

/* An array's memory. It is valid until Lua code or the collector next runs, since either may close the array.
 */
typedef struct {
    void *data;
    size_t count;
    size_t element_size;
    const char *type;   /* such as "float4" */
    const char *scalar; /* such as "float"; for a struct, its name */
} clengine_array;

/* For use inside a lua_CFunction: these two raise Lua errors. */

/* Pushes a zeroed array. Its memory stays valid for as long as only the caller has it. */
CLENGINE_API clengine_array clengine_new_array(lua_State *L, const char *type, size_t count);

/* The array at `index`, once any transfer of it has ended. */
CLENGINE_API clengine_array clengine_check_array(lua_State *L, int index, clengine_access access);

/* The rest never raise. One that fails returns false or NULL, and leaves a message on the stack. */

/* Like clengine_check_array. Pushes nothing when it succeeds. */
CLENGINE_API bool clengine_to_array(lua_State *L, int index, clengine_access access, clengine_array *array);

typedef struct clengine_loan clengine_loan;

/* Pushes an array over the caller's memory, which must last until it is taken back or the state is closed. */
CLENGINE_API clengine_loan *clengine_lend(lua_State *L, const char *type, void *data, size_t count,
                                          clengine_access access);

/* Waits for transfers that use the memory, and ends the loan: the array and its slices raise from now on. */
CLENGINE_API void clengine_take_back(lua_State *L, clengine_loan *loan);

typedef struct clengine_pin clengine_pin;

/* Keeps the memory of the array at `index` valid, even if the array, its buffer or the state is closed.
 * It pushes nothing and runs no Lua. NULL for anything but an open array, and for lent memory. */
CLENGINE_API clengine_pin *clengine_pin_array(lua_State *L, int index);

/* Ends a pin, if it is not NULL. While the array is open, this counts as a use of its state. */
CLENGINE_API void clengine_unpin(clengine_pin *pin);

/* ---- A script's buffers, for OpenCL calls and libraries ---- */

/* What OpenCL's handles point to, so that this header needs no OpenCL one. */
struct _cl_command_queue; /* NOLINT(bugprone-reserved-identifier) */
struct _cl_context;       /* NOLINT(bugprone-reserved-identifier) */
struct _cl_event;         /* NOLINT(bugprone-reserved-identifier) */
struct _cl_mem;           /* NOLINT(bugprone-reserved-identifier) */

/* The handles are the engine's, and are valid until Lua code or the collector next runs. */
typedef struct {
    struct _cl_mem *memory; /* for a slice or a view, that of the whole buffer */
    size_t offset;          /* of the first element in `memory`, in bytes */
    size_t count;
    size_t element_size;
    const char *type;
    const char *scalar;
    struct _cl_context *context;
    struct _cl_command_queue *queue; /* the context's default one, which is in order */
} clengine_buffer;

/* The buffer at `index`, which must be open and not mapped, and allow kernels `access`. It raises. */
CLENGINE_API clengine_buffer clengine_check_buffer(lua_State *L, int index, clengine_access access);

/* The same without raising. Pushes nothing when it succeeds. */
CLENGINE_API bool clengine_to_buffer(lua_State *L, int index, clengine_access access,
                                     clengine_buffer *buffer);

/* Pushes an event for the command that the caller has just put on the queue of the buffer at `buffer_index`.
 * A profile lists it as `name`. The engine retains `event`; for NULL, it enqueues a marker. It never raises.
 */
CLENGINE_API bool clengine_adopt_event(lua_State *L, int buffer_index, const char *name,
                                       struct _cl_event *event);

/* ---- The host's own OpenCL objects. The engine retains them, so either side may release first. ---- */

/* Pushes a context on the OpenCL context and device of an in-order queue, which becomes its default queue. */
CLENGINE_API bool clengine_adopt_queue(lua_State *L, struct _cl_command_queue *queue);

/* Pushes a buffer of `type` in the adopted context at `context_index`. */
CLENGINE_API bool clengine_adopt_buffer(lua_State *L, int context_index, const char *type,
                                        struct _cl_mem *buffer);

/* ---- Interruption ---- */

typedef struct clengine_watcher clengine_watcher;

/* Lets `L`, and coroutines that it makes later, be interrupted. It sets the state's debug hook.
 * The result lasts until the state is closed. */
CLENGINE_API clengine_watcher *clengine_watch(lua_State *L);

/* Safe in any thread and in a signal handler. The script that is running, or else the next one,
 * raises "interrupted", in a wait, a build or a Lua loop alike. */
CLENGINE_API void clengine_interrupt(clengine_watcher *watcher);

/* For a native module's own waits: whether an interruption is due, which the caller must then raise as
 * "interrupted". */
CLENGINE_API bool clengine_take_interrupt(lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
