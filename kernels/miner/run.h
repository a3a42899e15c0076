/* The counters of one work-item, their message, and the list of those that solve the block.
 *
 * The message is one SHA-256 block. Words 0 to 5 are the header: address, last block and prefix. A work-item
 * takes an aligned run of counters, which differ in their last two digits, and sees it as a table. The digit
 * before the last, the row, is in word 8, which is the slowest to enter the schedule. The last digit, the
 * column, is in word 11, the latest that a nonce can reach.
 *
 * A kernel `search` tries `count` counters from `base`, at most 2^31. Launch a work-item for each run that
 * they touch, or more. found[0] starts at 0 and counts the candidates. Their offsets from the base follow it,
 * in no order.
 *
 * The host defines:
 *   DIGITS    the codes of the counter's 64 characters
 *   FILLER    the code of the character between the row and the column
 *   RUN       the counters of one work-item: a power of two from 128 to 4096
 *   STREAMS   1 or 2 rows that advance together, to hide the latency of a round
 *   CAPACITY  how many candidates a launch can return */
#include "simd.h"

#define MESSAGE_BITS (45 * 8)
#define FILLER_WORD (FILLER * 0x01010101u)
#define COLUMNS 64
#define ROWS (RUN / COLUMNS)

/* Each of these words, given its digit's code. The column's has the bit that ends the message. */
#define ROW_WORD 8
#define COLUMN_WORD 11
#define ROW_WORD_OF(code) ((code) << 24 | FILLER_WORD >> 8)
#define COLUMN_WORD_OF(code) ((code) << 24 | 0x800000)

#define UNROLLED _Pragma("unroll")

/* With room for a vector that starts at the last digit. */
constant uint DIGIT_CODES[64 + WIDTH] = {DIGITS};

typedef struct {
    ulong start;              /* its first counter, which may be past the batch */
    uint first_digit;         /* that of its row 0 */
    uint first_row, last_row; /* those that the batch touches */
} Run;

typedef struct {
    uint words[16];
} Message;

SIMD_INLINE Run own_run(ulong base, uint count)
{
    const ulong start = (base / RUN + get_global_id(0)) * RUN;
    return (Run){start, (uint)start / COLUMNS % 64,
                 (uint)(max(start, base) - start) / COLUMNS / STREAMS * STREAMS,
                 (uint)min(base + count - 1 - start, (ulong)RUN - 1) / COLUMNS};
}

/* The last four digits of a number, as a word of the message. */
SIMD_INLINE uint four_digits(uint number)
{
    return DIGIT_CODES[number >> 18 & 63] << 24 | DIGIT_CODES[number >> 12 & 63] << 16 |
           DIGIT_CODES[number >> 6 & 63] << 8 | DIGIT_CODES[number & 63];
}

/* The run's message, with 0 for the words of the row and the column. */
SIMD_INLINE Message shared_message(uint8 header, ulong start)
{
    return (Message){
        {header.s0, header.s1, header.s2, header.s3, header.s4, header.s5, four_digits((uint)(start >> 36)),
         four_digits((uint)(start >> 12)), [9] = FILLER_WORD, [10] = FILLER_WORD, [15] = MESSAGE_BITS}};
}

/* Lists a counter if the first two words of its hash solve the block. `offset` is from the base; before the
 * base it wraps around, and so is past `count` too. */
SIMD_INLINE void list_if_solved(uint first, uint second, uint offset, uint count, ulong work,
                                global uint *found)
{
    if (((ulong)first << 16 | second >> 16) > work || offset >= count)
        return;
    const uint place = atomic_inc(found);
    if (place < CAPACITY)
        found[1 + place] = offset;
}
