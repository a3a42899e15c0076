/* lua-mpi's collective calls. Each has the arguments of its C namesake.
 *
 * MPI trusts the ranks to agree, and overruns memory if they do not. So each call starts with a small
 * all-reduce that compares their arguments. That is also where an early rank sleeps and sees Ctrl-C. */
#include "module.h"

#include <limits.h>
#include <string.h>

typedef struct {
    int root, count;
    int elements; /* their size, or for a reduction their type and operation */
} terms;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static int64_t call_number(lua_State *L)
{
    uint64_t hash = 0;
    for (const char *letter = lua_tostring(L, lua_upvalueindex(1)); *letter; letter++)
        hash = mix(hash, (unsigned char)*letter);
    return (int64_t)(hash >> 1);
}

/* The greatest of a number and of its negative tell its range over the ranks. */
static void agree(lua_State *L, module_comm *comm, terms own)
{
    enum { CALL, ROOT, COUNT, ELEMENTS, TERMS };
    int64_t highest[2 * TERMS] = {call_number(L), own.root, own.count, own.elements};
    int64_t *negated_lowest = highest + TERMS;
    for (int i = 0; i < TERMS; i++)
        negated_lowest[i] = -highest[i];
    module_combine(L, comm, highest, 2 * TERMS, MPI_MAX);
    if (highest[CALL] != -negated_lowest[CALL])
        module_fail(L,
                    "another rank is in a different collective call; all must make the same calls in order");
    if (highest[ELEMENTS] != -negated_lowest[ELEMENTS])
        module_fail(L, "the ranks give different datatypes or operations");
    for (int i = ROOT; i <= COUNT; i++)
        if (highest[i] != -negated_lowest[i])
            module_fail(L, "the ranks give different %s, from %lld to %lld", i == ROOT ? "roots" : "counts",
                        (long long)-negated_lowest[i], (long long)highest[i]);
}

void module_synchronise(lua_State *L, module_comm *comm)
{
    agree(L, comm, (terms){0});
}

static void check_apart(lua_State *L, const void *sent, size_t sent_bytes, const void *received,
                        size_t received_bytes)
{
    if (sent_bytes > 0 && received_bytes > 0 && (uintptr_t)sent < (uintptr_t)received + received_bytes &&
        (uintptr_t)received < (uintptr_t)sent + sent_bytes)
        module_fail(L, "the send and receive buffers overlap; use two, or MPI.IN_PLACE");
}

static int barrier(lua_State *L)
{
    module_synchronise(L, module_check_comm(L, 1));
    return module_return(L, MPI_SUCCESS);
}

/* (buffer, count, datatype, root, comm) */
static int bcast(lua_State *L)
{
    module_comm *comm = module_check_comm(L, 5);
    const int root = module_check_rank(L, 4, comm, "root");
    const module_message own =
        module_check_message(L, 1, comm->rank == root ? CLENGINE_READ : CLENGINE_READ_WRITE);
    const module_datatype *type = lua_touserdata(L, 3);
    agree(L, comm, (terms){root, own.count, (int)type->size});
    return module_return(L, MPI_Bcast(own.data, own.count, own.type, root, comm->handle));
}

/* ---- Reductions: (sendbuf, recvbuf, count, datatype, op, [root,] comm) ---- */

typedef int reducer(const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm);

static void check_aligned(lua_State *L, const void *data, const module_datatype *type)
{
    if ((uintptr_t)data % (type->extent < 16 ? type->extent : 16) != 0)
        module_fail(L, "a slice that starts inside an MPI.%s cannot be reduced", type->name);
}

