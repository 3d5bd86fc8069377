// Large, aligned blocks of host memory.
#ifndef UF_DEVICE_MEMORY_H
#define UF_DEVICE_MEMORY_H

#include <stdint.h>

// Zeroed and 64-byte aligned; NULL on failure. Pages cost nothing until they are touched.
void *uf_memory_new(uint64_t size);
// The same without huge pages, for memory of which little may be used.
void *uf_memory_new_sparse(uint64_t size);
void uf_memory_free(void *memory);

#endif
