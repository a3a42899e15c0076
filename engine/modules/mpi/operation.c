/* Messages in flight, and waiting for them.
 *
 * Every wait polls, so that Ctrl-C can end it and an idle rank can sleep. */
#include "module.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Between ranks of one host, Open MPI 4.1 writes all of a long message past the end of a short buffer, and
 * only then reports the truncation. So there, no receive is posted on plain memory before the message's size
 * is known. MPICH stops at the end, but then does not tell the size. */
#ifdef OPEN_MPI
static const bool needs_guard = true;
#else
static const bool needs_guard = false;
#endif

/* With more ranks than cores, each poll gives up the core, so a whole round is too long to ignore Ctrl-C for.
 */
enum { POLLS_PER_CLOCK = 8, POLLS_PER_ROUND = 64 };
/* A short reply comes within so many polls, and reading the clock would delay it. */
enum { POLLS_BEFORE_CLOCK = 32 };
enum { INBOX_BYTES = 2048, LARGE_BYTES = 64 << 10, LEAST_SWEEP = 16 };
static const double seconds_before_yielding = 100e-6;
static const double seconds_before_sleeping = 2e-3;
static const double longest_sleep = 1e-3;
static const double sleep_per_second_waited = 1.0 / 32;

struct module_operation {
    MPI_Request request;
    MPI_Status status;
    int code;
    clengine_pin *pin;
    size_t bytes;         /* sent, or that may be received */
    size_t matched_bytes; /* of a message that had come before its receive was posted */
    bool is_receive;
    module_operation *next;
    int64_t numbers[MODULE_MOST_COMBINED];
};

/* Operations that no request refers to any more. Their memory stays pinned until they end. */
static struct {
    module_operation *first;
    size_t count, next_sweep;
} abandoned;

/* A long message may move only while both its ends poll, so a rank with one under way does not sleep. */
static size_t large_operations;

/* Returns whether the wait has lasted long enough to be worth interrupting. */
static bool pause_between_polls(module_backoff *backoff, bool may_sleep)
{
    if (++backoff->polls % POLLS_PER_CLOCK != 0 || backoff->polls < POLLS_BEFORE_CLOCK)
        return false;
    const double now = MPI_Wtime();
    if (backoff->polls == POLLS_BEFORE_CLOCK)
        backoff->started = now;
    const double waited = now - backoff->started;
    if (backoff->polls % POLLS_PER_ROUND != 0)
        return waited > seconds_before_sleeping;
    if (waited > seconds_before_sleeping && may_sleep && large_operations == 0) {
        const double seconds = waited * sleep_per_second_waited;
        nanosleep(
            &(struct timespec){.tv_nsec = (long)(1e9 * (seconds < longest_sleep ? seconds : longest_sleep))},
            NULL);
    } else if (waited > seconds_before_yielding) {
        sched_yield();
    }
    return waited > seconds_before_sleeping;
}

static _Noreturn void raise_interruption(lua_State *L)
{
    lua_pushliteral(L, "interrupted");
    lua_error(L);
    __builtin_unreachable();
}

void module_back_off(lua_State *L, module_backoff *backoff)
{
    if (pause_between_polls(backoff, true) && clengine_take_interrupt(L))
        raise_interruption(L);
}

size_t module_status_bytes(const MPI_Status *status)
{
    int count = 0;
    MPI_Get_count(status, MPI_BYTE, &count);
    if (count != MPI_UNDEFINED)
        return (size_t)count;
    MPI_Count bytes = 0;
    MPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return (size_t)bytes;
}

/* NULL if the message's memory cannot be pinned. */
static module_operation *new_operation(lua_State *L, const module_message *message)
{
    clengine_pin *pin = message ? clengine_pin_array(L, message->index) : NULL;
    module_operation *operation = pin || !message ? malloc(sizeof *operation) : NULL;
    if (!operation) {
        clengine_unpin(pin);
        return NULL;
    }
    *operation =
        (module_operation){.request = MPI_REQUEST_NULL, .pin = pin, .bytes = message ? message->bytes : 0};
    large_operations += operation->bytes >= LARGE_BYTES;
    return operation;
}

