// Runs tests on every back end at hand: each instruction set, PoCL, and GPUs through CUDA and
// OpenCL. UNFLECK_TEST_BACKENDS narrows them to a list such as "avx2,cuda", and makes it a
// failure if one of those is absent.
#ifndef TEST_SUPPORT_BACKENDS_H
#define TEST_SUPPORT_BACKENDS_H

#include "device/device.h"
#include "support/test.h"

typedef struct Backend {
    const char *name; // baseline, avx2, avx512, pocl, cuda or opencl.
    const char *accelerator, *device;
    UnfleckIsa isa;
    bool slow; // PoCL, or any back end if UNFLECK_TEST_SLOW is set: give it fewer cases.
} Backend;

extern const Backend *const baseline_backend;

// Runs the tests once per back end, with its Backend in *state, and reports a skip for each one
// that is absent. Returns main()'s status. UNFLECK_TEST_FILTER picks tests by a pattern.
#define RUN_ON_BACKENDS(tests) run_on_backends(tests, LENGTH(tests))
int run_on_backends(const struct CMUnitTest *tests, int count);

// Default options that select the back end; NULL selects the best CPU code.
UnfleckOptions backend_options(const Backend *backend, UnfleckAlgorithm algorithm);
UnfleckOptions options_on(const Backend *backend, UnfleckOptions options);
bool backend_is_cpu(const Backend *backend);

// For tests of single kernels. All of these fail the test if the device has failed.
UfDevice *device_open(const Backend *backend);
void device_close(UfDevice *device);
UfBuffer *buffer_with(UfDevice *device, const void *data, size_t size);        // NULL data: zeros.
void buffer_read(UfDevice *device, UfBuffer *buffer, void *data, size_t size); // After all queues.

#endif
