// Each line is NAME or NAME=VALUE, for both algorithms.
#include <string.h>

#include "device/device.h"
#include "fuzz.h"

static void set(UnfleckOptions *options, char *line) {
    char *value = strchr(line, '=');
    if (value)
        *value++ = 0;
    uint8_t before[sizeof(*options)];
    memcpy(before, options, sizeof(before));
    UnfleckError error = {0};
    const int status = unfleck_options_set(options, line, value, &error);
    INVARIANT(!status || (status == UNFLECK_ERR_ARGUMENT && error.message[0]));
    INVARIANT(!status || memcmp(before, (const uint8_t *)options, sizeof(before)) == 0);
}

static void use(UnfleckOptions *options) {
    const UnfleckFormat format = {64, 48, UNFLECK_YUV, .depth = 8};
    UnfleckInfo info;
    UnfleckError error = {0};
    const int status = unfleck_probe(&format, options, &info, &error);
    INVARIANT(status ? error.message[0] : info.reach >= 0 && info.lookahead >= 0);
    if (strcmp(options->device, "default") == 0)
        return;
    UfDevice *device;
    options->threads = 1;
    error.message[0] = 0;
    INVARIANT(!uf_device_open(&device, options, &error) || error.message[0]);
    if (device)
        device->ops->close(device);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (UnfleckAlgorithm algorithm = UNFLECK_NL4D; algorithm <= UNFLECK_NLMEANS; algorithm++) {
        UnfleckOptions options;
        unfleck_options_default(&options, algorithm);
        char *text = strndup((const char *)data, size), *rest = text;
        INVARIANT(text);
        while (rest)
            set(&options, strsep(&rest, "\n"));
        free(text);
        use(&options);
    }
    return 0;
}
