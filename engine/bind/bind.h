/* What the Lua bindings share.
 *
 * Any Lua allocation can run a finalizer, and a finalizer can close any object. So a binding first
 * reads its arguments and allocates, and only then calls the core, which checks that all is still
 * open. Reading a list can run script code too (list.h); other tables are read raw. */
#ifndef BIND_H
#define BIND_H

#include "clengine.h"
#include "core/kernel.h"

/* ---- state.c: one engine for each Lua state ---- */

cle_engine *bind_engine(lua_State *L);

/* Collects garbage if `bytes` more would leave too much memory that Lua's collector cannot see. */
void bind_make_room(lua_State *L, size_t bytes);

/* After a failure for lack of memory, collects and returns true. */
bool bind_collect_for_retry(lua_State *L, const cle_error *error);
#define BIND_WITH_RETRY(L, error, call) ((call) || (bind_collect_for_retry(L, error) && (call)))

/* A signal handler sets a hook of this mask and a count of 1, here as in the stock interpreter. */
#define BIND_SIGNAL_HOOK (LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT)

/* A hook: raises "interrupted" if that has been requested. */
void bind_deliver_interrupt(lua_State *L, lua_Debug *event);

/* ---- class.c: objects ---- */

/* An object's user values: the context that it was made in, and whatever else it must keep alive. */
enum { BIND_CONTEXT = 1, BIND_KEPT = 2 };

typedef struct {
    const char *name;
    size_t size;
    bool is_plain;          /* holds nothing to release, and does not start with a cle_object */
    lua_CFunction describe; /* tostring, while open */
    const luaL_Reg *methods, *properties, *metamethods;
} bind_class;

extern const bind_class bind_array_class, bind_buffer_class, bind_context_class, bind_event_class,
    bind_image_class, bind_kernel_class, bind_local_class, bind_null_class, bind_program_class,
    bind_queue_class, bind_sampler_class, bind_struct_class, bind_value_class;

/* Pushes the class's table of methods, defining the class if need be. */
void bind_define(lua_State *L, const bind_class *class);

/* Adds functions to the table on top. Their errors start with `prefix` and the function's name. */
void bind_add_functions(lua_State *L, const char *prefix, const luaL_Reg *functions);

/* The name under which the running function was added, or NULL if it is none of ours. */
const char *bind_call_name(lua_State *L);

/* Pushes a zeroed object, with `extra` bytes after it. */
void *bind_new(lua_State *L, const bind_class *class, size_t extra);

/* The same, in the context of the object at `relative`. */
void *bind_new_beside(lua_State *L, const bind_class *class, int relative);

/* Has the object at `keeper` keep the value at `kept` alive. */
void bind_keep(lua_State *L, int keeper, int kept);

/* "a" or "an", to go before the class's name. */
const char *bind_article(const bind_class *class);

const bind_class *bind_class_of(lua_State *L, int index);
void *bind_test(lua_State *L, int index, const bind_class *class);
void *bind_check(lua_State *L, int index, const bind_class *class, const char *what);

/* The object before the colon. It may be closed. */
void *bind_self(lua_State *L, const bind_class *class);

/* The same, but open. */
void *bind_open_self(lua_State *L, const bind_class *class);

/* __index for names, and a property that many classes have. */
int bind_index(lua_State *L);
int bind_get_context(lua_State *L);

/* ---- raise.c: messages ---- */

typedef struct {
    char text[96];
} bind_words;

/* A value in a few words, for a message. It allocates nothing. */
bind_words bind_describe(lua_State *L, int index);

/* These raise with the script's position and the call's name. */
_Noreturn void bind_raise(lua_State *L, const cle_error *error);
int bind_recent_errors(lua_State *L);
_Noreturn void bind_fail(lua_State *L, const char *format, ...) CLE_PRINTF(2);
_Noreturn void bind_fail_type(lua_State *L, int index, const char *what, const char *expected);

