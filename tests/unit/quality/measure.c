#include "quality/measure.h"

#include <stdio.h>

#include "support/backends.h"

UnfleckOptions options_with(const char *settings) {
    UnfleckOptions options = backend_options(NULL, UNFLECK_NL4D);
    options.threads = 1; // Idle workers would cost more than these small clips do.
    char name[32], value[32];
    for (int used; sscanf(settings, " %31[^=]=%31s%n", name, value, &used) == 2; settings += used) {
        UnfleckError error;
        REQUIRE(!unfleck_options_set(&options, name, value, &error), "%s", error.message);
    }
    REQUIRE(!settings[strspn(settings, " ")], "'%s' is not a setting", settings);
    return options;
}

Clip cleaned(const Clip *input, const char *settings) {
    const UnfleckOptions options = options_with(settings);
    return clip_denoise(input, &options);
}

Clip with_noise(const Clip *clean, double sigma) {
    Clip noisy = clip_copy(clean);
    clip_add_noise(&noisy, 0, noisy.count, 1, sigma);
    return noisy;
}

double box_error(const Clip *a, const Clip *b, int plane, Box box) {
    double sum = 0;
    for (int n = 0; n < a->count; n++)
        for (int y = box.top; y < box.top + box.height; y++)
            for (int x = box.left; x < box.left + box.width; x++) {
                const double error = clip_get(a, n, plane, x, y) - clip_get(b, n, plane, x, y);
                sum += error * error;
            }
    return sqrt(sum / (a->count * box.width * box.height));
}
