// Estimates noise from a single picture, where nothing but flatness tells it from texture.
#ifndef UF_NOISE_STILL_H
#define UF_NOISE_STILL_H

#include "math/volume.h"
#include "noise/model.h"

// `scratch` holds 2 * `count` floats.
void uf_fit_still(const UfNoiseSample *samples, int count, float *scratch, UfNoiseModel *model);

#endif
