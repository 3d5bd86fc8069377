// The `resolve` kernel turns accumulators into pictures. Buffers: frames, sums, blotches, outputs.
//
// A plane's sums hold windowed, weighted noise, which is taken from the input. Its weights hold
// each patch's weight at the patch's corner only, and are spread by the window here; they have
// UF_PATCH rows and columns of zeros above and to the left. Coarse planes resolve first, to the
// noise itself, in `blotches`, and the picture's planes enlarge that and take it away too.
#ifndef UF_MATH_RESOLVE_H
#define UF_MATH_RESOLVE_H

#include "math/plane.h"

typedef struct UfResolvePlane {
    UfPlane input;
    UfOutput output;
    UfPlane blotches;       // In 8-bit codes; no width if there are none.
    UfArea active;          // Only this is cleaned.
    uint64_t sums, weights; // In words.
    int32_t sum_stride;
    float repeat_noise; // In a repeated frame, smaller changes than this are noise.
} UfResolvePlane;

typedef struct UfResolveArgs {
    UfResolvePlane planes[3];
    int32_t count;
    int32_t coarse;                                // Whether to write `blotches`, not `output`.
    int32_t picture_slot, frame_slot, output_slot; // The first two differ for a repeated frame.
    float window[UF_PATCH];
    float sum_unit; // In 8-bit codes.
    float removal;  // The share of the noise to take.
} UfResolveArgs;

// Macros, so that they serve scalars and vectors.
#define UF_MEAN_NOISE(sum, weight, unit) ((sum) * (unit) / ((weight) + 1e-3f))
// The part of a repeated frame's change that is noise; a subtitle that appears is not.
#define UF_REPEAT_NOISE(change, limit)                                                             \
    ((change) / (1.0f + ((change) * (change) / ((limit) * (limit))) *                              \
                            ((change) * (change) / ((limit) * (limit)))))

// Pixel i lies this far from coarse pixel uf_blotch_index(i) toward the next.
UF_INLINE int uf_blotch_index(int i) {
    return (i - 2) >> 2;
}

UF_INLINE float uf_blotch_fraction(int i) {
    return (float)((i - 2) & 3) * 0.25f + 0.125f;
}

#define UF_RESOLVE_THREADS 128
#define UF_RESOLVE_ROWS 16 // A work-group writes UF_RESOLVE_COLUMNS by this many pixels.
#define UF_RESOLVE_COLUMNS (UF_RESOLVE_THREADS - UF_PATCH)

#ifndef UF_GPU
static inline UfGrid uf_resolve_grid(const UfResolveArgs *args) {
    return (UfGrid){uf_div_up(args->planes[0].input.width, UF_RESOLVE_COLUMNS),
                    uf_div_up(args->planes[0].input.height, UF_RESOLVE_ROWS), args->count};
}
#endif

#endif