static void free_operation(module_operation *operation)
{
    if (!operation)
        return;
    large_operations -= operation->bytes >= LARGE_BYTES;
    clengine_unpin(operation->pin);
    free(operation);
}

bool module_has_ended(module_operation *operation)
{
    if (!operation || operation->code != MPI_SUCCESS || operation->request == MPI_REQUEST_NULL)
        return true;
    int has_ended = 0;
    operation->code = MPI_Test(&operation->request, &has_ended, &operation->status);
    return has_ended || operation->code != MPI_SUCCESS;
}

/* It calls no MPI, since a finalizer may run it after MPI has ended. */
void module_abandon(module_operation **slot)
{
    module_operation *operation = *slot;
    *slot = NULL;
    if (!operation)
        return;
    operation->next = abandoned.first;
    abandoned.first = operation;
    abandoned.count++;
}

/* Sweeps grow rarer as the list grows, so that each operation costs a bounded time. */
static void sweep_abandoned(void)
{
    if (abandoned.count < abandoned.next_sweep)
        return;
    for (module_operation **link = &abandoned.first; *link;) {
        module_operation *operation = *link;
        if (module_has_ended(operation)) {
            *link = operation->next;
            abandoned.count--;
            free_operation(operation);
        } else {
            link = &operation->next;
        }
    }
    abandoned.next_sweep = abandoned.count < LEAST_SWEEP ? 0 : 2 * abandoned.count;
}

/* Waits for the request of a blocking call, and returns its code. Only an interruption makes it outlast the
 * call, so only a long wait pins its memory. */
static int await(lua_State *L, MPI_Request request, const module_message *message, MPI_Status *status)
{
    module_backoff backoff = {0};
    module_operation *operation = NULL;
    for (;;) {
        int has_ended = 0;
        const int code = MPI_Test(&request, &has_ended, status);
        if (has_ended || code != MPI_SUCCESS) {
            free_operation(operation);
            return code;
        }
        if (!pause_between_polls(&backoff, message->bytes < LARGE_BYTES))
            continue;
        operation = operation ? operation : new_operation(L, message);
        if (operation && clengine_take_interrupt(L)) {
            operation->request = request;
            module_abandon(&operation);
            raise_interruption(L);
        }
    }
}

void module_send(lua_State *L, module_sender *sender, const module_message *message, module_peer to)
{
    MPI_Request request = MPI_REQUEST_NULL;
    module_check_code(
        L, sender(message->data, message->count, message->type, to.rank, to.tag, to.comm, &request));
    module_check_code(L, await(L, request, message, MPI_STATUS_IGNORE));
}

/* The room, then two bytes elsewhere with a gap between. MPI cannot take that for one run of memory, so it
 * unpacks piece by piece, and stops at the end. */
static MPI_Datatype guarded(const module_message *room)
{
    static char overflow[3];
    MPI_Aint places[3];
    MPI_Get_address(room->data, &places[0]);
    MPI_Get_address(&overflow[0], &places[1]);
    MPI_Get_address(&overflow[2], &places[2]);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_struct(3, (int[]){room->count, 1, 1}, places,
                           (MPI_Datatype[]){room->type, MPI_BYTE, MPI_BYTE}, &type);
    MPI_Type_commit(&type);
    return type;
}

/* MPICH 4.0 never ends a long message that is received into no room at all. */
static module_message at_least_a_byte(const module_message *room)
{
    static char spare;
    return room->bytes > 0 ? *room : (module_message){.data = &spare, .count = 1, .type = MPI_BYTE};
}

static int post_matched(const module_message *room, MPI_Message *matched, size_t bytes, MPI_Request *request)
{
    const module_message plain = at_least_a_byte(room);
    if (bytes <= room->bytes || !needs_guard)
        return MPI_Imrecv(plain.data, plain.count, plain.type, matched, request);
    MPI_Datatype type = guarded(room);
    const int code = MPI_Imrecv(MPI_BOTTOM, 1, type, matched, request);
    MPI_Type_free(&type);
    return code;
}

