/* One sentence's chart. A cell is worked out in a draft, which has room for every node and lasts only while
 * longer spans with the same end need it. The cell then keeps a sorted list of the symbols that it holds. */

typedef struct {
    cyk_value value;
    uint symbol;
    uint edge; /* the last step of the cheapest derivation */
} cyk_entry;

typedef struct {
    cyk_plan plan;
    cyk_grammar grammar;
    global const cyk_value *weight; /* by edge, and then by place in a strip */
    global const uint *words;
    uint length;
    bool by_rows;
    global uchar *memory;
    global cyk_outcome *outcome;
} cyk_chart;

SIMD_INLINE size_t triangle(size_t side)
{
    return side * (side + 1) / 2;
}

/* Cells with the same start are neighbours. */
SIMD_INLINE size_t cell_index(const cyk_chart *chart, uint start, uint end)
{
    return (size_t)start * chart->length - triangle(start) + end - 1;
}

/* A cell's first entry, and how many it has. */
SIMD_INLINE global uint2 *cell_at(const cyk_chart *chart, uint start, uint end)
{
    return (global uint2 *)(chart->memory + chart->plan.cells) + cell_index(chart, start, end);
}

SIMD_INLINE global cyk_entry *entries_of(const cyk_chart *chart)
{
    return (global cyk_entry *)(chart->memory + chart->plan.entries);
}

SIMD_INLINE uint2 pairs_headed_by(const cyk_chart *chart, uint symbol)
{
    return vload2(symbol - chart->plan.first_symbol, chart->grammar.pairs_of);
}

SIMD_INLINE global uchar *draft_memory(const cyk_chart *chart, size_t number)
{
    return chart->memory + chart->plan.drafts + number * chart->plan.draft_bytes;
}

/* Gives a cell its entries, and returns them as cell_at will. If the entries run out, the cell stays empty;
 * the host sees that from their count, and gives more. */
SIMD_INLINE uint2 allot_entries(const cyk_chart *chart, uint start, uint end, uint count)
{
    const uint first = count ? atomic_add(&chart->outcome->entries, count) : 0;
    return *cell_at(chart, start, end) =
               first + count <= chart->plan.entry_count ? (uint2)(first, count) : (uint2)0;
}

/* Tells whether a symbol derives the span. `entry` is a real one even if not, since Mesa may load from it
 * ahead of the test. */
SIMD_INLINE bool find_entry(const cyk_chart *chart, uint symbol, uint start, uint end, uint *entry)
{
    const uint2 cell = *cell_at(chart, start, end);
    *entry = cell.x;
    for (uint count = cell.y; count > 1; count -= count / 2)
        *entry += entries_of(chart)[*entry + count / 2].symbol <= symbol ? count / 2 : 0;
    return cell.y && entries_of(chart)[*entry].symbol == symbol;
}
