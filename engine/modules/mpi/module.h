/* What the files of the MPI module share.
 *
 * All memory that MPI sees is an engine array. Any Lua allocation can run a finalizer that closes one, or
 * frees a communicator, so a function allocates first and reads its arguments afterwards. An operation that
 * outlasts its call pins its array. */
#ifndef MODULE_H
#define MODULE_H

#include "clengine.h"

#include <mpi.h>
#include <stdint.h>

/* Each function is a closure over its name, for messages. */
void module_add_functions(lua_State *L, const char *prefix, const luaL_Reg *functions);

extern const luaL_Reg module_session_functions[], module_communicator_functions[], module_message_functions[],
    module_request_functions[], module_collective_functions[], module_handle_functions[],
    module_friendly_functions[];

/* ---- session.c ---- */

/* Raises unless MPI has been started and not yet finalised. */
void module_check_running(lua_State *L);

/* ---- handles.c ---- */

typedef enum {
    MODULE_BUFFER,
    MODULE_COMM,
    MODULE_DATATYPE,
    MODULE_IN_PLACE,
    MODULE_OP,
    MODULE_REQUEST,
    MODULE_STATUS,
    MODULE_KINDS
} module_kind;

typedef struct {
    MPI_Comm handle;
    int rank, size; /* the size is 0 until its first use */
    bool is_constant;
    bool is_desynchronised; /* a collective call on it was interrupted */
} module_comm;

typedef enum {
    MODULE_OTHER,
    MODULE_SIGNED,
    MODULE_UNSIGNED,
    MODULE_FLOAT,
    MODULE_FLOAT_PAIR
} module_arithmetic;

typedef struct {
    const char *name;
    MPI_Datatype handle;
    module_arithmetic arithmetic;
    size_t size, extent; /* in a message and in memory, which differ for a pair with padding */
    int number;
} module_datatype;

typedef struct {
    const char *name;
    MPI_Op handle;
    int number;
} module_op;

/* Requests and statuses come in rows, as C's arrays. Indexing one gives a view of the rest of it. */
typedef struct {
    void *items;
    size_t count;
    bool is_view;
} module_row;

void module_define(lua_State *L, module_kind kind, const luaL_Reg *metamethods);
void module_define_handles(lua_State *L);
void module_add_constants(lua_State *L);

/* Pushes a zeroed handle with one user value. */
void *module_new(lua_State *L, module_kind kind, size_t size);
module_row *module_new_row(lua_State *L, module_kind kind, size_t count);
void *module_test(lua_State *L, int index, module_kind kind);
void *module_check(lua_State *L, int index, module_kind kind, const char *what);

/* ---- arguments.c ---- */

