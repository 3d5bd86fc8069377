// Building and caching OpenCL kernels. The pretend driver fails a test that hands it a damaged one.
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake/gpu.h"
#include "support/backends.h"

static char folder[32];

static int enter_new_folder(void **state) {
    (void)state;
    machine_reset((FakeMachine){{{"Radeon", UNFLECK_DEVICE_DISCRETE}}});
    (void)snprintf(folder, sizeof(folder), "/tmp/unfleck-XXXXXX");
    return !mkdtemp(folder) || chdir(folder) || setenv("XDG_CACHE_HOME", folder, 1);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static int remove_folder(void **state) {
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static UfDevice *launch_twice(const char *cache) {
    UnfleckOptions options = backend_options(&(Backend){"", "opencl", ""}, UNFLECK_NL4D);
    (void)snprintf(options.kernel_cache, sizeof(options.kernel_cache), "%s", cache);
    UfDevice *device;
    assert_int_equal(uf_device_open(&device, &options, NULL), UNFLECK_OK);
    UfBuffer *buffer = uf_buffer_new(device, 128);
    const UfPlane plane = {0, 0, 8, 8, 8, 1};
    for (int i = 0; i < 2; i++)
        UF_LAUNCH(device, UF_QUEUE_FILTER, convert, (&(UfConvertArgs){plane, {plane}}), buffer,
                  buffer);
    device->ops->buffer_free(device, buffer);
    return device;
}

static int compilations(const char *cache) {
    machine.compilations = 0;
    device_close(launch_twice(cache));
    assert_int_equal(faults.held, 0);
    return machine.compilations;
}

// Copies the name of the first into `path`, if given.
static int count_files(const char *pattern, char path[64]) {
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0 && path)
        (void)snprintf(path, 64, "%s", found.gl_pathv[0]);
    const int count = (int)found.gl_pathc;
    globfree(&found);
    return count;
}

TEST(a_module_is_built_once_per_card_and_driver) {
    assert_int_equal(compilations("a/new folder"), 1);
    assert_int_equal(compilations("a/new folder"), 0);
    machine.version = "2.0";
    assert_int_equal(compilations("a/new folder"), 1);
    machine.cards[0].name = "Another";
    assert_int_equal(compilations("a/new folder"), 1);
    assert_int_equal(count_files("a/new folder/*", NULL), 3);
}

TEST(the_default_is_the_users_folder_and_off_is_none) {
    assert_int_equal(compilations("off") + compilations("off"), 2);
    assert_int_equal(count_files("*", NULL), 0);
    assert_int_equal(compilations("") + compilations(""), 1);
    assert_int_equal(count_files("unfleck/*", NULL), 1);
}

TEST(a_damaged_entry_is_rebuilt) {
    char path[64];
    compilations("cache");
    assert_int_equal(count_files("cache/*", path), 1);
    const long places[] = {0, 7, 8, 16, 500};
    for (int i = 0; i < 2 * LENGTH(places); i++) {
        FILE *file = fopen(path, "r+b");
        assert_int_equal(fseek(file, places[i / 2], SEEK_SET), 0);
        const int byte = fgetc(file);
        assert_int_equal(fseek(file, places[i / 2], SEEK_SET), 0);
        assert_int_equal(fputc(byte ^ 1, file), byte ^ 1);
        assert_int_equal(fclose(file), 0);
        if (i % 2)
            assert_int_equal(truncate(path, places[i / 2]), 0);
        assert_int_equal(compilations("cache"), 1);
        assert_int_equal(compilations("cache"), 0);
    }
}

TEST(an_entry_that_the_driver_rejects_is_rebuilt) {
    compilations("cache");
    faults = (Faults){1, .only = "clBuildProgram"};
    assert_int_equal(compilations("cache"), 1);
}

// Root can write to a read-only folder, but not below a file.
TEST(a_folder_that_cannot_be_written_only_costs_a_build) {
    assert_int_equal(mkdir("read-only", 0500), 0);
    assert_int_equal(compilations("read-only"), 1);
    assert_int_equal(fclose(fopen("file", "w")), 0);
    assert_int_equal(compilations("file/cache") + compilations("file/cache"), 2);
}

TEST(eight_processes_share_a_folder) {
    for (int i = 0; i < 8; i++)
        if (fork() == 0) {
            setenv("CMOCKA_TEST_ABORT", "1", 1);
            for (char version[] = "a"; *version <= 't'; ++*version) {
                machine.version = version;
                compilations("cache");
            }
            _exit(0);
        }
    for (int i = 0, status; i < 8; i++)
        assert_true(wait(&status) > 0 && status == 0);
    assert_int_equal(count_files("cache/*", NULL), 20);
    machine.version = "t";
    assert_int_equal(compilations("cache"), 0);
}

TEST(a_failed_build_gives_the_compilers_log) {
    faults = (Faults){1, .only = "clBuildProgram"};
    const UnfleckOptions options = backend_options(&(Backend){"", "opencl", "0"}, UNFLECK_NL4D);
    UfDevice *device;
    UnfleckError error;
    assert_int_equal(uf_device_open(&device, &options, &error), UNFLECK_ERR_DEVICE);
    assert_string_equal(error.message, "OpenCL cannot compile convert.cl: pretend log");
}

TEST(only_nvidia_cards_with_dp4a_get_ptx) {
    const int capabilities[] = {0, 52, 60, 61, 90};
    for (int i = 0; i < LENGTH(capabilities); i++) {
        machine_reset((FakeMachine){{{"Card", UNFLECK_DEVICE_DISCRETE, capabilities[i]}}});
        compilations("off");
        assert_int_equal(machine.ptx_builds, capabilities[i] >= 61);
    }
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_module_is_built_once_per_card_and_driver),
        IN_FOLDER(the_default_is_the_users_folder_and_off_is_none),
        IN_FOLDER(a_damaged_entry_is_rebuilt),
        IN_FOLDER(an_entry_that_the_driver_rejects_is_rebuilt),
        IN_FOLDER(a_folder_that_cannot_be_written_only_costs_a_build),
        IN_FOLDER(eight_processes_share_a_folder),
        IN_FOLDER(a_failed_build_gives_the_compilers_log),
        IN_FOLDER(only_nvidia_cards_with_dp4a_get_ptx),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
