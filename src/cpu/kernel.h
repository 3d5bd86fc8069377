// Declares the CPU kernels. This folder is compiled once per instruction set, named by UF_ISA.
#ifndef UF_CPU_KERNEL_H
#define UF_CPU_KERNEL_H

#include "device/kernels.h"
#include "device/pool.h"

#define UF_PASTE(name, isa) name##_##isa
#define UF_EXPAND(name, isa) UF_PASTE(name, isa)
#define UF_ISA_NAME(name) UF_EXPAND(name, UF_ISA)

#define UF_CPU_KERNEL(name, Args)                                                                  \
    void UF_ISA_NAME(uf_cpu_##name)(UfPool * pool, const Args *args, uint8_t *const *buffers)

#define UF_DECLARE_CPU_KERNEL(name, Args, ...) UF_CPU_KERNEL(name, Args);
UF_KERNELS(UF_DECLARE_CPU_KERNEL)

// What most kernels hand to their jobs.
typedef struct UfTask {
    const void *args;
    uint8_t *const *buffers;
} UfTask;

#endif
