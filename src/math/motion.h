// The arguments of the block motion kernels. All take the buffers pyramids and fields.
#ifndef UF_MATH_MOTION_H
#define UF_MATH_MOTION_H

#include "math/field.h"
#include "math/pyramid.h"

#define UF_MOTION_THREADS 32 // Also the length of a segment, in blocks.

// Sums over one segment of a row of blocks, from a frame to the one before it.
typedef struct UfSegment {
    uint32_t matched, unmoved; // The SAD along the motion, and with no motion or brightness change.
} UfSegment;

// A slot of `fields` starts with this, and its segments follow, by rows.
typedef struct UfPairSummary {
    int32_t brightening, reserved; // The frame's mean less that of the frame before.
} UfPairSummary;

// `brightness` compares the means of `level`. `search` fills `field`, starting from `source` on the
// level above, if that has any columns. `regularise` smooths `source` into `field` and sums it.
typedef struct UfMotionArgs {
    UfPlane level;
    UfField field, source;
    int32_t slot, previous_slot;
    int32_t range;     // In pixels.
    int32_t stiffness; // What a pixel of deviation costs, in 256ths of the SAD.
} UfMotionArgs;

UF_INLINE GLOBAL UfPairSummary *uf_pair_summary(GLOBAL uint8_t *fields, UfField field, int slot) {
    return (GLOBAL UfPairSummary *)((GLOBAL UfVector *)fields + (uint64_t)slot * field.slot_size);
}

UF_INLINE int uf_segments_per_row(UfField field) {
    return uf_div_up(field.columns, UF_MOTION_THREADS);
}

UF_INLINE GLOBAL UfSegment *uf_segments(GLOBAL UfPairSummary *summary) {
    return (GLOBAL UfSegment *)summary + 1;
}

// Things that enter and leave move the mean too, so a small change is ignored.
UF_INLINE int uf_brightening(int sum_of_differences, int pixels) {
    const int change = sum_of_differences / pixels;
    return uf_abs(change) < 2 ? 0 : change;
}

#ifndef UF_GPU
static inline UfGrid uf_brightness_grid(const UfMotionArgs *args) {
    (void)args;
    return (UfGrid){1, 1, 1};
}

static inline UfGrid uf_search_grid(const UfMotionArgs *args) {
    return (UfGrid){uf_segments_per_row(args->field), args->field.rows, 2};
}

static inline UfGrid uf_regularise_grid(const UfMotionArgs *args) {
    return uf_search_grid(args);
}
#endif

#endif