/* These raise with the script's position and the call's name. */
_Noreturn void module_fail(lua_State *L, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void module_fail_type(lua_State *L, int index, const char *what, const char *expected);
void module_check_code(lua_State *L, int code);
clengine_array module_check_array(lua_State *L, int index, clengine_access access);

/* Constants such as MPI_ERR_OP are classes, and a call may return any code of a class. */
int module_error_class(int code);

/* (error) -> what followed the call's name in it, if it is the latest of those */
int module_cause(lua_State *L);

/* Raises for a failure, and else returns the code to Lua. */
int module_return(lua_State *L, int code);

lua_Integer module_check_integer(lua_State *L, int index, const char *what, lua_Integer low,
                                 lua_Integer high);
int module_check_count(lua_State *L, int index);
module_comm *module_check_comm(lua_State *L, int index);
void module_check_usable(lua_State *L, const module_comm *comm);
int module_check_rank(lua_State *L, int index, const module_comm *comm, const char *what);

/* NULL if the script ignores the status. */
MPI_Status *module_check_status(lua_State *L, int index);

/* The other end of a message. */
typedef struct {
    int rank, tag;
    MPI_Comm comm;
} module_peer;

/* The rank is at `index` and the tag after it. Both also take MPI.PROC_NULL, and a source the wildcards,
 * which are its defaults. A destination's tag defaults to 0. */
module_peer module_check_destination(lua_State *L, int index, const module_comm *comm);
module_peer module_check_source(lua_State *L, int index, const module_comm *comm);

/* Replaces a string at `index` by an array of its bytes. It is the only one of these that allocates. */
void module_accept_string(lua_State *L, int index);

/* The memory of a buffer or array. A buffer is replaced on the stack by its array. */
void *module_check_bytes(lua_State *L, int index, clengine_access access, const char *what, size_t *bytes);

/* The same, with room for `count` elements. */
void *module_check_room(lua_State *L, int index, clengine_access access, const char *what, size_t count,
                        const module_datatype *type);

/* Writes into the buffer that stands for a C `int *`. */
void module_store_int(lua_State *L, int index, const char *what, int value);

typedef struct {
    void *data;
    int count;
    MPI_Datatype type;
    size_t bytes;
    int index; /* of its array on the stack */
    bool has_padding;
} module_message;

/* A buffer, a count and a datatype from `index` on. */
module_message module_check_message(lua_State *L, int index, clengine_access access);

/* ---- operation.c: messages in flight, and waiting ---- */

typedef struct module_operation module_operation;
typedef int module_sender(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

/* These block, and Ctrl-C interrupts them. A receive returns the size. */
void module_send(lua_State *L, module_sender *sender, const module_message *message, module_peer to);
size_t module_receive(lua_State *L, const module_message *room, module_peer from, MPI_Status *status);

/* Frees the request that short receives keep, which refers to the last one's communicator. */
void module_close_inbox(void);

/* A receive in two steps, for a caller that makes room in between. The first returns the size. */
size_t module_match(lua_State *L, module_peer from, MPI_Message *matched, MPI_Status *status);
void module_receive_matched(lua_State *L, const module_message *room, MPI_Message *matched, size_t bytes,
                            MPI_Status *status);

/* These put a new operation in a request's slot. One that was there goes on unobserved. */
void module_start_send(lua_State *L, module_operation **slot, module_sender *sender,
                       const module_message *message, module_peer to);
void module_start_receive(lua_State *L, module_operation **slot, const module_message *room,
                          module_peer from);

/* Whether the slot's operation has ended, or there is none. */
bool module_has_ended(module_operation *operation);

/* Waits for the slot's operation, empties the slot, and raises if it failed. */
void module_complete(lua_State *L, module_operation **slot, MPI_Status *status);
void module_cancel(lua_State *L, module_operation *operation);
void module_abandon(module_operation **slot);

enum { MODULE_MOST_COMBINED = 8 };

/* An all-reduce of a few numbers in place, which Ctrl-C interrupts. */
void module_combine(lua_State *L, module_comm *comm, int64_t *numbers, int count, MPI_Op op);

/* The state of a polling loop. It starts zeroed. */
typedef struct {
    unsigned polls;
    double started;
} module_backoff;

/* Call it after each poll that found nothing. It raises after Ctrl-C. */
void module_back_off(lua_State *L, module_backoff *backoff);

size_t module_status_bytes(const MPI_Status *status);

/* ---- collectives.c ---- */

/* Returns once all ranks have come, and raises on all of them if they are not in the same call. */
void module_synchronise(lua_State *L, module_comm *comm);

/* ---- operators.c ---- */

/* What to give MPI for an operation: its own, or one that is right where that is not. */
MPI_Op module_operator(const module_op *op, const module_datatype *type);

/* ---- friendly.c ---- */

/* Frees the datatype that the last message over 2 GiB used. */
void module_free_long_run(void);

/* ---- values.c: Lua values as bytes ---- */

/* Returns the size of the encoding, which is whole only if that is at most `room`. */
size_t module_encode(lua_State *L, int index, void *bytes, size_t room);

/* Pushes the value. No script may be able to reach the bytes. */
void module_decode(lua_State *L, const void *bytes, size_t size);

/* ---- buffer.c, cores.c and termination.c ---- */

void module_push_buffer_library(lua_State *L);
int module_share_cores(lua_State *L);
int module_defer_termination(lua_State *L);

#endif