static int post_receive(const module_message *room, module_peer from, module_operation *operation)
{
    MPI_Request *request = &operation->request;
    int has_come = 0;
    MPI_Message matched = MPI_MESSAGE_NULL;
    int code = MPI_Improbe(from.rank, from.tag, from.comm, &has_come, &matched, &operation->status);
    if (code != MPI_SUCCESS)
        return code;
    if (has_come) {
        operation->matched_bytes = module_status_bytes(&operation->status);
        return post_matched(room, &matched, operation->matched_bytes, request);
    }
    operation->status = (MPI_Status){.MPI_SOURCE = from.rank};
    if (!needs_guard) {
        const module_message plain = at_least_a_byte(room);
        return MPI_Irecv(plain.data, plain.count, plain.type, from.rank, from.tag, from.comm, request);
    }
    MPI_Datatype type = guarded(room);
    code = MPI_Irecv(MPI_BOTTOM, 1, type, from.rank, from.tag, from.comm, request);
    MPI_Type_free(&type);
    return code;
}

static void check_received(lua_State *L, int code, size_t bytes, size_t room, const MPI_Status *status)
{
    if (bytes <= room && module_error_class(code) != MPI_ERR_TRUNCATE) {
        module_check_code(L, code);
        return;
    }
    char size[32] = "more";
    if (bytes > room)
        snprintf(size, sizeof size, "%zu", bytes);
    module_fail(L,
                "the receive buffer is too short: it takes %zu bytes, and the message from rank %d has %s "
                "(MPI_ERR_TRUNCATE)",
                room, status->MPI_SOURCE, size);
}

size_t module_match(lua_State *L, module_peer from, MPI_Message *matched, MPI_Status *status)
{
    for (module_backoff backoff = {0};; module_back_off(L, &backoff)) {
        int has_come = 0;
        module_check_code(L, MPI_Improbe(from.rank, from.tag, from.comm, &has_come, matched, status));
        if (has_come)
            return module_status_bytes(status);
    }
}

void module_receive_matched(lua_State *L, const module_message *room, MPI_Message *matched, size_t bytes,
                            MPI_Status *status)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int code = post_matched(room, matched, bytes, &request);
    if (code == MPI_SUCCESS)
        code = await(L, request, room, status);
    check_received(L, code, bytes, room->bytes, status);
}

/* A receive that is posted early is 0.1 us faster than one that looks first. So a short one goes through this
 * memory, whose guard is made once, and whose request is kept for as long as the source stays the same. */
static struct {
    char bytes[INBOX_BYTES + 2];
    MPI_Datatype type;
    MPI_Request request;
    module_peer from;
} inbox = {.type = MPI_DATATYPE_NULL, .request = MPI_REQUEST_NULL};

void module_close_inbox(void)
{
    if (inbox.request != MPI_REQUEST_NULL)
        MPI_Request_free(&inbox.request);
}

static int open_inbox(module_peer from)
{
    if (inbox.request != MPI_REQUEST_NULL && from.rank == inbox.from.rank && from.tag == inbox.from.tag &&
        from.comm == inbox.from.comm)
        return MPI_SUCCESS;
    if (inbox.type == MPI_DATATYPE_NULL) {
        MPI_Type_indexed(2, (int[]){INBOX_BYTES, 1}, (int[]){0, INBOX_BYTES + 1}, MPI_BYTE, &inbox.type);
        MPI_Type_commit(&inbox.type);
    }
    module_close_inbox();
    inbox.from = from;
    return MPI_Recv_init(inbox.bytes, 1, inbox.type, from.rank, from.tag, from.comm, &inbox.request);
}

static size_t receive_through_inbox(lua_State *L, const module_message *room, module_peer from,
                                    MPI_Status *status)
{
    module_check_code(L, open_inbox(from));
    module_check_code(L, MPI_Start(&inbox.request));
    int has_ended = 0;
    int code = MPI_SUCCESS;
    for (module_backoff backoff = {0};;) {
        code = MPI_Test(&inbox.request, &has_ended, status);
        if (has_ended || code != MPI_SUCCESS)
            break;
        if (pause_between_polls(&backoff, true) && clengine_take_interrupt(L)) {
            MPI_Cancel(&inbox.request);
            MPI_Wait(&inbox.request, MPI_STATUS_IGNORE);
            module_close_inbox();
            raise_interruption(L);
        }
    }
    if (code != MPI_SUCCESS)
        module_close_inbox();
    const size_t bytes = module_status_bytes(status);
    check_received(L, code, bytes, room->bytes, status);
    memcpy(room->data, inbox.bytes, bytes);
    return bytes;
}

