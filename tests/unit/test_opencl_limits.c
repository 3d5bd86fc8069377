// Every kernel builds, and fits the least that AMD's, Intel's and Apple's OpenCL devices offer.
#include "gpu/catalog.h"
#include "gpu/opencl.h"
#include "support/backends.h"

TEST(kernels_fit_32_kib_of_local_memory) {
    const Backend *backend = *state;
    if (strcmp(backend->accelerator, "opencl") != 0)
        skip();
    __typeof__(clGetKernelWorkGroupInfo) *query;
    const char *const names[] = {"clGetKernelWorkGroupInfo", NULL};
    assert_int_equal(uf_load_driver(UF_OPENCL_LIBRARY, names, &query, NULL), UNFLECK_OK);
    UfOpencl *opencl = (UfOpencl *)device_open(backend);
    cl_ulong most = 0;
    for (UfKernel id = 0; id < UF_KERNEL_COUNT; id++) {
        cl_kernel kernel = uf_opencl_kernel(opencl, id);
        REQUIRE(kernel, "%s", opencl->base.error.message);
        cl_ulong size;
        assert_false(query(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof(size), &size, NULL));
        REQUIRE(size <= 32768, "%s takes %d bytes", uf_gpu_kernels[id].name, (int)size);
        most = size > most ? size : most;
    }
    REQUIRE(most, "this driver does not count local memory");
    device_close(&opencl->base);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_fit_32_kib_of_local_memory)};
    return RUN_ON_BACKENDS(tests);
}
