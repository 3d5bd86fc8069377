#include "gpu/catalog.h"

#include <string.h>

#ifdef UF_HAVE_CUDA
#define FATBIN(module) &uf_cuda_##module
#else
#define FATBIN(module) NULL
#endif

#ifdef UF_HAVE_OPENCL
#define SOURCE(module) &uf_opencl_##module
#else
#define SOURCE(module) NULL
#endif

// OpenCL promises 1024 bytes of arguments, and every GPU work-groups of 256 threads.
#define DEFINE_KERNEL(name, Args, buffer_count, module, threads)                                   \
    _Static_assert(sizeof(Args) + sizeof(uint64_t[buffer_count]) <= 1024, "too many arguments");   \
    _Static_assert((buffer_count) <= UF_MAX_KERNEL_BUFFERS, "too many buffers");                   \
    _Static_assert((threads) <= 256, "too many threads");                                          \
    extern const UfBlob uf_cuda_##module, uf_opencl_##module;                                      \
    static UfGrid name##_grid(const void *args) {                                                  \
        return uf_##name##_grid(args);                                                             \
    }
UF_KERNELS(DEFINE_KERNEL)

#define LIST_KERNEL(name, Args, buffer_count, module, threads)                                     \
    {#name,   #module,     sizeof(Args),   buffer_count,                                           \
     threads, name##_grid, FATBIN(module), SOURCE(module)},
const UfGpuKernel uf_gpu_kernels[UF_KERNEL_COUNT] = {UF_KERNELS(LIST_KERNEL)};

UfKernel uf_module_owner(UfKernel kernel) {
    UfKernel owner = 0;
    while (strcmp(uf_gpu_kernels[owner].module, uf_gpu_kernels[kernel].module) != 0)
        owner++;
    return owner;
}
