// Pictures as a screen shows them.
#ifndef CLI_INSPECT_COLOUR_H
#define CLI_INSPECT_COLOUR_H

#include <cairo.h>

#include "clip.h"

// Gamma-coded RGB with BT.709 primaries, from 0 to 1 but not clipped to that.
typedef struct Rgb {
    int width, height;
    ptrdiff_t stride; // In samples.
    float *planes[3];
    void *memory;
} Rgb;

// Follows the clip's tags, and maps HDR to SDR. Call rgb_free() even if it fails.
int rgb_convert(Rgb *rgb, const Clip *clip, const UnfleckPicture *picture, UnfleckError *error);
void rgb_free(Rgb *rgb);

// Makes `rgb` mid grey plus `gain` times what `source` has more than it.
void rgb_difference(Rgb *rgb, const Rgb *source, double gain);

// A failure shows in the surface's status.
cairo_surface_t *rgb_to_surface(const Rgb *rgb);

#endif
