// Builds OpenCL modules, or takes them from the cache.
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "gpu/catalog.h"
#include "gpu/opencl.h"

// Some compilers print their warnings, and the library prints nothing.
#define BUILD_FLAGS "-cl-std=CL1.2 -cl-denorms-are-zero -cl-mad-enable -w"

// Covers everything that a built binary depends on.
static uint64_t cache_key(const UfOpencl *opencl, const UfBlob *source, const char *flags) {
    const cl_device_info properties[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
    uint64_t key = uf_hash(uf_hash(0, source->data, source->size), flags, strlen(flags));
    for (size_t i = 0; i < sizeof(properties) / sizeof(*properties); i++) {
        char text[1024];
        uf_opencl_text(&opencl->api, opencl->gpu, properties[i], text, sizeof(text));
        key = uf_hash(key, text, strlen(text) + 1);
    }
    return key;
}

// NULL, and no failure, if the cache has nothing that the driver accepts.
static cl_program load_binary(const UfOpencl *opencl, uint64_t key, const char *flags) {
    const UfOpenclApi *api = &opencl->api;
    size_t size;
    unsigned char *binary = uf_cache_read(&opencl->cache, key, &size);
    if (!binary)
        return NULL;
    cl_program program = api->clCreateProgramWithBinary(
        opencl->context, 1, &opencl->gpu, &size, (const unsigned char *[]){binary}, NULL, NULL);
    free(binary);
    if (program && api->clBuildProgram(program, 1, &opencl->gpu, flags, NULL, NULL)) {
        api->clReleaseProgram(program);
        return NULL;
    }
    return program;
}

static void save_binary(const UfOpencl *opencl, uint64_t key, cl_program program) {
    const UfOpenclApi *api = &opencl->api;
    size_t size;
    if (!opencl->cache.folder[0] ||
        api->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, NULL) || !size)
        return;
    unsigned char *binary = calloc(1, size);
    if (binary &&
        !api->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binary), &binary, NULL))
        uf_cache_write(&opencl->cache, key, binary, size);
    free(binary);
}

static void report_build_log(UfOpencl *opencl, cl_program program, const char *module) {
    const UfOpenclApi *api = &opencl->api;
    size_t size;
    if (api->clGetProgramBuildInfo(program, opencl->gpu, CL_PROGRAM_BUILD_LOG, 0, NULL, &size))
        return;
    char *log = calloc(1, size + 1);
    if (log &&
        !api->clGetProgramBuildInfo(program, opencl->gpu, CL_PROGRAM_BUILD_LOG, size, log, NULL))
        uf_fail(&opencl->base.error, 0, "OpenCL cannot compile %s.cl: %s", module, log);
    free(log);
}

static cl_program compile(UfOpencl *opencl, const UfGpuKernel *about, const char *flags) {
    const UfOpenclApi *api = &opencl->api;
    const char *text = (const char *)about->source->data;
    cl_int result;
    cl_program program =
        api->clCreateProgramWithSource(opencl->context, 1, &text, &about->source->size, &result);
    if (!uf_opencl_check(opencl, result, "clCreateProgramWithSource"))
        return NULL;
    result = api->clBuildProgram(program, 1, &opencl->gpu, flags, NULL, NULL);
    if (uf_opencl_check(opencl, result, "clBuildProgram"))
        return program;
    if (result == CL_BUILD_PROGRAM_FAILURE)
        report_build_log(opencl, program, about->module);
    api->clReleaseProgram(program);
    return NULL;
}

static cl_program build_module(UfOpencl *opencl, const UfGpuKernel *about) {
    const char *flags =
        uf_opencl_takes_ptx(&opencl->api, opencl->gpu) ? BUILD_FLAGS " -DUF_PTX" : BUILD_FLAGS;
    const uint64_t key = cache_key(opencl, about->source, flags);
    cl_program program = load_binary(opencl, key, flags);
    if (!program && (program = compile(opencl, about, flags)))
        save_binary(opencl, key, program);
    return program;
}

cl_kernel uf_opencl_kernel(UfOpencl *opencl, UfKernel kernel) {
    if (opencl->kernels[kernel])
        return opencl->kernels[kernel];
    const UfGpuKernel *about = &uf_gpu_kernels[kernel];
    cl_program *program = &opencl->programs[uf_module_owner(kernel)];
    if (!*program && !(*program = build_module(opencl, about)))
        return NULL;
    cl_int result;
    opencl->kernels[kernel] = opencl->api.clCreateKernel(*program, about->name, &result);
    return uf_opencl_check(opencl, result, about->name) ? opencl->kernels[kernel] : NULL;
}