/* Without a function, it reduces to a root. */
static int reduce_with(lua_State *L, reducer *function)
{
    module_accept_string(L, 1);
    module_comm *comm = module_check_comm(L, function ? 6 : 7);
    const int root = function ? 0 : module_check_rank(L, 6, comm, "root");
    const int count = module_check_count(L, 3);
    const module_datatype *type = module_check(L, 4, MODULE_DATATYPE, "datatype");
    const module_op *op = module_check(L, 5, MODULE_OP, "op");
    const bool receives = function || comm->rank == root;
    const bool is_in_place = receives && module_test(L, 1, MODULE_IN_PLACE);
    const size_t given = (size_t)count * (function == MPI_Reduce_scatter_block ? (size_t)comm->size : 1);
    const size_t room = is_in_place ? given : (size_t)count;
    if (given > INT_MAX)
        module_fail(L, "the ranks' counts add up to %zu, and the limit is %d", given, INT_MAX);

    const void *sent =
        is_in_place ? NULL : module_check_room(L, 1, CLENGINE_READ, "send buffer", given, type);
    void *received =
        receives ? module_check_room(L, 2, CLENGINE_READ_WRITE, "receive buffer", room, type) : NULL;
    check_aligned(L, sent, type);
    check_aligned(L, received, type);
    if (sent && received)
        check_apart(L, sent, given * type->extent, received, room * type->extent);
    agree(L, comm, (terms){root, count, type->number << CHAR_BIT | op->number});
    sent = is_in_place ? MPI_IN_PLACE : sent;
    MPI_Op operation = module_operator(op, type);
    const int code = function
                         ? function(sent, received, count, type->handle, operation, comm->handle)
                         : MPI_Reduce(sent, received, count, type->handle, operation, root, comm->handle);
    if (module_error_class(code) == MPI_ERR_OP)
        module_fail(L, "MPI.%s is not defined for MPI.%s (MPI_ERR_OP)", op->name, type->name);
    return module_return(L, code);
}

static int reduce(lua_State *L)
{
    return reduce_with(L, NULL);
}

static int allreduce(lua_State *L)
{
    return reduce_with(L, MPI_Allreduce);
}

static int scan(lua_State *L)
{
    return reduce_with(L, MPI_Scan);
}

static int exscan(lua_State *L)
{
    return reduce_with(L, MPI_Exscan);
}

static int reduce_scatter_block(lua_State *L)
{
    return reduce_with(L, MPI_Reduce_scatter_block);
}

/* ---- Exchanges of blocks: (the sending side, the receiving side, [root,] comm) ---- */

typedef enum { GATHER, SCATTER, ALLGATHER, ALLTOALL } pattern;

/* Its arguments are (buffer, count, datatype), or if it is varied (buffer, counts, displacements, datatype).
 */
typedef struct {
    int index;
    bool is_split;  /* into a block for each rank */
    bool is_varied; /* those blocks have sizes and places of their own */
    bool is_used, is_in_place;
    void *data;
    size_t bytes;
    int count, *counts, *places;
    const module_datatype *type;
} side;

static int block_count(const side *own, int rank)
{
    return own->is_varied ? own->counts[rank] : own->count;
}

/* One for each rank, from a buffer of ints or a Lua list. They are copied, so no receive can change them. */
static void read_ints(lua_State *L, int index, const char *what, int *ints, int count)
{
    const module_datatype int_type = {.name = "INT", .extent = sizeof(int)};
    if (!lua_istable(L, index))
        memcpy(ints, module_check_room(L, index, CLENGINE_READ, what, (size_t)count, &int_type),
               (size_t)count * sizeof *ints);
    for (int i = 0; i < count; i++) {
        if (lua_istable(L, index))
            lua_rawgeti(L, index, i + 1);
        else
            lua_pushinteger(L, ints[i]);
        ints[i] = (int)module_check_integer(L, lua_gettop(L), what, 0, INT_MAX);
        lua_pop(L, 1);
    }
}

