// The `nlmeans1`, `nlmeans2` and `nlmeans3` kernels filter that many planes of one size with common
// weights. Buffers: values, guides, maps, frames, outputs.
#ifndef UF_MATH_NLMEANS_H
#define UF_MATH_NLMEANS_H

#include "math/plane.h"

// Where a window's members lie in a buffer.
typedef struct UfMembers {
    int32_t count, centre;
    int32_t slots[UF_MAX_WINDOW];
    int32_t reserved;
} UfMembers;

// A candidate at patch distance D weighs 2 ^ min(floor - D * slope, 0), with D in squared samples
// of the guide.
typedef struct UfNlmeansWeights {
    float slope, floor;
    float correlation; // log2 of the noise's correlation between adjacent samples.
    float persistence; // The noise's correlation between adjacent frames.
    float falloff;     // Taken from the floor for each squared sample of a candidate's offset.
    float self_weight;
    float least_best; // The best candidate counts as at least this heavy for the self weight.
    float gap_scale;  // See UF_NLMEANS_GAP_START.
} UfNlmeansWeights;

typedef struct UfNlmeansArgs {
    UfPlane values[3], guides[3]; // `frames` is laid out as `values`.
    UfOutput outputs[3];
    UfMembers value_members, guide_members;
    UfNlmeansWeights weights;
    int32_t patch_radius, search_radius;
    int32_t mapped; // Whether there are maps: see math/nlmeans_survey.h.
    int32_t input_slot, output_slot;
    float keep_grain;
} UfNlmeansArgs;

// A sample stays as it is when its weights total 1e-30 or less. All weights are held 2^32 times too
// large, so that those which count near that limit are far from denormal.
#define UF_NLMEANS_UNIT_LOG2 32.0f
#define UF_NLMEANS_UNIT 4294967296.0f
#define UF_NLMEANS_LEAST_TOTAL (1e-30f * UF_NLMEANS_UNIT)

// One sample that differs is lost in a patch's distance, so a small highlight would be averaged
// away. With maps and one channel, an exponent is therefore at most this, less gap_scale * slope
// times the squared gap between the two samples themselves.
#define UF_NLMEANS_GAP_START (UF_NLMEANS_UNIT_LOG2 + 3)

// Indexing by a variable would make GPU compilers copy all the arguments to slow memory.
UF_INLINE int uf_member_slot(const UfMembers *members, int member) {
    int slot = 0;
    UNROLL
    for (int i = 0; i < UF_MAX_WINDOW; i++)
        slot = i == member ? members->slots[i] : slot;
    return slot;
}

// A candidate's weight is 2 ^ min(start - D * slope, UF_NLMEANS_UNIT_LOG2).
UF_INLINE float uf_nlmeans_start(UfNlmeansWeights weights, bool same_frame, int dx, int dy) {
    const float squared = (float)(dx * dx + dy * dy);
    // Noise that two patches share adds nothing to their distance.
    const float shared =
        exp2f(weights.correlation * squared) * (same_frame ? 1.0f : weights.persistence);
    return UF_NLMEANS_UNIT_LOG2 + weights.floor * (1 - shared) - weights.falloff * squared;
}

// A GPU work-group has a thread for each column of its tile and of the patches' margins.
#define UF_NLMEANS_THREADS(channels) ((channels) == 1 ? 128 : 96)
#define UF_NLMEANS_ROWS 8

UF_INLINE int uf_nlmeans_tile_width(int channels, int patch_radius) {
    return (UF_NLMEANS_THREADS(channels) - 2 * uf_max(patch_radius, 4)) / 8 * 8;
}

#ifndef UF_GPU
static inline UfGrid uf_nlmeans_grid(const UfNlmeansArgs *args, int channels) {
    return (UfGrid){
        uf_div_up(args->values[0].width, uf_nlmeans_tile_width(channels, args->patch_radius)),
        uf_div_up(args->values[0].height, UF_NLMEANS_ROWS), 1};
}

#define uf_nlmeans1_grid(args) uf_nlmeans_grid(args, 1)
#define uf_nlmeans2_grid(args) uf_nlmeans_grid(args, 2)
#define uf_nlmeans3_grid(args) uf_nlmeans_grid(args, 3)
#endif

#endif
