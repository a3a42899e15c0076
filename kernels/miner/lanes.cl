/* The search of run.h with a hash in each lane of a vector. Whatever depends on only the row or only the
 * column is computed once for each. That leaves each hash 52 rounds and 40 words of the schedule, 16 of them
 * partly. */
#include "run.h"
#include "sha256.h"

/* Places in the schedule. */
#define ROW_ECHO 23    /* besides ROW_WORD, the only one that depends on the row alone */
#define FIRST_MIXED 24 /* from here on, a word depends on both */
#define FIRST_PLAIN 40 /* and from here on, so does each of its terms */

/* A word is made this many rounds before its use. Rounds alone do not fill the vector units. */
#define LEAD 4

/* A CPU runs faster from its cache of decoded instructions, which a hyperthread halves; after four rounds the
 * state is back in the same registers. A GPU needs constant indices to keep the schedule in registers. */
#if WIDTH == 1
#define COMPACT UNROLLED
#else
#define COMPACT _Pragma("unroll 4")
#endif

typedef enum { NEITHER, ROW, COLUMN, BOTH } Dependence;

/* A number for each row. They are made a vector at a time. */
typedef uint ByRow[ROWS > WIDTH ? ROWS : WIDTH];

typedef struct {
    ByRow a, b, c, d, e, f, g, h;           /* after the round of the column's word, if that were 0 */
    ByRow echo;                             /* the addend of the round of ROW_ECHO */
    ByRow terms[FIRST_PLAIN - FIRST_MIXED]; /* of each mixed word, those that depend on the row alone */
} Rows;

/* The first two words of a hash, which hold its score. */
typedef struct {
    uintv first, second;
} Head;

SIMD_INLINE Dependence dependence(const int word)
{
    if (word >= FIRST_MIXED)
        return BOTH;
    if (word == ROW_WORD || word == ROW_ECHO)
        return ROW;
    return word == COLUMN_WORD || word == 18 || word == 20 || word == 22 ? COLUMN : NEITHER;
}

SIMD_INLINE bool has_terms(const int i, const Dependence on)
{
    return dependence(i - 16) == on || dependence(i - 15) == on || dependence(i - 7) == on ||
           dependence(i - 2) == on;
}

/* The sum of those terms of word i that have one kind of dependence. It reads no other words. */
SIMD_INLINE uintv sum_terms(const uintv *words, const int i, const Dependence on)
{
    uintv sum = 0;
    if (dependence(i - 16) == on)
        sum += words[i - 16];
    if (dependence(i - 15) == on)
        sum += small_sigma0(words[i - 15]);
    if (dependence(i - 7) == on)
        sum += words[i - 7];
    if (dependence(i - 2) == on)
        sum += small_sigma1(words[i - 2]);
    return sum;
}

/* Of each word, the part that the whole run shares. */
SIMD_INLINE void prepare_run(uintv fixed[FIRST_PLAIN], Message message)
{
    UNROLLED
    for (int i = 0; i < FIRST_PLAIN; i++)
        fixed[i] = i < 16 ? (uintv)message.words[i] : sum_terms(fixed, i, NEITHER);
}

SIMD_INLINE void store_states(Rows *rows, uint row, State state)
{
    simd_store(state.a, rows->a + row);
    simd_store(state.b, rows->b + row);
    simd_store(state.c, rows->c + row);
    simd_store(state.d, rows->d + row);
    simd_store(state.e, rows->e + row);
    simd_store(state.f, rows->f + row);
    simd_store(state.g, rows->g + row);
    simd_store(state.h, rows->h + row);
}

/* A round's word only adds to its a and e. */
SIMD_INLINE State load_state(const Rows *rows, uint row, uintv column_word)
{
    return (State){rows->a[row] + column_word, (uintv)rows->b[row], (uintv)rows->c[row], (uintv)rows->d[row],
                   rows->e[row] + column_word, (uintv)rows->f[row], (uintv)rows->g[row], (uintv)rows->h[row]};
}

SIMD_INLINE void prepare_rows(Rows *rows, const uintv *fixed, uint first_digit)
{
    State shared = initial_state();
    UNROLLED
    for (int i = 0; i < ROW_WORD; i++)
        run_round(&shared, fixed[i] + ROUND_CONSTANTS[i]);
#pragma unroll 1
    for (uint row = 0; row < ROWS; row += WIDTH) {
        uintv words[FIRST_MIXED];
        words[ROW_WORD] = ROW_WORD_OF(simd_load(DIGIT_CODES + first_digit + row));
        State state = shared;
        UNROLLED
        for (int i = ROW_WORD; i <= COLUMN_WORD; i++)
            run_round(&state, (i == ROW_WORD ? words[i] : fixed[i]) + ROUND_CONSTANTS[i]);
        store_states(rows, row, state);

        words[ROW_ECHO] = fixed[ROW_ECHO] + sum_terms(words, ROW_ECHO, ROW);
        simd_store(words[ROW_ECHO] + ROUND_CONSTANTS[ROW_ECHO], rows->echo + row);
        UNROLLED
        for (int i = FIRST_MIXED; i < FIRST_PLAIN; i++)
            if (has_terms(i, ROW))
                simd_store(sum_terms(words, i, ROW), rows->terms[i - FIRST_MIXED] + row);
    }
}

