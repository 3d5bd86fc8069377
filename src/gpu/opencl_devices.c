// Finds the OpenCL devices that can run the kernels.
#include <stdio.h>
#include <string.h>

#include "error.h"
#include "gpu/opencl.h"

enum {
    MAX_PLATFORMS = 16,
    NVIDIA = 0x10de,
    COMPUTE_CAPABILITY_MAJOR_NV = 0x4000, // From cl_nv_device_attribute_query.
    COMPUTE_CAPABILITY_MINOR_NV = 0x4001,
};

int uf_opencl_load(UfOpenclApi *api, UnfleckError *error) {
    static const char *const names[] = {UF_OPENCL_FUNCTIONS(UF_DRIVER_NAME) NULL};
    return uf_load_driver(UF_OPENCL_LIBRARY, names, api, error);
}

void uf_opencl_text(const UfOpenclApi *api, cl_device_id gpu, cl_device_info what, char *text,
                    size_t size) {
    char whole[1024] = "";
    if (api->clGetDeviceInfo(gpu, what, sizeof(whole) - 1, whole, NULL))
        whole[0] = 0;
    (void)snprintf(text, size, "%s", whole + strspn(whole, " "));
}

// Any integer property, on a little-endian host; 0 on failure.
static uint64_t number(const UfOpenclApi *api, cl_device_id gpu, cl_device_info what) {
    uint64_t value = 0;
    return api->clGetDeviceInfo(gpu, what, sizeof(value), &value, NULL) ? 0 : value;
}

// Mesa and PoCL drive NVIDIA cards too.
bool uf_opencl_is_nvidias(const UfOpenclApi *api, cl_device_id gpu) {
    char version[128];
    uf_opencl_text(api, gpu, CL_DEVICE_VERSION, version, sizeof(version));
    return number(api, gpu, CL_DEVICE_VENDOR_ID) == NVIDIA && strstr(version, " CUDA") &&
           !strstr(version, "PoCL");
}

bool uf_opencl_takes_ptx(const UfOpenclApi *api, cl_device_id gpu) {
    if (!uf_opencl_is_nvidias(api, gpu))
        return false;
    const uint64_t major = number(api, gpu, COMPUTE_CAPABILITY_MAJOR_NV);
    return major * 10 + number(api, gpu, COMPUTE_CAPABILITY_MINOR_NV) >= 61;
}

// What dialect.h assumes.
static bool is_capable(const UfOpenclApi *api, cl_device_id gpu) {
    char version[sizeof("OpenCL 1.2")];
    uf_opencl_text(api, gpu, CL_DEVICE_VERSION, version, sizeof(version));
    return strcmp(version, "OpenCL 1.2") >= 0 && number(api, gpu, CL_DEVICE_AVAILABLE) &&
           number(api, gpu, CL_DEVICE_COMPILER_AVAILABLE) &&
           number(api, gpu, CL_DEVICE_ENDIAN_LITTLE) &&
           number(api, gpu, CL_DEVICE_MAX_WORK_GROUP_SIZE) >= 256 &&
           number(api, gpu, CL_DEVICE_LOCAL_MEM_SIZE) >= 32768;
}

static UnfleckDeviceKind kind_of(const UfOpenclApi *api, cl_device_id gpu) {
    const cl_device_type type = number(api, gpu, CL_DEVICE_TYPE);
    if (type & CL_DEVICE_TYPE_CPU || !(type & CL_DEVICE_TYPE_GPU))
        return UNFLECK_DEVICE_SOFTWARE;
    return number(api, gpu, CL_DEVICE_HOST_UNIFIED_MEMORY) ? UNFLECK_DEVICE_INTEGRATED
                                                           : UNFLECK_DEVICE_DISCRETE;
}

static UfFound describe(const UfOpenclApi *api, cl_device_id gpu) {
    UfFound found = {
        .info = {.kind = kind_of(api, gpu), .memory = number(api, gpu, CL_DEVICE_GLOBAL_MEM_SIZE)},
        .id = (intptr_t)gpu,
    };
    uf_opencl_text(api, gpu, CL_DEVICE_NAME, found.info.name, sizeof(found.info.name));
    return found;
}

// A broken platform hides only its own devices.
static int all_devices(const UfOpenclApi *api, cl_device_id gpus[UF_MAX_DEVICES]) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count;
    if (api->clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count))
        return 0;
    int count = 0;
    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS && count < UF_MAX_DEVICES; i++) {
        cl_uint more;
        if (!api->clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, UF_MAX_DEVICES - count,
                                 gpus + count, &more))
            count = uf_min(count + (int)more, UF_MAX_DEVICES);
    }
    return count;
}

// NVIDIA's come first, so that discrete:N counts on from the cards that CUDA has.
int uf_opencl_list(UfFound found[UF_MAX_DEVICES], UnfleckError *reason) {
    UfOpenclApi api;
    if (uf_opencl_load(&api, reason))
        return 0;
    cl_device_id gpus[UF_MAX_DEVICES];
    const int total = all_devices(&api, gpus);
    int count = 0, nvidia_count = 0;
    for (int i = 0; i < total; i++) {
        if (!is_capable(&api, gpus[i]))
            continue;
        const int at =
            number(&api, gpus[i], CL_DEVICE_VENDOR_ID) == NVIDIA ? nvidia_count++ : count;
        memmove(found + at + 1, found + at, (count++ - at) * sizeof(*found));
        found[at] = describe(&api, gpus[i]);
    }
    uf_fail(reason, 0, "%s",
            total ? "no device with OpenCL 1.2, work-groups of 256 and 32 KiB of local memory"
                  : "no device");
    return count;
}
