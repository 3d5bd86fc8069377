// What the host's processors offer.
#ifndef UF_DEVICE_PROCESSORS_H
#define UF_DEVICE_PROCESSORS_H

#include "unfleck/options.h"

// How many threads can run at once, within the affinity mask and a container's quota.
int uf_processor_count(void);

// The widest instruction set that both the processor and the system support.
UnfleckIsa uf_processor_isa(void);

#endif
