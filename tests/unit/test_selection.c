// Which device the accelerators and device options choose, on pretend machines.
#include <stdio.h>

#include "fake/gpu.h"
#include "support/backends.h"

#define DISCRETE UNFLECK_DEVICE_DISCRETE

static const FakeMachine crowded = {{
    {"PoCL", UNFLECK_DEVICE_SOFTWARE},
    {"Iris", UNFLECK_DEVICE_INTEGRATED},
    {"Tiny", DISCRETE, .too_small = true},
    {"Radeon", DISCRETE},
    {"RTX A", DISCRETE, 86},
    {"RTX B", DISCRETE, 89},
}};
static const FakeMachine software_only = {{{"PoCL", UNFLECK_DEVICE_SOFTWARE}}};
static const FakeMachine no_drivers = {.no_cuda = true, .no_opencl = true};

#ifdef UF_HAVE_CUDA
#define NVIDIA "cuda"
#else
#define NVIDIA "opencl"
#endif

// `expected` is part of "ACCELERATOR NAME" or, with a failing `status`, of the message.
static void check(const char *accelerators, const char *spec, int status, const char *expected) {
    UnfleckOptions options = backend_options(&(Backend){"", accelerators, spec}, UNFLECK_NL4D);
    UfDevice *device;
    UnfleckError outcome;
    const int actual = uf_device_open(&device, &options, &outcome);
    if (!actual) {
        (void)snprintf(outcome.message, sizeof(outcome.message), "%s %s", device->info.accelerator,
                       device->info.name);
        device_close(device);
    }
    REQUIRE(actual == status && strstr(outcome.message, expected), "-A %s -d %s gives %d, %s",
            accelerators, spec, actual, outcome.message);
    assert_int_equal(faults.held, 0);
}

static void picks(const char *accelerators, const char *spec, const char *expected) {
    check(accelerators, spec, UNFLECK_OK, expected);
}

static void lacks(const char *accelerators, const char *spec, const char *reason) {
    check(accelerators, spec, UNFLECK_ERR_DEVICE, reason);
}

TEST(the_default_is_the_best_real_gpu) {
    machine_reset(crowded);
    picks("", "", NVIDIA " RTX A");
    picks("opencl, cuda", "default", "opencl RTX A");
    picks("cpu,cuda", "default", "cpu CPU");
    picks("vulkan", "default", NVIDIA " RTX A");
    machine.cards[4].name = NULL;
    picks("", "", "opencl Radeon");
    picks("rocm,metal", "", "opencl Radeon");
    machine.cards[3].name = NULL;
    picks("", "", "opencl Iris");
}

TEST(a_software_device_must_be_asked_for) {
    machine_reset(software_only);
    picks("", "", "cpu CPU");
    picks("", "cpu", "cpu CPU");
    lacks("opencl", "default", "opencl: has only virtual:0");
    lacks("", "0", "no usable device '0'");
    picks("opencl", "cpu", "opencl PoCL");
    picks("opencl", "0", "opencl PoCL");
    picks("", "virtual", "opencl PoCL");
}

TEST(kinds_and_numbers_count_on_from_cuda_to_opencl) {
    machine_reset(crowded);
    picks("", "discrete", NVIDIA " RTX A");
    picks("", "discrete:1", NVIDIA " RTX B");
    picks("", "discrete:2", "opencl Radeon");
    picks("", "integrated", "opencl Iris");
    picks("", "1", NVIDIA " RTX B");
    picks("", "3", "opencl Iris");
    lacks("", "99", "no usable device '99'");
    lacks("", "discrete:3", "discrete:2");
    lacks("cpu", "discrete", "has only cpu");
}

TEST(every_listed_device_opens_by_its_spec) {
    machine_reset(crowded);
    UnfleckDevice devices[16], first[2] = {0};
    const int count = unfleck_list_devices(devices, LENGTH(devices));
    for (int i = 0; i < count; i++)
        picks(devices[i].accelerator, devices[i].spec, devices[i].name);
    assert_int_equal(count, strcmp(NVIDIA, "cuda") == 0 ? 8 : 6);
    assert_string_equal(devices[count - 3].name, "Iris");
    assert_string_equal(devices[count - 2].spec, "cpu");
    assert_string_equal(devices[count - 1].name, "PoCL");
    assert_int_equal(unfleck_list_devices(NULL, 0), count);
    assert_int_equal(unfleck_list_devices(first, 1), count);
    assert_string_equal(first[0].name, "RTX A");
    assert_string_equal(first[1].name, "");
}

TEST(with_no_driver_only_the_default_falls_back) {
    machine_reset(no_drivers);
    picks("", "", "cpu CPU");
    lacks("opencl", "", "no driver");
    lacks("vulkan", "", "no driver");
    lacks("", "discrete", "no driver");
    lacks("", "1", "no driver");
}

TEST(a_broken_opencl_driver_is_named) {
    machine_reset(crowded);
    machine.missing_function = "clEnqueueFillBuffer";
    lacks("opencl", "", "lacks clEnqueueFillBuffer");
    machine_reset(crowded);
    faults = (Faults){1, true, "clCreateContext"};
    picks("opencl,cpu", "", "cpu CPU");
    check("opencl,cpu", "discrete", UNFLECK_ERR_MEMORY, "clCreateContext");
    machine_reset(crowded);
    faults = (Faults){1, true, "clBuildProgram"};
    picks("opencl,cpu", "", "cpu CPU");
    lacks("opencl,cpu", "discrete", "cannot compile");
}

TEST(opencl_serves_what_cuda_cannot) {
    if (strcmp(NVIDIA, "cuda") != 0)
        skip();
    machine_reset((FakeMachine){{{"GTX", DISCRETE, 61}}});
    picks("", "discrete", "opencl GTX");
    lacks("cuda", "", "compute capability 7.5");
    machine_reset(crowded);
    machine.cuda_lag = 1;
    picks("", "", "opencl RTX A");
    lacks("cuda", "", "this build needs");
    machine_reset(crowded);
    faults = (Faults){1, true, "cuModuleLoadData"};
    picks("", "", "opencl RTX A");
    lacks("", "discrete:0", "cuModuleLoadData");
}

TEST(the_cpu_starts_no_driver) {
    machine_reset(crowded);
    faults = (Faults){1, true, "dlopen"};
    picks("", "cpu", "cpu CPU");
    assert_null(faults.struck);
}

TEST(nonsense_is_refused) {
    machine_reset(crowded);
    const char *const accelerators[] = {"gpu", "cuda,", ",", "cuda opencl", "cpu,cudaa"};
    for (int i = 0; i < LENGTH(accelerators); i++)
        check(accelerators[i], "", UNFLECK_ERR_ARGUMENT, "accelerator");
    const char *const specs[] = {"gpu", "-1", "discrete:", "discrete:x", "cpu:0", "99999999999"};
    for (int i = 0; i < LENGTH(specs); i++)
        check("", specs[i], UNFLECK_ERR_ARGUMENT, specs[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_the_best_real_gpu),
        cmocka_unit_test(a_software_device_must_be_asked_for),
        cmocka_unit_test(kinds_and_numbers_count_on_from_cuda_to_opencl),
        cmocka_unit_test(every_listed_device_opens_by_its_spec),
        cmocka_unit_test(with_no_driver_only_the_default_falls_back),
        cmocka_unit_test(a_broken_opencl_driver_is_named),
        cmocka_unit_test(opencl_serves_what_cuda_cannot),
        cmocka_unit_test(the_cpu_starts_no_driver),
        cmocka_unit_test(nonsense_is_refused),
    };
    return run_on_pretend_machines(tests, LENGTH(tests));
}
