// How device selection finds and opens the devices of one accelerator.
#ifndef UF_DEVICE_BACKEND_H
#define UF_DEVICE_BACKEND_H

#include "device/device.h"

#define UF_MAX_DEVICES 32 // Per accelerator.

typedef struct UfBackend {
    // Fills in the name, kind and memory of each device and returns their count, in an order that
    // does not change. With none, `reason` says why.
    int (*list)(UnfleckDevice devices[UF_MAX_DEVICES], UnfleckError *reason);
    // `index` is a place in that list. Selection completes the device's `info`, and keeps a name
    // that it already has.
    int (*open)(UfDevice **device, int index, const UnfleckOptions *options, UnfleckError *error);
} UfBackend;

extern const UfBackend uf_cpu_backend, uf_cuda_backend, uf_opencl_backend;

#endif
