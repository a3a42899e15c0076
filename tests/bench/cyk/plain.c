/* The rival: sparse CYK in plain C on one thread, for grammars with no empty rules.
 *
 * Usage: plain PROBLEM REPEATS. The problem, which bench.lua writes, has: whether to count, the number of
 * symbols, the start symbol and the greatest length; the binary rules and then the unary ones, each a count
 * and lines of "first second parent weight" sorted by first; and sentences, each a length and symbols. For
 * each sentence this prints the count or the best log2 probability, and the least seconds of the repeats. It
 * builds no tree. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    int second, parent;
    double weight;
} Rule;

typedef struct {
    Rule *rules;
    int *from; /* by first symbol */
} Rules;

static FILE *problem;
static bool counting;
static size_t symbols;
static Rules binary, unary;
static double *values, *before_unary;
static int *present, *present_count;

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

/* NaN at the end of the file. */
static double read_number(void)
{
    char word[64];
    return fscanf(problem, "%63s", word) == 1 ? strtod(word, NULL) : NAN;
}

static Rules read_rules(void)
{
    const int count = (int)read_number();
    const Rules table = {allocate(count, sizeof(Rule)), allocate(symbols, sizeof(int))};
    for (int i = 0; i < count; ++i) {
        ++table.from[(int)read_number() + 1];
        table.rules[i].second = (int)read_number();
        table.rules[i].parent = (int)read_number();
        table.rules[i].weight = read_number();
    }
    for (size_t symbol = 0; symbol < symbols; ++symbol)
        table.from[symbol + 1] += table.from[symbol];
    return table;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static size_t cell_at(size_t start, size_t end)
{
    return end * (end - 1) / 2 + start;
}

static inline bool offer(size_t cell, int symbol, double value)
{
    double *known = &values[cell * symbols + symbol];
    if (*known == 0 && value != 0)
        present[cell * symbols + present_count[cell]++] = symbol;
    if (!counting && value <= *known)
        return false;
    *known = counting ? *known + value : value;
    return true;
}

static void climb(size_t cell, int symbol, double value) // NOLINT(misc-no-recursion)
{
    for (int i = unary.from[symbol]; i < unary.from[symbol + 1]; ++i)
        if (offer(cell, unary.rules[i].parent, value * unary.rules[i].weight))
            climb(cell, unary.rules[i].parent, value * unary.rules[i].weight);
}

static inline void join(size_t cell, size_t left, size_t right)
{
    for (int i = 0; i < present_count[left]; ++i) {
        const int first = present[left * symbols + i];
        const double value = values[left * symbols + first];
        for (int r = binary.from[first]; r < binary.from[first + 1]; ++r) {
            const double other = values[right * symbols + binary.rules[r].second];
            if (other != 0)
                offer(cell, binary.rules[r].parent, value * other * binary.rules[r].weight);
        }
    }
}

static void fill_cell(const int *words, size_t start, size_t end)
{
    const size_t cell = cell_at(start, end);
    if (end - start == 1 && words[start] >= 0)
        offer(cell, words[start], 1);
    for (size_t split = start + 1; split < end; ++split)
        if (present_count[cell_at(split, end)])
            join(cell, cell_at(start, split), cell_at(split, end));
    const int count = present_count[cell];
    for (int i = 0; i < count; ++i)
        before_unary[i] = values[cell * symbols + present[cell * symbols + i]];
    for (int i = 0; i < count; ++i)
        climb(cell, present[cell * symbols + i], before_unary[i]);
}

/* Leaves the chart empty again. */
static double parse(const int *words, size_t length, int start_symbol)
{
    for (size_t span = 1; span <= length; ++span)
        for (size_t start = 0; start + span <= length; ++start)
            fill_cell(words, start, start + span);
    const double value = values[cell_at(0, length) * symbols + start_symbol];
    for (size_t cell = 0; cell < cell_at(0, length + 1); ++cell)
        while (present_count[cell])
            values[cell * symbols + present[cell * symbols + --present_count[cell]]] = 0;
    return value;
}

int main(int argc, char **argv)
{
    problem = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!problem)
        return 2;
    counting = read_number() != 0;
    symbols = (size_t)read_number();
    const int start_symbol = (int)read_number();
    const size_t longest = (size_t)read_number(), cells = cell_at(0, longest + 1);
    binary = read_rules();
    unary = read_rules();
    values = allocate(cells * symbols, sizeof(double));
    present = allocate(cells * symbols, sizeof(int));
    present_count = allocate(cells, sizeof(int));
    before_unary = allocate(symbols, sizeof(double));
    int *words = allocate(longest, sizeof(int));

    for (double length; !isnan(length = read_number());) {
        for (int i = 0; i < (int)length; ++i)
            words[i] = (int)read_number();
        double value = 0, least = INFINITY;
        for (long repeat = strtol(argv[2], NULL, 10); repeat > 0; --repeat) {
            const double started = seconds();
            value = parse(words, (size_t)length, start_symbol);
            least = fmin(least, seconds() - started);
        }
        printf("%.9f %.9f\n", counting ? value : log2(value), least);
    }
    free(words);
    return fclose(problem);
}
