// What the tests of picture quality share. They run NL4D on the best CPU code alone.
#ifndef TEST_QUALITY_MEASURE_H
#define TEST_QUALITY_MEASURE_H

#include "support/clip.h"

#define REQUIRE_WITHIN(value, low, high)                                                           \
    do {                                                                                           \
        const double measured = (value);                                                           \
        REQUIRE(measured >= (low) && measured <= (high), "%s is %g, not %g to %g", #value,         \
                measured, (double)(low), (double)(high));                                          \
    } while (0)

typedef struct Box {
    int left, top, width, height;
} Box;

static inline bool box_holds(Box box, int x, int y) {
    return x >= box.left && x < box.left + box.width && y >= box.top && y < box.top + box.height;
}

static inline Box whole_plane(const Clip *clip, int plane) {
    return (Box){0, 0, unfleck_plane_width(&clip->format, plane),
                 unfleck_plane_height(&clip->format, plane)};
}

// Borrows the frames; do not free it.
static inline Clip frames_of(const Clip *clip, int first, int count) {
    return (Clip){clip->format, count, clip->frames + first};
}

// `settings` is a list such as "step=4 enable-psy=1".
UnfleckOptions options_with(const char *settings);
Clip cleaned(const Clip *input, const char *settings);

Clip with_noise(const Clip *clean, double sigma); // The same white noise on every call.
double box_error(const Clip *a, const Clip *b, int plane, Box box); // Root mean square.

#endif
