// Sums over sampled blocks, from which grain is fitted. Values are in 8-bit codes.
#ifndef UF_GRAIN_STATISTICS_H
#define UF_GRAIN_STATISTICS_H

#include "unfleck/picture.h"

enum {
    UF_GRAIN_LAG = 3,                 // How far the autoregression looks up, left and right.
    UF_GRAIN_SPAN = 2 * UF_GRAIN_LAG, // The largest horizontal distance between two of its taps.
    UF_GRAIN_KNOTS = 17,              // Knot k is where luma is k * UF_GRAIN_KNOT_STEP.
    UF_GRAIN_KNOT_STEP = 16,
    UF_GRAIN_GRADES = 8, // Of flatness, from strong texture to none.
};

// Sums over the samples of one brightness and grade, each weighted by the flatness around it.
typedef struct UfGrainBin {
    double weight;
    double removed; // The removed signal squared.
} UfGrainBin;

typedef struct UfGrainPlane {
    // By knot, then grade. They set the shape of the brightness curve.
    UfGrainBin bins[UF_GRAIN_KNOTS * UF_GRAIN_GRADES];
    // These set its level, and are weighted by the whole block's flatness too.
    double flat_weights[UF_GRAIN_KNOTS], flat_removed;
    double flat_left_in;    // What `flat_removed` lacks for the noise that stayed.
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

// The factor by which the sampling window lowers the correlation, along one axis, at a lag >= 0.
double uf_grain_taper_overlap(int lag);

// Adds a bounded sample of one frame. Both formats have passed unfleck_grain_open().
void uf_grain_sample(UfGrainStatistics *scene, const UnfleckFormat *source_format,
                     const UnfleckPicture *source, const UnfleckFormat *cleaned_format,
                     const UnfleckPicture *cleaned);

// Adds a scene to a total, in proportion to its length. The total can only be fitted.
void uf_grain_pool(UfGrainStatistics *total, const UfGrainStatistics *scene);

#endif
