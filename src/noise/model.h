// The noise in one plane: spectrum x brightness curve x a bounded local level.
#ifndef UF_NOISE_MODEL_H
#define UF_NOISE_MODEL_H

#include "unfleck/picture.h"

#define UF_NOISE_FLOOR 1e-4f // A smaller variance is rounding in the transforms.

// Variances are in 8-bit codes squared.
typedef struct UfNoiseModel {
    float variance;                    // Over the whole plane; 0 if it is clean.
    float spectrum[64];                // Per 8x8 DCT coefficient, by rows; mean 1.
    float curve[UNFLECK_CURVE_POINTS]; // The variance where luma is 16 times the index.
    float spread;      // A block may hold this many times the curve's variance; 1 or more.
    float persistence; // The noise's correlation from one frame to the next.
} UfNoiseModel;

void uf_noise_white(UfNoiseModel *model, float variance);

// A weighted mean of models. Starts zeroed.
typedef struct UfNoiseBlend {
    UfNoiseModel sum;
    float weight;
} UfNoiseBlend;

void uf_noise_blend_add(UfNoiseBlend *blend, const UfNoiseModel *model, float weight);
// Also multiplies the deviation by `scale`.
void uf_noise_blend_finish(const UfNoiseBlend *blend, float scale, UfNoiseModel *model);

// The model as the API reports it.
void uf_noise_export(const UfNoiseModel *model, UnfleckNoise *noise);

#endif
