// Fits a noise model to the energies of sampled volumes.
#ifndef UF_NOISE_FIT_H
#define UF_NOISE_FIT_H

#include "math/volume.h"
#include "noise/model.h"

// Working memory for up to `capacity` samples.
typedef struct UfFit UfFit;
UfFit *uf_fit_new(int capacity);
void uf_fit_free(UfFit *fit);

// `frames` is the length of the samples' window.
void uf_fit_noise(UfFit *fit, const UfNoiseSample *samples, int count, int frames,
                  UfNoiseModel *model);

// Bounds a plane's fitted model, and that of its coarse plane (may be NULL), by each other.
void uf_fit_reconcile(UfNoiseModel *model, UfNoiseModel *coarse, bool is_chroma);

#endif
