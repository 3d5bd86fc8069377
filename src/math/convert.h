// The `convert` kernel passes an unfiltered plane to the output, at the output's depth.
// Buffers: frames, outputs.
#ifndef UF_MATH_CONVERT_H
#define UF_MATH_CONVERT_H

#include "math/plane.h"

typedef struct UfConvertArgs {
    UfPlane input;
    UfOutput output;
    int32_t input_slot, output_slot;
} UfConvertArgs;

#define UF_CONVERT_THREADS 256

#ifndef UF_GPU
static inline UfGrid uf_convert_grid(const UfConvertArgs *args) {
    return (UfGrid){uf_div_up(args->input.width, UF_CONVERT_THREADS), args->input.height, 1};
}
#endif

#endif
