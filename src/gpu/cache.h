// Built kernels on disk. Any number of processes may share a folder. An entry that is missing,
// damaged or cannot be written costs a build, and is never an error.
#ifndef UF_GPU_CACHE_H
#define UF_GPU_CACHE_H

#include <stddef.h>
#include <stdint.h>

typedef struct UfCache {
    char folder[1024]; // "" when there is no cache.
} UfCache;

// Takes UnfleckOptions.kernel_cache.
void uf_cache_locate(UfCache *cache, const char *option);

// The entry, for the caller to free, or NULL.
unsigned char *uf_cache_read(const UfCache *cache, uint64_t key, size_t *size);
void uf_cache_write(const UfCache *cache, uint64_t key, const unsigned char *data, size_t size);

// Continues `hash`, which starts at 0, over more data.
uint64_t uf_hash(uint64_t hash, const void *data, size_t size);

#endif
