#include "fake/faults.h"

#include <errno.h>
#include <pthread.h>

Faults faults;

bool fault_strikes(const char *function) {
    if (faults.only && strcmp(faults.only, function) != 0)
        return false;
    if (faults.struck)
        return faults.persistent;
    if (faults.countdown && --faults.countdown == 0)
        faults.struck = function;
    return faults.struck;
}

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(malloc);
WRAPPED(calloc);
WRAPPED(realloc);
WRAPPED(free);
WRAPPED(pthread_create);

static void *counted(void *memory) {
    faults.held += memory != NULL;
    return memory;
}

void *__wrap_malloc(size_t size) {
    return fault_strikes("malloc") ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return fault_strikes("calloc") ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size) {
    if (!memory)
        return __wrap_malloc(size);
    return fault_strikes("realloc") ? NULL : __real_realloc(memory, size);
}

void __wrap_free(void *memory) {
    faults.held -= memory != NULL;
    __real_free(memory);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument) {
    return fault_strikes("pthread_create")
               ? EAGAIN
               : __real_pthread_create(thread, attributes, start, argument);
}

void *quiet_resize(void *memory, size_t size) {
    memory = __real_realloc(memory, size);
    REQUIRE(memory, "no memory for the test itself");
    return memory;
}

void quiet_free(void *memory) {
    __real_free(memory);
}
