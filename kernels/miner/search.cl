/* Searches a range of counters for hashes whose first 48 bits are at most the work.
 *
 * The message is one SHA-256 block. Words 0 to 5 are the header: address, last block and prefix. A work-item
 * takes an aligned run of counters, which differ in their last two digits, and sees it as a table. The digit
 * before the last, the row, is in word 8, which is the slowest to enter the schedule. The last digit, the
 * column, is in word 11, the latest that a nonce can reach. Whatever depends on only one of them is computed
 * once for each row or column. That leaves each hash 52 rounds and 40 words of the schedule, 16 of them
 * partly.
 *
 * The host defines:
 *   DIGITS    the codes of the counter's 64 characters
 *   FILLER    the code of the character between the row and the column
 *   RUN       the counters of one work-item: a power of two from 128 to 4096
 *   STREAMS   1 or 2 rows that advance together, to hide the latency of a round
 *   CAPACITY  how many candidates a launch can return */
#include "sha256.h"

#define MESSAGE_BITS (45 * 8)
#define FILLER_WORD (FILLER * 0x01010101u)
#define COLUMNS 64
#define ROWS (RUN / COLUMNS)

/* Places in the schedule. */
#define ROW_WORD 8
#define COLUMN_WORD 11
#define ROW_ECHO 23    /* the only other word that depends on the row alone */
#define FIRST_MIXED 24 /* from here on, a word depends on both */
#define FIRST_PLAIN 40 /* and from here on, so does each of its terms */

/* A word is made this many rounds before its use. Rounds alone do not fill the vector units. */
#define LEAD 4

#define UNROLLED _Pragma("unroll")

/* A CPU runs faster from its cache of decoded instructions, which a hyperthread halves; after four rounds the
 * state is back in the same registers. A GPU needs constant indices to keep the schedule in registers. */
#if WIDTH == 1
#define COMPACT UNROLLED
#else
#define COMPACT _Pragma("unroll 4")
#endif

/* With room for a vector that starts at the last digit. */
constant uint DIGIT_CODES[64 + WIDTH] = {DIGITS};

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

/* The last four digits of a number, as a word of the message. */
SIMD_INLINE uint four_digits(uint number)
{
    return DIGIT_CODES[number >> 18 & 63] << 24 | DIGIT_CODES[number >> 12 & 63] << 16 |
           DIGIT_CODES[number >> 6 & 63] << 8 | DIGIT_CODES[number & 63];
}

/* Of each word, the part that the whole run shares. */
SIMD_INLINE void prepare_run(uintv fixed[FIRST_PLAIN], uint8 header, ulong counter)
{
    const uint message[16] = {header.s0,
                              header.s1,
                              header.s2,
                              header.s3,
                              header.s4,
                              header.s5,
                              four_digits((uint)(counter >> 36)),
                              four_digits((uint)(counter >> 12)),
                              [9] = FILLER_WORD,
                              [10] = FILLER_WORD,
                              [15] = MESSAGE_BITS};
    UNROLLED
    for (int i = 0; i < FIRST_PLAIN; i++)
        fixed[i] = i < 16 ? (uintv)message[i] : sum_terms(fixed, i, NEITHER);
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
        shared = after_round(shared, fixed[i] + ROUND_CONSTANTS[i]);
#pragma unroll 1
    for (uint row = 0; row < ROWS; row += WIDTH) {
        uintv words[FIRST_MIXED];
        words[ROW_WORD] = simd_load(DIGIT_CODES + first_digit + row) << 24 | FILLER_WORD >> 8;
        State state = shared;
        UNROLLED
        for (int i = ROW_WORD; i <= COLUMN_WORD; i++)
            state = after_round(state, (i == ROW_WORD ? words[i] : fixed[i]) + ROUND_CONSTANTS[i]);
        store_states(rows, row, state);

        words[ROW_ECHO] = fixed[ROW_ECHO] + sum_terms(words, ROW_ECHO, ROW);
        simd_store(words[ROW_ECHO] + ROUND_CONSTANTS[ROW_ECHO], rows->echo + row);
        UNROLLED
        for (int i = FIRST_MIXED; i < FIRST_PLAIN; i++)
            if (has_terms(i, ROW))
                simd_store(sum_terms(words, i, ROW), rows->terms[i - FIRST_MIXED] + row);
    }
}

