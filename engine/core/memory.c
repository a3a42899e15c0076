#include "memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static const size_t huge_page = (size_t)2 << 20;

/* A CPU's buffer starts on a page. A copy into it is slower from the same place in a page, where the
 * processor takes each load for one of the stores just made; so a large array starts a little before. */
static const size_t stagger = 4096 - CLE_MAX_BUILTIN_SIZE;

bool cle_size_of(const cle_type *type, size_t count, size_t *bytes, cle_error *error)
{
    if (count > PTRDIFF_MAX / 2 / type->size)
        return cle_fail(error, "%zu elements of %s (%.3g bytes) are too large for any memory", count,
                        type->name, (double)count * (double)type->size);
    *bytes = count * type->size;
    return true;
}

bool cle_check_part(size_t first, size_t count, size_t length, const char *noun, cle_error *error)
{
    return (first <= length && count <= length - first) ||
           cle_fail(error, "%zu elements from position %zu are out of range: the %s has %zu", count,
                    first + 1, noun, length);
}

bool cle_reinterpret(const cle_type *from, size_t count, const cle_type *to, size_t *result, cle_error *error)
{
    const size_t bytes = count * from->size;
    *result = bytes / to->size;
    return bytes % to->size == 0 || cle_fail(error, "%zu bytes are not a whole number of %s, which takes %zu",
                                             bytes, to->name, to->size);
}

/* calloc leaves large blocks untouched until they are used, which aligned_alloc and memset would
 * not. The block's own address is kept just before the aligned one. */
void *cle_memory_new(size_t bytes, size_t alignment, cle_error *error)
{
    const bool large = bytes >= 2 * huge_page;
    const size_t least = large ? huge_page : CLE_MAX_BUILTIN_SIZE;
    const size_t lead = large && alignment <= CLE_MAX_BUILTIN_SIZE ? stagger : 0;
    alignment = alignment > least ? alignment : least;
    /* Smaller blocks that were freed cannot serve this one, and would add to the peak. */
    if (bytes >= 8 * huge_page)
        malloc_trim(0);
    unsigned char *block = calloc(1, bytes + alignment + lead + sizeof block);
    if (!block) {
        cle_fail_as(error, CLE_NO_MEMORY, "not enough memory for %zu bytes", bytes);
        return NULL;
    }
    unsigned char *memory = block + sizeof block;
    memory += -(uintptr_t)memory & (alignment - 1);
    /* Large pages spare kernels on a CPU most page faults and TLB misses. */
    if (large)
        madvise(memory, bytes - bytes % huge_page, MADV_HUGEPAGE);
    memory += lead;
    memcpy(memory - sizeof block, &block, sizeof block);
    return memory;
}

void cle_memory_free(void *memory)
{
    void *block = NULL;
    if (memory)
        memcpy(&block, (unsigned char *)memory - sizeof block, sizeof block);
    free(block);
}