size_t module_receive(lua_State *L, const module_message *room, module_peer from, MPI_Status *status)
{
    if (needs_guard && room->bytes <= INBOX_BYTES && !room->has_padding && from.rank != MPI_PROC_NULL)
        return receive_through_inbox(L, room, from, status);
    MPI_Message matched = MPI_MESSAGE_NULL;
    const size_t bytes = module_match(L, from, &matched, status);
    module_receive_matched(L, room, &matched, bytes, status);
    return bytes;
}

static module_operation *begin(lua_State *L, module_operation **slot, const module_message *message)
{
    module_abandon(slot);
    sweep_abandoned();
    *slot = new_operation(L, message);
    if (!*slot)
        module_fail(
            L, message ? "memory that the host program lent cannot be used after the call returns; copy it"
                       : "not enough memory");
    return *slot;
}

static void check_started(lua_State *L, module_operation **slot, int code)
{
    if (code == MPI_SUCCESS)
        return;
    free_operation(*slot);
    *slot = NULL;
    module_check_code(L, code);
}

void module_start_send(lua_State *L, module_operation **slot, module_sender *sender,
                       const module_message *message, module_peer to)
{
    MPI_Request *request = &begin(L, slot, message)->request;
    check_started(L, slot,
                  sender(message->data, message->count, message->type, to.rank, to.tag, to.comm, request));
}

void module_start_receive(lua_State *L, module_operation **slot, const module_message *room, module_peer from)
{
    module_operation *operation = begin(L, slot, room);
    operation->is_receive = true;
    operation->code = post_receive(room, from, operation);
    /* MPICH may report a truncation at once, but it is for the wait to raise. */
    if (module_error_class(operation->code) != MPI_ERR_TRUNCATE)
        check_started(L, slot, operation->code);
}

void module_complete(lua_State *L, module_operation **slot, MPI_Status *status)
{
    for (module_backoff backoff = {0}; !module_has_ended(*slot);)
        module_back_off(L, &backoff);
    const module_operation ended =
        *slot ? **slot : (module_operation){.status = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG}};
    free_operation(*slot);
    *slot = NULL;
    if (status)
        *status = ended.status;
    if (ended.is_receive) {
        const bool status_has_size = needs_guard || ended.code == MPI_SUCCESS;
        const size_t bytes = status_has_size ? module_status_bytes(&ended.status) : ended.matched_bytes;
        check_received(L, ended.code, bytes, ended.bytes, &ended.status);
    }
    module_check_code(L, ended.code);
}

/* MPI has withdrawn the cancelling of sends, so one goes on. */
void module_cancel(lua_State *L, module_operation *operation)
{
    if (!module_has_ended(operation) && operation->is_receive)
        module_check_code(L, MPI_Cancel(&operation->request));
}

void module_combine(lua_State *L, module_comm *comm, int64_t *numbers, int count, MPI_Op op)
{
    if (comm->is_desynchronised)
        module_fail(
            L, "an earlier collective call was interrupted, so this rank is out of step with the others");
    module_operation *operation = NULL;
    begin(L, &operation, NULL);
    memcpy(operation->numbers, numbers, (size_t)count * sizeof *numbers);
    operation->code = MPI_Iallreduce(MPI_IN_PLACE, operation->numbers, count, MPI_INT64_T, op, comm->handle,
                                     &operation->request);
    for (module_backoff backoff = {0}; !module_has_ended(operation);)
        if (pause_between_polls(&backoff, true) && clengine_take_interrupt(L)) {
            comm->is_desynchronised = true;
            module_abandon(&operation);
            raise_interruption(L);
        }
    memcpy(numbers, operation->numbers, (size_t)count * sizeof *numbers);
    module_complete(L, &operation, NULL);
}
