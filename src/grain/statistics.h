// Sums over sampled blocks, from which grain is fitted. Values are in 8-bit codes.
#ifndef UF_GRAIN_STATISTICS_H
#define UF_GRAIN_STATISTICS_H

#include "unfleck/picture.h"

enum {
    UF_GRAIN_LAG = 3,                 // How far the autoregression looks up, left and right.
    UF_GRAIN_SPAN = 2 * UF_GRAIN_LAG, // The largest horizontal distance between two of its taps.
    UF_GRAIN_KNOTS = 17,              // Knot k is where luma is k * UF_GRAIN_KNOT_STEP.
    UF_GRAIN_KNOT_STEP = 16,
};

// Weighted sums over the samples near one brightness.
typedef struct UfGrainKnot {
    double weight;
    double removed; // The removed signal squared.
} UfGrainKnot;

typedef struct UfGrainPlane {
    UfGrainKnot knots[UF_GRAIN_KNOTS];
    double left_in;         // What the knots' squares lack together, for noise that stayed.
    double blocks, removed; // Unweighted; they set the scale on which a block counts as flat.
    // The grain's autocorrelation at [dy][UF_GRAIN_SPAN + dx], up to a factor. Row 0 has
    // only dx >= 0.
    double correlation[UF_GRAIN_LAG + 1][2 * UF_GRAIN_SPAN + 1];
    double with_luma; // Chroma's correlation with luma, up to the same factor.
} UfGrainPlane;

typedef struct UfGrainStatistics {
    int64_t frames, tiles;
    UfGrainPlane planes[3];
} UfGrainStatistics;

// Adds a bounded sample of one frame. Both formats have passed unfleck_grain_open().
void uf_grain_sample(UfGrainStatistics *scene, const UnfleckFormat *source_format,
                     const UnfleckPicture *source, const UnfleckFormat *cleaned_format,
                     const UnfleckPicture *cleaned);

// Adds a scene to a total, in proportion to its length. The total can only be fitted.
void uf_grain_pool(UfGrainStatistics *total, const UfGrainStatistics *scene);

#endif