/* For WIDTH columns: their word, with the bit that ends the message; then the addends of the rounds before
 * ROW_ECHO; then of each mixed word, the terms that do not depend on the row. */
SIMD_INLINE void prepare_columns(uintv columns[FIRST_PLAIN], const uintv *fixed, uint column)
{
    columns[COLUMN_WORD] = simd_load(DIGIT_CODES + column) << 24 | 0x800000;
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
            states[s] = after_round(states[s], i < ROW_ECHO    ? columns[i]
                                               : i == ROW_ECHO ? (uintv)rows->echo[row + s]
                                                               : words[s][i] + ROUND_CONSTANTS[i]);
        }
    }
    COMPACT
    for (int i = FIRST_PLAIN - LEAD; i < 64 - LEAD; i++) {
        UNROLLED
        for (int s = 0; s < STREAMS; s++) {
            words[s][i + LEAD] = plain_word(words[s], i + LEAD);
            states[s] = after_round(states[s], words[s][i] + ROUND_CONSTANTS[i]);
        }
    }
    UNROLLED
    for (int i = 64 - LEAD; i < 64; i++) {
        UNROLLED
        for (int s = 0; s < STREAMS; s++)
            states[s] = after_round(states[s], words[s][i] + ROUND_CONSTANTS[i]);
    }
    UNROLLED
    for (int s = 0; s < STREAMS; s++)
        heads[s] = (Head){states[s].a + INITIAL_STATE[0], states[s].b + INITIAL_STATE[1]};
}

/* Lists the lanes that solve the block. `offset` is the first lane's from the base; before the base it wraps
 * around, and so is past `count` too. */
SIMD_INLINE void list_candidates(Head head, uint offset, uint count, ulong work, global uint *found)
{
    const simd_words first = {head.first}, second = {head.second};
#pragma unroll 1
    for (uint lane = 0; lane < WIDTH; lane++) {
        const ulong score = (ulong)first.lanes[lane] << 16 | second.lanes[lane] >> 16;
        if (score > work || offset + lane >= count)
            continue;
        const uint place = atomic_inc(found);
        if (place < CAPACITY)
            found[1 + place] = offset + lane;
    }
}

/* Tries `count` counters from `base`, at most 2^31. Launch a work-item for each run that they touch, or more.
 * found[0] starts at 0 and counts the candidates. Their offsets from the base follow it, in no order. */
kernel void search(uint8 header, ulong base, uint count, ulong work, global uint *found)
{
    const ulong run = (base / RUN + get_global_id(0)) * RUN;
    if (run >= base + count)
        return;
    const uint first_row = (uint)(max(run, base) - run) / COLUMNS / STREAMS * STREAMS;
    const uint last_row = (uint)min(base + count - 1 - run, (ulong)RUN - 1) / COLUMNS;

    uintv fixed[FIRST_PLAIN], columns[FIRST_PLAIN];
    Rows rows;
    prepare_run(fixed, header, run);
    prepare_rows(&rows, fixed, (uint)run / COLUMNS % 64);
#pragma unroll 1
    for (uint column = 0; column < COLUMNS; column += WIDTH) {
        prepare_columns(columns, fixed, column);
        for (uint row = first_row; row <= last_row; row += STREAMS) {
            Head heads[STREAMS];
            hash_step(&rows, row, columns, heads);
            /* One test for all streams keeps their rounds in one block of code, interleaved. */
            if (!simd_any(min(heads[0].first, heads[STREAMS - 1].first) <= (uint)(work >> 16)))
                continue;
            UNROLLED
            for (int s = 0; s < STREAMS; s++)
                list_candidates(heads[s], (uint)(run - base) + (row + s) * COLUMNS + column, count, work,
                                found);
        }
    }
}