/* Finds the name that a misspelt one was meant to be: offer every candidate, then read the result. */
typedef struct {
    const char *wrong;
    const char *nearest; /* NULL if none is near */
    size_t distance;
    char offered[256];
} bind_guess;

void bind_offer(bind_guess *guess, const char *candidate);

/* Fails with "unknown <noun> 'x'", and the nearest name or else those on offer. */
bool bind_fail_unknown(const bind_guess *guess, const char *noun, cle_error *error);
_Noreturn void bind_raise_unknown(lua_State *L, const bind_guess *guess, const char *noun);

/* ---- options.c: plain arguments and tables of options. Lists of names end with NULL. ---- */

size_t bind_check_size(lua_State *L, int index, const char *what);

/* Lua counts positions from 1, and this returns them from 0. */
size_t bind_check_position(lua_State *L, int index, const char *what);

/* A string with no zero byte. */
const char *bind_check_text(lua_State *L, int index, const char *what);
int bind_check_choice(lua_State *L, int index, const char *what, const char *const *names);

/* Seconds, or for ever if there are none. */
double bind_check_timeout(lua_State *L, int index);

/* One to three sizes, as a number or a list. Returns how many; the others are left alone. */
cl_uint bind_check_extent(lua_State *L, int index, const char *what, size_t extent[3]);
void bind_push_extent(lua_State *L, const size_t *extent, size_t count);

bool bind_is_empty(lua_State *L, int table);

/* The value at `index` must be nil, or a table with no other keys than `names`. */
void bind_check_options(lua_State *L, int index, const char *const *names);

/* Pushes an option and returns its index, or returns 0 if it is not given. */
int bind_option(lua_State *L, int options, const char *name);

/* Each gives `otherwise`, or for an extent 0, if the option is not given. */
size_t bind_option_size(lua_State *L, int options, const char *name, size_t otherwise);
size_t bind_option_position(lua_State *L, int options, const char *name);
bool bind_option_flag(lua_State *L, int options, const char *name, bool otherwise);
int bind_option_choice(lua_State *L, int options, const char *name, const char *const *names, int otherwise);
cl_uint bind_option_extent(lua_State *L, int options, const char *name, size_t extent[3]);
cle_access bind_option_access(lua_State *L, int options);
const char *bind_access_name(cle_access access);

/* ---- type.c, struct.c and element.c: element types, and their values in Lua ---- */

/* The type that NumPy would mean by a name, or NULL. */
const char *bind_numpy_meaning(const char *name);
const cle_type *bind_check_type(lua_State *L, int index);
void bind_push_type(lua_State *L, const cle_type *type);

/* The struct that was last declared under a name, or NULL. */
const cle_type *bind_find_struct(lua_State *L, const char *name);
void bind_push_struct(lua_State *L, const cle_type *type);

/* What cl.value and cl.local_memory make. A value's bytes follow. */
typedef struct {
    const cle_type *type;
    size_t bytes;
} bind_typed;

/* Room for one element, where no script can reach it. A large one is pushed on the stack. */
typedef struct {
    _Alignas(16) unsigned char small[CLE_MAX_BUILTIN_SIZE];
} bind_scratch;

void *bind_room_for(lua_State *L, const cle_type *type, bind_scratch *scratch);

/* These two can allocate, so the memory must be such that no script can free it. */
bool bind_store(lua_State *L, int index, const cle_type *type, void *to, cle_error *error);
void bind_push_element(lua_State *L, const cle_type *type, const void *from);

/* The element for a fill, where one number may stand for every lane. */
const void *bind_check_fill(lua_State *L, int index, const cle_type *type, bind_scratch *scratch);

/* ---- array.c ---- */

cle_array *bind_push_array(lua_State *L, const cle_type *type, size_t count, size_t alignment);

/* The array at `index`, or a new one of `type` that is pushed, for a table or a string of bytes. */
cle_array *bind_check_data(lua_State *L, int index, const cle_type *type);

