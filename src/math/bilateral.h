// The `bilateral` kernel smooths up to three planes of one size with common weights.
// Buffers: frames, outputs.
#ifndef UF_MATH_BILATERAL_H
#define UF_MATH_BILATERAL_H

#include "math/plane.h"

#define UF_BILATERAL_MAX_RADIUS 22

// A neighbour weighs 2 ^ -(spatial_slope * its squared offset + range_slope * its squared
// difference, in samples and summed over the channels).
typedef struct UfBilateralArgs {
    UfPlane inputs[3];
    UfOutput outputs[3];
    int32_t channels, radius;
    int32_t input_slot, output_slot;
    float spatial_slope, range_slope;
} UfBilateralArgs;

#define UF_BILATERAL_THREADS 128

#ifndef UF_GPU
static inline UfGrid uf_bilateral_grid(const UfBilateralArgs *args) {
    return (UfGrid){uf_div_up(args->inputs[0].width, UF_BILATERAL_THREADS), args->inputs[0].height,
                    1};
}
#endif

#endif
