// What the host offers.
#ifndef UF_DEVICE_HOST_H
#define UF_DEVICE_HOST_H

#include <stdint.h>

#include "unfleck/options.h"

// How many threads can run at once, within the affinity mask and a container's quota.
int uf_processor_count(void);

// The widest instruction set that the build, the processor and the system all support.
UnfleckIsa uf_processor_isa(void);

// Bytes of physical memory, within a container's limit.
uint64_t uf_host_memory(void);

#endif