/* Closes the result of bind_check_data, if that made it, without waiting for the collector. */
void bind_discard_data(lua_State *L, int index, cle_array *data);

/* ---- buffer.c ---- */

/* A buffer keeps a table: its root if it is a slice, its mapping, which lasts until it is closed, and in a
 * root the watchers by their owners. */
enum { BIND_BUFFER_ROOT = 1, BIND_BUFFER_MAPPING, BIND_BUFFER_WATCHERS };

/* Pushes an unopened buffer in the context of the object at index 1. */
cle_buffer *bind_push_buffer(lua_State *L);

/* ---- command.c ---- */

#define BIND_COMMAND_OPTIONS "queue", "after", "wait"

typedef struct {
    cle_command core;
    bool waits;
    int relative, queue_index, event_index, observed_event; /* on the stack, or 0 */
} bind_command;

/* Reads the options of a command in the context of the object at `relative`. */
void bind_read_command(lua_State *L, bind_command *command, int relative, int options, bool waits);

/* The same, and pushes the command's event. */
void bind_prepare(lua_State *L, bind_command *command, int relative, int options, bool waits);

/* Where every command ends: tells the observer, and waits if the command should. `kernel_name` is NULL for a
 * transfer. */
void bind_end_command(lua_State *L, bind_command *command, const char *kernel_name);

/* Ends a transfer, and returns its event. */
int bind_return_event(lua_State *L, bind_command *command);

/* Returns the array at `index`, and the event too if the command was not waited for. */
int bind_return_array(lua_State *L, bind_command *command, int index);

/* Returns true, or false after a timeout; raises for any other failure. */
int bind_return_waited(lua_State *L, bool done, const cle_error *error);

/* Enqueues a marker, with the options at 2. `queue` may be NULL. */
int bind_return_marker(lua_State *L, cle_context *context, cle_queue *queue);

/* ---- watch.c: a watcher is Lua code, so any object may be closed after a call ---- */

static inline bool bind_is_watched(const cle_buffer *buffer)
{
    return buffer && cle_is_open(&buffer->object) && buffer->root->is_watched;
}

/* Goes before whatever may change the value at `index`, if that is a buffer. `command` may be NULL. */
void bind_call_watchers(lua_State *L, int index, const bind_command *command);

/* A script cannot order a command on another queue after work that it never saw, so this waits for that. */
void bind_order_after_default(lua_State *L, const bind_command *command, cle_context *context);

/* ---- observer.c: an observer is Lua code, so any object may be closed after a report ---- */

void bind_report_command(lua_State *L, const bind_command *command, const char *kernel_name);

/* These go around a call that has no event. `bytes` may be NULL. */
double bind_start_call(const cle_context *context);
void bind_report_call(lua_State *L, const char *name, double start, const size_t *bytes);

/* ---- Functions that are listed in another file than their own ---- */

void bind_push_device(lua_State *L, cl_device_id device);
int bind_devices(lua_State *L);
int bind_new_array(lua_State *L);
int bind_new_buffer(lua_State *L);
int bind_new_context(lua_State *L);
int bind_new_image(lua_State *L);
int bind_new_kernel(lua_State *L);
int bind_new_local(lua_State *L);
int bind_new_program(lua_State *L);
int bind_new_queue(lua_State *L);
int bind_new_sampler(lua_State *L);
int bind_new_struct(lua_State *L);
int bind_new_value(lua_State *L);
int bind_copy_rect(lua_State *L);
int bind_observe(lua_State *L);
int bind_watch(lua_State *L);
int bind_sizeof(lua_State *L);
int bind_encode_png(lua_State *L);
int bind_encode_jpeg(lua_State *L);
int bind_write_png(lua_State *L);
int bind_write_jpeg(lua_State *L);
int bind_open_native(lua_State *L);

#endif
