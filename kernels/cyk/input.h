/* What every parsing kernel is given: a grammar in normal form, and a batch of sentences. The host declares
 * cyk_plan and cyk_outcome (lua/clengine/cyk/plan.lua).
 *
 * A node is a pair or a symbol. A pair is a head symbol followed by a tail node, each over one token or more.
 * An edge makes a symbol of a node or a word, over the same tokens. Pairs are numbered first, by head, and
 * then symbols, so that an edge leads to a later node unless it lies on a cycle. */
#include "simd.h"

/* The work-items that share a cell. Only the row schedule has more than one. */
#if TEAM == 1
#define team_member() 0u
#define team_barrier()
#else
#define team_member() ((uint)get_local_id(TEAM_DIMENSION))
#define team_barrier() barrier(CLK_GLOBAL_MEM_FENCE)
#endif

typedef struct {
    global const uint *head, *tail;     /* by pair */
    global const uint *is_wide;         /* by node: whether it can cover more than one token */
    global const uint *edges_from;      /* by node and then by word: its first edge */
    global const uint *source, *target; /* by edge */
    global const uint *pairs_of; /* by symbol, from the first: where the pairs that it heads begin and end */
    global const uint *strip_source, *strip_edge;
} cyk_grammar;

SIMD_INLINE cyk_grammar grammar_in(const cyk_plan *plan, global const uint *tables)
{
    const cyk_grammar grammar = {
        tables + plan->head,       tables + plan->tail,         tables + plan->is_wide,
        tables + plan->edges_from, tables + plan->source,       tables + plan->target,
        tables + plan->pairs_of,   tables + plan->strip_source, tables + plan->strip_edge,
    };
    return grammar;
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
