// The tables of CPU kernels, one per instruction set.
#ifndef UF_DEVICE_CPU_H
#define UF_DEVICE_CPU_H

#include "device/kernels.h"
#include "device/pool.h"

typedef struct UfCpuKernel {
    void (*run)(UfPool *pool, const void *args, uint8_t *const *buffers);
    int buffer_count;
} UfCpuKernel;

extern const UfCpuKernel uf_cpu_kernels_baseline[UF_KERNEL_COUNT];
extern const UfCpuKernel uf_cpu_kernels_avx2[UF_KERNEL_COUNT];
extern const UfCpuKernel uf_cpu_kernels_avx512[UF_KERNEL_COUNT];

#endif
