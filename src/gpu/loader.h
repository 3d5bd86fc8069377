// Loads a driver's functions at run time.
#ifndef UF_GPU_LOADER_H
#define UF_GPU_LOADER_H

#include "unfleck/common.h"

// A driver's table is a struct of these, so its header's own prototypes check every call. Names
// are expanded first, since cuda.h maps them to versioned ones.
#define UF_DRIVER_FIELD(name) __typeof__(name) *(name);
#define UF_DRIVER_QUOTE(name) #name
#define UF_DRIVER_NAME(name) UF_DRIVER_QUOTE(name),

// Fills `table` with the functions in `names`, which ends in NULL. The library stays loaded:
// drivers start threads and exit handlers, and crash the process if they are unloaded.
int uf_load_driver(const char *library, const char *const *names, void *table, UnfleckError *error);

#endif
