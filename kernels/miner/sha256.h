/* The parts of SHA-256 (FIPS 180-4), over WIDTH hashes at once. */
#include "simd.h"

constant uint INITIAL_STATE[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                  0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

constant uint ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

typedef struct {
    uintv a, b, c, d, e, f, g, h;
} State;

SIMD_INLINE uintv rotate_right(uintv x, const uint bits)
{
    return rotate(x, (uintv)(32 - bits));
}

/* With AVX-512 any function of three bits is one instruction, given its truth table. Left to itself, the
 * compiler often takes two. */
#if WIDTH == 16 && defined(__AVX512F__)
#define BY_TRUTH_TABLE(table, x, y, z, formula) \
    as_uint16(__builtin_ia32_pternlogd512_mask(as_int16(x), as_int16(y), as_int16(z), table, -1))
#else
#define BY_TRUTH_TABLE(table, x, y, z, formula) (formula)
#endif

SIMD_INLINE uintv choose(uintv x, uintv y, uintv z)
{
    return BY_TRUTH_TABLE(0xca, x, y, z, ((y ^ z) & x) ^ z);
}

/* In this form, one round's x ^ y is the next round's y ^ z. */
SIMD_INLINE uintv majority(uintv x, uintv y, uintv z)
{
    return BY_TRUTH_TABLE(0xe8, x, y, z, ((x ^ y) & (y ^ z)) ^ y);
}

SIMD_INLINE uintv big_sigma0(uintv x)
{
    return rotate_right(x, 2) ^ rotate_right(x, 13) ^ rotate_right(x, 22);
}

SIMD_INLINE uintv big_sigma1(uintv x)
{
    return rotate_right(x, 6) ^ rotate_right(x, 11) ^ rotate_right(x, 25);
}

SIMD_INLINE uintv small_sigma0(uintv x)
{
    return rotate_right(x, 7) ^ rotate_right(x, 18) ^ x >> 3;
}

SIMD_INLINE uintv small_sigma1(uintv x)
{
    return rotate_right(x, 17) ^ rotate_right(x, 19) ^ x >> 10;
}

SIMD_INLINE State initial_state(void)
{
    constant uint *words = INITIAL_STATE;
    return (State){(uintv)words[0], (uintv)words[1], (uintv)words[2], (uintv)words[3],
                   (uintv)words[4], (uintv)words[5], (uintv)words[6], (uintv)words[7]};
}

/* Values that pass through here are computed as the source has them, and in its order. LLVM would lengthen a
 * round's chain of sums and put the whole schedule before the first round, which leaves vector units idle. */
SIMD_INLINE uintv in_order(uintv value)
{
#if (WIDTH == 16 && defined(__AVX512F__)) || (WIDTH == 8 && defined(__AVX2__))
    __asm__ volatile("" : "+v"(value));
#endif
    return value;
}

/* `addend` is the round's constant plus its word of the schedule. Terms are added in the order that they are
 * ready. The state changes in place, because rusticl 25 drops the stores of `s = f(s)` in a loop. */
SIMD_INLINE void run_round(State *s, uintv addend)
{
    uintv sum = in_order(s->h + in_order(addend));
    sum = in_order(sum + choose(s->e, s->f, s->g));
    sum = in_order(sum + big_sigma1(s->e));
    const uintv e = in_order(s->d + sum);
    sum = in_order(sum + majority(s->a, s->b, s->c));
    const uintv a = in_order(sum + big_sigma0(s->a));
    s->h = s->g, s->g = s->f, s->f = s->e, s->e = e;
    s->d = s->c, s->c = s->b, s->b = s->a, s->a = a;
}