static void read_side(lua_State *L, side *own, clengine_access access, int ranks)
{
    own->type = module_check(L, own->index + 2 + own->is_varied, MODULE_DATATYPE, "datatype");
    size_t elements = 0;
    size_t total = 0;
    if (own->is_varied) {
        read_ints(L, own->index + 1, "list of counts", own->counts, ranks);
        read_ints(L, own->index + 2, "list of displacements", own->places, ranks);
        for (int i = 0; i < ranks; i++) {
            const size_t end = own->counts[i] ? (size_t)own->places[i] + (size_t)own->counts[i] : 0;
            elements = end > elements ? end : elements;
            total += (size_t)own->counts[i];
        }
    } else {
        own->count = module_check_count(L, own->index + 1);
        total = elements = (size_t)own->count * (own->is_split ? (size_t)ranks : 1);
    }
    if (total > INT_MAX)
        module_fail(L, "the ranks' counts add up to %zu, and the limit is %d", total, INT_MAX);
    const char *what = access == CLENGINE_READ ? "send buffer" : "receive buffer";
    own->data = module_check_room(L, own->index, access, what, elements, own->type);
    own->bytes = elements * own->type->extent;
}

/* A side that is in place, or that this rank does not use, takes its terms from the other. */
static void imitate(side *own, const side *other, int rank)
{
    own->data = own->is_in_place ? MPI_IN_PLACE : NULL;
    own->type = other->type;
    own->count = block_count(other, rank);
}

/* Each block is hashed by its sender and by its receiver, so all cancel out if they agree. */
static void agree_on_blocks(lua_State *L, module_comm *comm, pattern shape, int root, const side *sending,
                            const side *receiving)
{
    const uint64_t own = (uint64_t)comm->rank + 1;
    uint64_t hash = 0;
    for (int peer = 0; peer < comm->size; peer++) {
        const uint64_t other = (uint64_t)peer + 1;
        if (sending->is_used && (shape != GATHER || peer == root))
            hash ^= mix(mix(mix(0, own), other), (uint64_t)block_count(sending, peer));
        if (receiving->is_used && (shape != SCATTER || peer == root))
            hash ^= mix(mix(mix(0, other), own), (uint64_t)block_count(receiving, peer));
    }
    int64_t difference = (int64_t)hash;
    module_combine(L, comm, &difference, 1, MPI_BXOR);
    if (difference != 0)
        module_fail(L, "a rank sends another count than its receiver expects");
}

static int run_exchange(pattern shape, const side *s, const side *r, int root, MPI_Comm comm)
{
    MPI_Datatype sent = s->type->handle;
    MPI_Datatype received = r->type->handle;
    const bool is_varied = s->is_varied || r->is_varied;
    switch (shape) {
    case GATHER:
        return is_varied
                   ? MPI_Gatherv(s->data, s->count, sent, r->data, r->counts, r->places, received, root, comm)
                   : MPI_Gather(s->data, s->count, sent, r->data, r->count, received, root, comm);
    case SCATTER:
        return is_varied ? MPI_Scatterv(s->data, s->counts, s->places, sent, r->data, r->count, received,
                                        root, comm)
                         : MPI_Scatter(s->data, s->count, sent, r->data, r->count, received, root, comm);
    case ALLGATHER:
        return is_varied
                   ? MPI_Allgatherv(s->data, s->count, sent, r->data, r->counts, r->places, received, comm)
                   : MPI_Allgather(s->data, s->count, sent, r->data, r->count, received, comm);
    default:
        return is_varied ? MPI_Alltoallv(s->data, s->counts, s->places, sent, r->data, r->counts, r->places,
                                         received, comm)
                         : MPI_Alltoall(s->data, s->count, sent, r->data, r->count, received, comm);
    }
}

