// Fits the noise's variance against brightness.
#ifndef UF_NOISE_CURVE_H
#define UF_NOISE_CURVE_H

#include "unfleck/picture.h"

// One sampled volume. Energies are means over its coefficients, each divided by the spectrum.
typedef struct UfEvidence {
    int index, brightness;
    float still, slow, fast; // See UfNoiseSample.
    float busy;              // The picture that might leak into `fast`; twice `fast` in pure noise.
    float level;             // `fast` again, from the coefficients that the picture leaves free.
    float log_level;
    float trust; // How surely `level` is noise alone. Set by the fit.
} UfEvidence;

// Refines `curve`, which starts as an underestimate.
void uf_fit_curve(float curve[UNFLECK_CURVE_POINTS], UfEvidence *evidence, int count);

#endif
