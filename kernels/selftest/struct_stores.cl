/* A shift register in a struct. rusticl 25 drops the stores of `s = f(s)` in a loop that it unrolls. */
typedef struct {
    uint a, b, c;
} Register;

static inline __attribute__((always_inline)) Register shifted(Register old, uint input)
{
    return (Register){old.c + input, old.a, 5 * old.b};
}

static inline __attribute__((always_inline)) void shift(Register *state, uint input)
{
    const uint a = state->c + input;
    state->c = 5 * state->b;
    state->b = state->a;
    state->a = a;
}

#ifdef ADVICE
#define SHIFT(state, input) shift(&state, input)
#else
#define SHIFT(state, input) state = shifted(state, input)
#endif

kernel void probe(global const uint *input, uint count, global uint *output)
{
    Register common = {1, 2, 3};
    for (int turn = 0; turn < 8; turn++)
        SHIFT(common, count + turn);
    uint results[4];
#pragma unroll 1
    for (uint branch = 0; branch < 4; branch++) {
        Register own = common;
        for (int turn = 8; turn < 12; turn++)
            SHIFT(own, branch + turn);
        results[branch] = own.a;
    }
    output[get_global_id(0)] = results[get_global_id(0) % 4];
}