static void read_sides(lua_State *L, side *sending, side *receiving, const module_comm *comm)
{
    const bool are_both_used = sending->is_used && receiving->is_used;
    sending->is_in_place =
        are_both_used && !sending->is_split && module_test(L, sending->index, MODULE_IN_PLACE);
    receiving->is_in_place =
        are_both_used && !receiving->is_split && module_test(L, receiving->index, MODULE_IN_PLACE);
    if (!sending->is_used || sending->is_in_place) {
        read_side(L, receiving, CLENGINE_READ_WRITE, comm->size);
        imitate(sending, receiving, comm->rank);
        return;
    }
    read_side(L, sending, CLENGINE_READ, comm->size);
    if (receiving->is_used && !receiving->is_in_place)
        read_side(L, receiving, CLENGINE_READ_WRITE, comm->size);
    else
        imitate(receiving, sending, comm->rank);
    check_apart(L, sending->data, sending->bytes, receiving->data, receiving->bytes);
}

static int exchange(lua_State *L, pattern shape, bool is_varied)
{
    side sending = {.index = 1, .is_split = shape == SCATTER || shape == ALLTOALL};
    sending.is_varied = is_varied && sending.is_split;
    side receiving = {.index = 4 + sending.is_varied, .is_split = shape != SCATTER};
    receiving.is_varied = is_varied && receiving.is_split;
    const bool has_root = shape == GATHER || shape == SCATTER;
    const int last = receiving.index + 3 + receiving.is_varied + has_root;

    lua_settop(L, last);
    module_accept_string(L, 1);
    const size_t ranks = (size_t)module_check_comm(L, last)->size;
    if (is_varied) {
        sending.counts = lua_newuserdatauv(L, 4 * ranks * sizeof(int), 0);
        sending.places = sending.counts + ranks;
        receiving.counts = sending.places + ranks;
        receiving.places = receiving.counts + ranks;
    }
    module_comm *comm = module_check_comm(L, last);
    if ((size_t)comm->size != ranks)
        module_fail(L, "a finalizer replaced the communicator during the call");
    const int root = has_root ? module_check_rank(L, last - 1, comm, "root") : 0;
    sending.is_used = shape != SCATTER || comm->rank == root;
    receiving.is_used = shape != GATHER || comm->rank == root;
    read_sides(L, &sending, &receiving, comm);
    if (sending.type->size != receiving.type->size)
        module_fail(L, "MPI.%s is sent, and cannot be received as MPI.%s", sending.type->name,
                    receiving.type->name);
    if (!is_varied && sending.count != receiving.count)
        module_fail(L, "the send count is %d and the receive count %d; both count one rank's block",
                    sending.count, receiving.count);

    agree(L, comm, (terms){root, is_varied ? 0 : sending.count, (int)sending.type->size});
    if (is_varied)
        agree_on_blocks(L, comm, shape, root, &sending, &receiving);
    return module_return(L, run_exchange(shape, &sending, &receiving, root, comm->handle));
}

#define EXCHANGE(name, shape, is_varied) \
    static int name(lua_State *L) \
    { \
        return exchange(L, shape, is_varied); \
    }

EXCHANGE(gather, GATHER, false)
EXCHANGE(gatherv, GATHER, true)
EXCHANGE(scatter, SCATTER, false)
EXCHANGE(scatterv, SCATTER, true)
EXCHANGE(allgather, ALLGATHER, false)
EXCHANGE(allgatherv, ALLGATHER, true)
EXCHANGE(alltoall, ALLTOALL, false)
EXCHANGE(alltoallv, ALLTOALL, true)

const luaL_Reg module_collective_functions[] = {
    {"Allgather", allgather}, {"Allgatherv", allgatherv},
    {"Allreduce", allreduce}, {"Alltoall", alltoall},
    {"Alltoallv", alltoallv}, {"Barrier", barrier},
    {"Bcast", bcast},         {"Exscan", exscan},
    {"Gather", gather},       {"Gatherv", gatherv},
    {"Reduce", reduce},       {"Reduce_scatter_block", reduce_scatter_block},
    {"Scan", scan},           {"Scatter", scatter},
    {"Scatterv", scatterv},   {NULL, NULL},
};
