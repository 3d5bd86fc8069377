// What both GPU drivers know about each kernel.
#ifndef UF_GPU_CATALOG_H
#define UF_GPU_CATALOG_H

#include "device/kernels.h"
#include "gpu/blob.h"

typedef struct UfGpuKernel {
    const char *name, *module;
    size_t args_size;
    int buffer_count, threads;
    UfGrid (*grid)(const void *args);
    const UfBlob *fatbin, *source; // Its module; NULL where the back end is not built.
} UfGpuKernel;

extern const UfGpuKernel uf_gpu_kernels[UF_KERNEL_COUNT];

// The first kernel of the same module, under which drivers keep the loaded module.
UfKernel uf_module_owner(UfKernel kernel);

static inline bool uf_grid_is_empty(UfGrid grid) {
    return grid.x <= 0 || grid.y <= 0 || grid.z <= 0;
}

#endif
