/* Searches a range of counters for hashes whose first 48 bits are at most the work.
 *
 * The message is one SHA-256 block. Words 0 to 5 are the header: address, last block and prefix. The
 * counter's ten digits follow, most significant first, so only word 8 changes within an aligned run of 4,096
 * counters. A work-item takes one run, and computes once all that does not depend on that word: eight rounds,
 * seven words of the schedule, and terms of sixteen more.
 *
 * The host defines:
 *   DIGITS    the codes of the counter's 64 characters
 *   RUN       the counters of one work-item: a power of two from 64 to 4096
 *   STREAMS   1 or 2 vectors of hashes that advance together, to hide the latency of a round
 *   CAPACITY  how many candidates a launch can return */
#include "sha256.h"

#define MESSAGE_BITS (34 * 8)
#define LOW_WORD 8
/* The low word enters the schedule this many words on, and every later word depends on it. */
#define REACH 15
#define STEP (STREAMS * WIDTH)
#define UNROLLED _Pragma("unroll")

/* A CPU runs faster from its cache of decoded instructions, which a hyperthread halves; after four rounds the
 * state is back in the same registers. A GPU needs constant indices to keep the schedule in registers. */
#if WIDTH == 1
#define COMPACT UNROLLED
#else
#define COMPACT _Pragma("unroll 4")
#endif

constant uint DIGIT_CODES[64] = {DIGITS};

/* What the hashes of a run share. */
typedef struct {
    State state;     /* before the round of the low word */
    uintv words[64]; /* of the schedule; where a word varies, the sum of its terms that do not */
} Shared;

/* The first two words of a hash, which hold its score. */
typedef struct {
    uintv first, second;
} Head;

/* Values that pass through here are computed in the order of the source. LLVM would put the whole schedule
 * before the first round, and neither fills the vector units alone. */
SIMD_INLINE uintv in_order(uintv value)
{
#if (WIDTH == 16 && defined(__AVX512F__)) || (WIDTH == 8 && defined(__AVX2__))
    __asm__ volatile("" : "+v"(value));
#endif
    return value;
}

SIMD_INLINE bool varies(const int word)
{
    return word == LOW_WORD || word >= LOW_WORD + REACH;
}

/* The sum of those terms of word i that vary within a run, or of those that do not. */
SIMD_INLINE uintv schedule_terms(const uintv *words, const int i, const bool varying)
{
    uintv sum = 0;
    if (varies(i - 16) == varying)
        sum += words[i - 16];
    if (varies(i - 15) == varying)
        sum += small_sigma0(words[i - 15]);
    if (varies(i - 7) == varying)
        sum += words[i - 7];
    if (varies(i - 2) == varying)
        sum += small_sigma1(words[i - 2]);
    return sum;
}

/* The last four digits of a number, as a word of the message. */
SIMD_INLINE uint four_digits(uint number)
{
    return DIGIT_CODES[number >> 18 & 63] << 24 | DIGIT_CODES[number >> 12 & 63] << 16 |
           DIGIT_CODES[number >> 6 & 63] << 8 | DIGIT_CODES[number & 63];
}

/* For WIDTH counters from an aligned one: the last two digits, and the bit that ends the message. */
SIMD_INLINE uintv low_word(uint counter)
{
    return simd_load(DIGIT_CODES + (counter & 63)) << 16 | (DIGIT_CODES[counter >> 6 & 63] << 24 | 0x8000);
}

SIMD_INLINE void prepare_run(Shared *shared, uint8 header, ulong counter)
{
    const uint message[16] = {header.s0,
                              header.s1,
                              header.s2,
                              header.s3,
                              header.s4,
                              header.s5,
                              four_digits((uint)(counter >> 36)),
                              four_digits((uint)(counter >> 12)),
                              [15] = MESSAGE_BITS};
    UNROLLED
    for (int i = 0; i < 64; i++)
        shared->words[i] = i < 16 ? (uintv)message[i] : schedule_terms(shared->words, i, false);
    shared->state = initial_state();
    UNROLLED
    for (int i = 0; i < LOW_WORD; i++)
        shared->state = after_round(shared->state, shared->words[i] + ROUND_CONSTANTS[i]);
}

/* A word of the schedule whose terms all vary. */
SIMD_INLINE uintv schedule_word(const uintv *words, int i)
{
    return words[i - 16] + small_sigma0(words[i - 15]) + words[i - 7] + small_sigma1(words[i - 2]);
}

SIMD_INLINE void do_round(State *state, int i, uintv word)
{
    *state = after_round(*state, word + ROUND_CONSTANTS[i]);
    state->a = in_order(state->a);
}

/* Hashes STEP counters of a run, from one that is a multiple of STEP. Each round is paired with the word of
 * the schedule that is REACH ahead. */
SIMD_INLINE void hash_step(const Shared *shared, uint counter, Head heads[STREAMS])
{
    State states[STREAMS];
    uintv words[STREAMS][64];
    UNROLLED
    for (int s = 0; s < STREAMS; s++) {
        states[s] = shared->state;
        words[s][LOW_WORD] = low_word(counter + s * WIDTH);
    }
    /* The sixteen words that still have a fixed term. */
    UNROLLED
    for (int i = LOW_WORD; i < LOW_WORD + 16; i++) {
        UNROLLED
        for (int s = 0; s < STREAMS; s++) {
            words[s][i + REACH] =
                in_order(shared->words[i + REACH] + schedule_terms(words[s], i + REACH, true));
            do_round(&states[s], i, varies(i) ? words[s][i] : shared->words[i]);
        }
    }
    COMPACT
    for (int i = LOW_WORD + 16; i < 63 - REACH; i++) {
        UNROLLED
        for (int s = 0; s < STREAMS; s++) {
            words[s][i + REACH] = in_order(schedule_word(words[s], i + REACH));
            do_round(&states[s], i, words[s][i]);
        }
    }
    UNROLLED
    for (int s = 0; s < STREAMS; s++)
        words[s][63] = schedule_word(words[s], 63);
    COMPACT
    for (int i = 63 - REACH; i < 64; i++) {
        UNROLLED
        for (int s = 0; s < STREAMS; s++)
            do_round(&states[s], i, words[s][i]);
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
    const uint start = (uint)(max(run, base) - run) / STEP * STEP;
    const uint end = (uint)min(base + count - run, (ulong)RUN);

    Shared shared;
    prepare_run(&shared, header, run);
    for (uint i = start; i < end; i += STEP) {
        Head heads[STREAMS];
        hash_step(&shared, (uint)run + i, heads);
        /* One test for all streams keeps their rounds in one block of code, interleaved. */
        if (!simd_any(min(heads[0].first, heads[STREAMS - 1].first) <= (uint)(work >> 16)))
            continue;
        UNROLLED
        for (int s = 0; s < STREAMS; s++)
            list_candidates(heads[s], (uint)(run - base) + i + s * WIDTH, count, work, found);
    }
}
