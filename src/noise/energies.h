// Arithmetic on the 64 energies of a patch, four at a time.
#ifndef UF_NOISE_ENERGIES_H
#define UF_NOISE_ENERGIES_H

#include <string.h>

#include "math/portable.h"
#include "tuning.h"

typedef float Quad __attribute__((vector_size(16)));

static inline Quad quad_at(const float *energies, int k) {
    Quad quad;
    memcpy(&quad, energies + k, sizeof(quad));
    return quad;
}

static inline void add_quad(float *energies, int k, Quad quad) {
    quad += quad_at(energies, k);
    memcpy(energies + k, &quad, sizeof(quad));
}

static inline float quad_sum(Quad quad) {
    return (quad[0] + quad[2]) + (quad[1] + quad[3]);
}

static inline float weighted_sum(const float *energies, const float *weights) {
    Quad even = {0}, odd = {0};
    for (int k = 0; k < 64; k += 8) {
        even += quad_at(energies, k) * quad_at(weights, k);
        odd += quad_at(energies, k + 4) * quad_at(weights, k + 4);
    }
    return quad_sum(even + odd);
}

// How much each coefficient says of the noise's level; they sum to 1. The patch's own mean holds
// the picture's brightness and flicker, and where the noise is faint, any trace of picture drowns
// it.
static inline void level_weights(float *weights, const float *spectrum) {
    float sum = weights[0] = 0;
    for (int k = 1; k < 64; k++)
        sum += weights[k] = spectrum[k] / (spectrum[k] + UF_TUNED(FAINT, 0.2f));
    for (int k = 1; k < 64; k++)
        weights[k] /= sum;
}

// Weights that give the mean of energy over spectrum.
static inline void whitening_weights(float *weights, const float *spectrum) {
    level_weights(weights, spectrum);
    for (int k = 1; k < 64; k++)
        weights[k] /= spectrum[k];
}

// Scales a spectrum to a mean of 1, with no entry near 0, and returns the mean that it had.
static inline float normalise_spectrum(float *spectrum) {
    float mean = 1e-20f;
    for (int k = 0; k < 64; k++)
        mean += spectrum[k] / 64;
    for (int k = 0; k < 64; k++)
        spectrum[k] = fmaxf(spectrum[k] / mean, 1e-4f);
    return mean;
}

#endif
