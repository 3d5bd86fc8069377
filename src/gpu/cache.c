#include "gpu/cache.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
#define mkdir(path, mode) mkdir(path)
#endif

enum { MAX_ENTRY_SIZE = 64 << 20, PATH_SIZE = sizeof(UfCache) + 32 };

// Drivers may crash on a damaged binary, so each is checked before they see it.
typedef struct Header {
    uint64_t size, checksum;
} Header;

// FNV-1a.
uint64_t uf_hash(uint64_t hash, const void *data, size_t size) {
    const uint64_t basis = 0xcbf29ce484222325;
    hash ^= basis;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
    return hash ^ basis;
}

static bool set_folder(UfCache *cache, const char *base, const char *suffix) {
    if (!base || !*base || strlen(base) + strlen(suffix) >= sizeof(cache->folder))
        return false;
    return snprintf(cache->folder, sizeof(cache->folder), "%s%s", base, suffix) > 0;
}

void uf_cache_locate(UfCache *cache, const char *option) {
    cache->folder[0] = 0;
    if (strcmp(option, "off") == 0 || set_folder(cache, option, ""))
        return;
#ifdef _WIN32
    set_folder(cache, getenv("LOCALAPPDATA"), "/unfleck");
#else
    if (!set_folder(cache, getenv("XDG_CACHE_HOME"), "/unfleck"))
        set_folder(cache, getenv("HOME"), "/.cache/unfleck");
#endif
}

static void entry_path(char path[PATH_SIZE], const UfCache *cache, uint64_t key) {
    (void)snprintf(path, PATH_SIZE, "%s/%016" PRIx64 ".bin", cache->folder, key);
}

static unsigned char *read_entry(FILE *file, uint64_t key, size_t *size) {
    Header header;
    if (fread(&header, sizeof(header), 1, file) != 1 || !header.size ||
        header.size > MAX_ENTRY_SIZE)
        return NULL;
    *size = header.size;
    unsigned char *data = malloc(*size);
    if (data && fread(data, *size, 1, file) == 1 && uf_hash(key, data, *size) == header.checksum)
        return data;
    free(data);
    return NULL;
}

unsigned char *uf_cache_read(const UfCache *cache, uint64_t key, size_t *size) {
    char path[PATH_SIZE];
    entry_path(path, cache, key);
    FILE *file = cache->folder[0] ? fopen(path, "rb") : NULL;
    if (!file)
        return NULL;
    unsigned char *data = read_entry(file, key, size);
    (void)fclose(file);
    return data;
}

static void make_parents(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool write_entry(int descriptor, uint64_t key, const unsigned char *data, size_t size) {
    FILE *file = fdopen(descriptor, "wb");
    if (!file) {
        close(descriptor);
        return false;
    }
    const Header header = {size, uf_hash(key, data, size)};
    const bool written = fwrite(&header, sizeof(header), 1, file) && fwrite(data, size, 1, file);
    return fclose(file) == 0 && written;
}

// The entry appears whole, by a rename, or not at all.
void uf_cache_write(const UfCache *cache, uint64_t key, const unsigned char *data, size_t size) {
    if (!cache->folder[0])
        return;
    char path[PATH_SIZE], temporary[PATH_SIZE + 8];
    entry_path(path, cache, key);
    make_parents(path);
    (void)snprintf(temporary, sizeof(temporary), "%s.XXXXXX", path);
    const int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return;
#ifdef _WIN32
    (void)remove(path); // Its rename() replaces nothing.
#endif
    if (!write_entry(descriptor, key, data, size) || rename(temporary, path))
        (void)remove(temporary);
}
