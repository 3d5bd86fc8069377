// This instruction set's kernels, behind one signature.
#include "cpu/kernel.h"
#include "device/cpu.h"

#define DEFINE_ENTRY(name, ...)                                                                    \
    static void run_##name(UfPool *pool, const void *args, uint8_t *const *buffers) {              \
        UF_ISA_NAME(uf_cpu_##name)(pool, args, buffers);                                           \
    }
UF_KERNELS(DEFINE_ENTRY)

#define LIST_ENTRY(name, Args, buffer_count, ...) {run_##name, buffer_count},
const UfCpuKernel UF_ISA_NAME(uf_cpu_kernels)[UF_KERNEL_COUNT] = {UF_KERNELS(LIST_ENTRY)};
