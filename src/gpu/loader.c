#include "gpu/loader.h"

#include <string.h>

#include "error.h"

#ifdef _WIN32
#include <windows.h>

// Not the working directory, where any DLL might lie.
static void *open_library(const char *name) {
    return LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

static void *find_function(void *library, const char *name) {
    return (void *)GetProcAddress(library, name);
}

static const char *last_failure(const char *name) {
    return name;
}
#else
#include <dlfcn.h>

static void *open_library(const char *name) {
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

static void *find_function(void *library, const char *name) {
    return dlsym(library, name);
}

static const char *last_failure(const char *name) {
    const char *cause = dlerror();
    return cause ? cause : name;
}
#endif

int uf_load_driver(const char *library, const char *const *names, void *table,
                   UnfleckError *error) {
    void *handle = open_library(library);
    if (!handle)
        return uf_fail(error, UNFLECK_ERR_DEVICE, "no driver: %s", last_failure(library));
    for (size_t i = 0; names[i]; i++) {
        void *function = find_function(handle, names[i]);
        if (!function)
            return uf_fail(error, UNFLECK_ERR_DEVICE, "%s is too old or broken: it lacks %s",
                           library, names[i]);
        memcpy((char *)table + i * sizeof(function), &function, sizeof(function));
    }
    return UNFLECK_OK;
}