/* For WIDTH columns: their word; then the addends of the rounds before
 * ROW_ECHO; then of each mixed word, the terms that do not depend on the row. */
SIMD_INLINE void prepare_columns(uintv columns[FIRST_PLAIN], const uintv *fixed, uint column)
{
    columns[COLUMN_WORD] = COLUMN_WORD_OF(simd_load(DIGIT_CODES + column));
    UNROLLED
    for (int i = COLUMN_WORD + 1; i < FIRST_PLAIN; i++)
        columns[i] = i < 16 ? fixed[i] : in_order(fixed[i] + sum_terms(columns, i, COLUMN));
    UNROLLED
    for (int i = COLUMN_WORD + 1; i < ROW_ECHO; i++)
        columns[i] = in_order(columns[i] + ROUND_CONSTANTS[i]);
}

SIMD_INLINE uintv mixed_word(const Rows *rows, uint row, const uintv *columns, const uintv *words,
                             const int i)
{
    uintv word = sum_terms(words, i, BOTH);
    if (has_terms(i, ROW))
        word += rows->terms[i - FIRST_MIXED][row];
    if (has_terms(i, COLUMN) || has_terms(i, NEITHER))
        word += columns[i];
    return in_order(word);
}

SIMD_INLINE uintv plain_word(const uintv *words, int i)
{
    return in_order(words[i - 16] + small_sigma0(words[i - 15]) + words[i - 7] + small_sigma1(words[i - 2]));
}

/* Hashes WIDTH columns of STREAMS rows. */
SIMD_INLINE void hash_step(const Rows *rows, uint row, const uintv *columns, Head heads[STREAMS])
{
    State states[STREAMS];
    uintv words[STREAMS][64];
    UNROLLED
    for (int s = 0; s < STREAMS; s++)
        states[s] = load_state(rows, row + s, columns[COLUMN_WORD]);
    UNROLLED
    for (int i = COLUMN_WORD + 1; i < FIRST_PLAIN - LEAD; i++) {
        UNROLLED
        for (int s = 0; s < STREAMS; s++) {
            if (i + LEAD >= FIRST_MIXED)
                words[s][i + LEAD] = mixed_word(rows, row + s, columns, words[s], i + LEAD);
            run_round(&states[s], i < ROW_ECHO    ? columns[i]
                                  : i == ROW_ECHO ? (uintv)rows->echo[row + s]
                                                  : words[s][i] + ROUND_CONSTANTS[i]);
        }
    }
    COMPACT
    for (int i = FIRST_PLAIN - LEAD; i < 64 - LEAD; i++) {
        UNROLLED
        for (int s = 0; s < STREAMS; s++) {
            words[s][i + LEAD] = plain_word(words[s], i + LEAD);
            run_round(&states[s], words[s][i] + ROUND_CONSTANTS[i]);
        }
    }
    UNROLLED
    for (int i = 64 - LEAD; i < 64; i++) {
        UNROLLED
        for (int s = 0; s < STREAMS; s++)
            run_round(&states[s], words[s][i] + ROUND_CONSTANTS[i]);
    }
    UNROLLED
    for (int s = 0; s < STREAMS; s++)
        heads[s] = (Head){states[s].a + INITIAL_STATE[0], states[s].b + INITIAL_STATE[1]};
}

/* `offset` is the first lane's. */
SIMD_INLINE void list_candidates(Head head, uint offset, uint count, ulong work, global uint *found)
{
    const simd_words first = {head.first}, second = {head.second};
#pragma unroll 1
    for (uint lane = 0; lane < WIDTH; lane++)
        list_if_solved(first.lanes[lane], second.lanes[lane], offset + lane, count, work, found);
}

kernel void search(uint8 header, ulong base, uint count, ulong work, global uint *found)
{
    const Run run = own_run(base, count);
    if (run.start >= base + count)
        return;
    uintv fixed[FIRST_PLAIN], columns[FIRST_PLAIN];
    Rows rows;
    prepare_run(fixed, shared_message(header, run.start));
    prepare_rows(&rows, fixed, run.first_digit);
#pragma unroll 1
    for (uint column = 0; column < COLUMNS; column += WIDTH) {
        prepare_columns(columns, fixed, column);
        for (uint row = run.first_row; row <= run.last_row; row += STREAMS) {
            Head heads[STREAMS];
            hash_step(&rows, row, columns, heads);
            /* One test for all streams keeps their rounds in one block of code, interleaved. */
            if (!simd_any(min(heads[0].first, heads[STREAMS - 1].first) <= (uint)(work >> 16)))
                continue;
            UNROLLED
            for (int s = 0; s < STREAMS; s++)
                list_candidates(heads[s], (uint)(run.start - base) + (row + s) * COLUMNS + column, count,
                                work, found);
        }
    }
}
