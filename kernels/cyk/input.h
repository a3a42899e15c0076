/* What every parsing kernel is given: a grammar in normal form, and a batch of sentences. The host declares
 * cyk_plan and cyk_outcome (lua/workloads/clengine/cyk/plan.lua).
 *
 * A node is a pair or a symbol. A pair is a head symbol followed by a tail node, each over one token or more.
 * An edge makes a symbol of a node or a word, over the same tokens. Pairs are numbered first, by head, and
 * then symbols, so that an edge leads to a later node unless it lies on a cycle. */
#include "simd.h"

/* The work-items that share a cell. */
#if WORK_GROUP == 1
#define local_id() 0u
#define group_barrier()
#else
#define local_id() ((uint)get_local_id(WORK_GROUP_AXIS))
#define group_barrier() barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE)
#endif

typedef struct {
    global const uint *head, *tail;     /* by pair */
    global const uint *is_wide;         /* by node: whether it can cover more than one token */
    global const uint *edges_from;      /* by node and then by word: its first edge */
    global const uint *source, *target; /* by edge */
    global const uint *pairs_of; /* by symbol, from the first: where the pairs that it heads begin and end */
    global const uint *strip_source, *strip_edge;
    global const uint *places;   /* where each block of strips begins, or as levels.h has them */
    global const uint *receiver; /* for levels.h */
    global const uint *wide_heads, *strip_target, *stages, *is_swept; /* for dense.h */
    global const uint *arcs_into, *arcs, *arc_of, *arc_parts;         /* for rank.h */
} cyk_grammar;

SIMD_INLINE cyk_grammar grammar_in(const cyk_plan *plan, global const uint *tables)
{
    const cyk_grammar grammar = {
        tables + plan->head,         tables + plan->tail,         tables + plan->is_wide,
        tables + plan->edges_from,   tables + plan->source,       tables + plan->target,
        tables + plan->pairs_of,     tables + plan->strip_source, tables + plan->strip_edge,
        tables + plan->places,       tables + plan->receiver,     tables + plan->wide_heads,
        tables + plan->strip_target, tables + plan->stages,       tables + plan->is_swept,
        tables + plan->arcs_into,    tables + plan->arcs,         tables + plan->arc_of,
        tables + plan->arc_parts,
    };
    return grammar;
}

/* A work-group's members take neighbouring pairs. If the pairs are too few, so many members take one each,
 * and the others take the same pairs at other splits. A power of two. */
SIMD_INLINE uint pair_lanes(uint pairs, uint members)
{
    return members == 1 ? 1 : min(members, 1u << (32 - clz(max(pairs, 1u) - 1)));
}

/* A batch holds how many sentences have been taken, where each begins, where the last ends, and the words. */
SIMD_INLINE uint take_sentence(global uint *batch)
{
    return atomic_inc(batch);
}

SIMD_INLINE uint tokens_before(global const uint *batch, uint sentence)
{
    return batch[1 + sentence];
}

SIMD_INLINE uint sentence_length(global const uint *batch, uint sentence)
{
    return batch[2 + sentence] - batch[1 + sentence];
}

SIMD_INLINE global const uint *sentence_words(const cyk_plan *plan, global const uint *batch, uint sentence)
{
    return batch + 2 + plan->sentences + tokens_before(batch, sentence);
}
