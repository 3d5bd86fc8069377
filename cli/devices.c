// The list-devices command.
#include <inttypes.h>
#include <string.h>

#include "message.h"
#include "settings.h"

enum { MAX_DEVICES = 64 };

static bool is_wanted(const UnfleckDevice *device, const char *accelerators) {
    const bool any_gpu = strstr(accelerators, "vulkan") || strstr(accelerators, "rocm") ||
                         strstr(accelerators, "metal");
    return (any_gpu && device->kind != UNFLECK_DEVICE_CPU) ||
           strstr(accelerators, device->accelerator);
}

int run_list_devices(const Settings *settings, UnfleckError *error) {
    UnfleckDevice devices[MAX_DEVICES];
    const int count = unfleck_list_devices(devices, MAX_DEVICES);
    int shown = 0;
    for (int i = 0; i < count && i < MAX_DEVICES; i++) {
        const UnfleckDevice *device = &devices[i];
        if (!is_wanted(device, settings->options.accelerators))
            continue;
        printf("-A %-6s -d %-12s  %s", device->accelerator, device->spec, device->name);
        if (device->memory)
            printf(", %" PRIu64 " MiB", device->memory >> 20);
        printf("%s\n", device->kind == UNFLECK_DEVICE_SOFTWARE ? " (software)" : "");
        shown++;
    }
    return shown ? 0 : fail(error, "there is no device for -A %s", settings->options.accelerators);
}
