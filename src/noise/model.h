// The noise in one plane: spectrum x brightness curve x a bounded local level.
#ifndef UF_NOISE_MODEL_H
#define UF_NOISE_MODEL_H

#include "unfleck/picture.h"

// Variances are in 8-bit codes squared.
typedef struct UfNoiseModel {
    float variance;                    // Over the whole plane; 0 if it is clean.
    float spectrum[64];                // Per 8x8 DCT coefficient, by rows; mean 1.
    float curve[UNFLECK_CURVE_POINTS]; // The variance where luma is 16 times the index.
    float spread;      // A block may hold this many times the curve's variance; 1 or more.
    float persistence; // The noise's correlation from one frame to the next.
} UfNoiseModel;

#endif
