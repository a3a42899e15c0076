/* Solves a file of "n c" and n pairs "p w" with combo, items included, and reports as
 * knapsack.lua --json does. The licence keeps combo out of the project, so only setup.sh, which
 * has found it, defines HAS_COMBO. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef HAS_COMBO
#include <combo.h>

static long read_number(FILE *file)
{
    char word[32];
    if (!file || fscanf(file, "%31s", word) != 1) {
        fputs("combo_driver: expected a file with a whole instance\n", stderr);
        exit(EXIT_FAILURE);
    }
    return strtol(word, NULL, 10);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    const long count = read_number(file);
    const long capacity = read_number(file);
    combo_item *items = calloc(count + 1, sizeof *items);
    if (!items)
        abort();
    for (long i = 0; i < count; ++i) {
        items[i].p = read_number(file);
        items[i].w = read_number(file);
    }
    fclose(file);

    const int no_bound = 0, with_items = 1, is_relaxed = 0;
    const double start = now();
    const long value = combo(items, &items[count - 1], capacity, no_bound, no_bound, with_items, is_relaxed);
    const double seconds = now() - start;
    printf("{\"results\": [{\"value\": %ld, \"seconds\": %.9f}]}\n", value, seconds);
    free(items);
    return EXIT_SUCCESS;
}
#endif
