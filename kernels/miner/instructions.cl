/* The search of run.h with x86's SHA instructions, which take one hash at a time and its words four at a
 * time. They are written as assembly, since the compiler may not know that this CPU has them. */
#include "run.h"
#include "sha256.h"

/* The state as the instructions hold it, from the highest lane down. */
typedef struct {
    uint4 abef, cdgh;
} Halves;

typedef struct {
    Halves state; /* after the round of the column's word, if that were 0 */
    uint4 word;   /* what the row adds to the message's third quad */
    uint4 echo;   /* and to the schedule's sixth */
} Row;

/* The low two lanes of `addends` are the rounds' constants plus their words. */
SIMD_INLINE Halves after_two_rounds(Halves state, uint4 addends)
{
    __asm__("sha256rnds2 %2, %1, %0" : "+x"(state.cdgh) : "x"(state.abef), "Yz"(addends));
    return (Halves){state.cdgh, state.abef};
}

SIMD_INLINE Halves after_quad(Halves state, uint4 words, const int quad)
{
    const uint4 addends = words + vload4(quad, ROUND_CONSTANTS);
    return after_two_rounds(after_two_rounds(state, addends), addends.zwzw);
}

/* A quad of the schedule, from the four before it. */
SIMD_INLINE uint4 next_quad(uint4 oldest, uint4 older, uint4 old, uint4 last)
{
    __asm__("sha256msg1 %1, %0" : "+x"(oldest) : "x"(older));
    oldest += (uint4)(old.yzw, last.x);
    __asm__("sha256msg2 %1, %0" : "+x"(oldest) : "x"(last));
    return oldest;
}

/* These instructions have no AVX encoding, so Intel's CPUs are slow over them while any register has its
 * upper half in use. The message passes through memory, or the compiler would keep it in wide registers. */
SIMD_INLINE void split_into_quads(Message message, uint4 quads[4])
{
#ifdef __AVX__
    __asm__ volatile("" : "+m"(message));
    __builtin_ia32_vzeroupper();
    __asm__ volatile("" : "+m"(message));
#endif
    UNROLLED
    for (int i = 0; i < 4; i++)
        quads[i] = vload4(i, message.words);
}

SIMD_INLINE void prepare_rows(Row rows[ROWS], const uint4 message[4], Run run)
{
    constant uint *initial = INITIAL_STATE;
    Halves shared = {(uint4)(initial[5], initial[4], initial[1], initial[0]),
                     (uint4)(initial[7], initial[6], initial[3], initial[2])};
    shared = after_quad(after_quad(shared, message[0], 0), message[1], 1);
#pragma unroll 1
    for (uint row = 0; row < ROWS; row++) {
        const uint4 word = (uint4)(ROW_WORD_OF(DIGIT_CODES[run.first_digit + row]), 0, 0, 0);
        rows[row] = (Row){after_quad(shared, message[2] + word, 2), word, next_quad(0, word, 0, 0)};
    }
}

/* Hashes one column of STREAMS rows. `column` is its schedule's first six quads, without the row's word. A
 * head has a hash's first word in its highest lane, and the second below it. */
SIMD_INLINE void hash_step(const Row *rows, const uint4 column[6], uint4 heads[STREAMS])
{
    Halves states[STREAMS];
    uint4 quads[STREAMS][16];
    UNROLLED
    for (int s = 0; s < STREAMS; s++) {
        /* A round's word only adds to its a and e. */
        states[s] =
            (Halves){rows[s].state.abef + (uint4)(0, column[2].w, 0, column[2].w), rows[s].state.cdgh};
        quads[s][2] = column[2] + rows[s].word;
        quads[s][3] = column[3];
        quads[s][4] = column[4];
        quads[s][5] = column[5] + rows[s].echo;
    }
    UNROLLED
    for (int i = 3; i < 16; i++) {
        UNROLLED
        for (int s = 0; s < STREAMS; s++) {
            if (i > 5)
                quads[s][i] = next_quad(quads[s][i - 4], quads[s][i - 3], quads[s][i - 2], quads[s][i - 1]);
            states[s] = after_quad(states[s], quads[s][i], i);
        }
    }
    UNROLLED
    for (int s = 0; s < STREAMS; s++)
        heads[s] = states[s].abef + (uint4)(0, 0, INITIAL_STATE[1], INITIAL_STATE[0]);
}

kernel void search(uint8 header, ulong base, uint count, ulong work, global uint *found)
{
    const Run run = own_run(base, count);
    if (run.start >= base + count)
        return;
    uint4 quads[6];
    split_into_quads(shared_message(header, run.start), quads);
    Row rows[ROWS];
    prepare_rows(rows, quads, run);
#pragma unroll 1
    for (uint column = 0; column < COLUMNS; column++) {
        quads[2].w = COLUMN_WORD_OF(DIGIT_CODES[column]);
        quads[4] = next_quad(quads[0], quads[1], quads[2], quads[3]);
        quads[5] = next_quad(quads[1], quads[2], quads[3], quads[4]);
#pragma unroll 1
        for (uint row = run.first_row; row <= run.last_row; row += STREAMS) {
            uint4 heads[STREAMS];
            hash_step(rows + row, quads, heads);
            if (min(heads[0].w, heads[STREAMS - 1].w) > (uint)(work >> 16))
                continue;
            UNROLLED
            for (int s = 0; s < STREAMS; s++)
                list_if_solved(heads[s].w, heads[s].z,
                               (uint)(run.start - base) + (row + s) * COLUMNS + column, count, work, found);
        }
    }
}
