#include "device/memory.h"

#include <stddef.h>
#include <stdlib.h>

#ifdef __linux__
#include <sys/mman.h>
#endif

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

// Patches span many rows of many frames, more small pages than the TLB holds.
static void advise_huge_pages(uint8_t *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    const size_t lead = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= lead + HUGE_PAGE)
        (void)madvise(memory + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#else
    (void)memory;
    (void)size;
#endif
}

// The byte before the aligned memory holds its distance from the start of the block.
void *uf_memory_new_sparse(uint64_t size) {
    uint8_t *block = size < PTRDIFF_MAX - ALIGNMENT ? calloc(1, size + ALIGNMENT) : NULL;
    if (!block)
        return NULL;
    uint8_t *memory = block + (ALIGNMENT - (uintptr_t)block % ALIGNMENT);
    memory[-1] = (uint8_t)(memory - block);
    return memory;
}

void *uf_memory_new(uint64_t size) {
    uint8_t *memory = uf_memory_new_sparse(size);
    if (memory)
        advise_huge_pages(memory, size);
    return memory;
}

void uf_memory_free(void *memory) {
    uint8_t *bytes = memory;
    if (bytes)
        free(bytes - bytes[-1]);
}
