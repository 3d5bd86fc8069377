// Turns options and a noise model into the constants of NLMeans' kernels.
#ifndef UF_NLMEANS_WEIGHTS_H
#define UF_NLMEANS_WEIGHTS_H

#include "math/bilateral.h"
#include "math/nlmeans_survey.h"
#include "noise/model.h"
#include "unfleck/options.h"

// Planes that share their weights.
typedef struct UfPlaneGroup {
    int first, channels;
} UfPlaneGroup;

typedef enum UfNlmeansPass {
    UF_PASS_PLAIN,  // Matches on the noisy frames.
    UF_PASS_GUIDED, // Matches on a guide clip or on prefiltered frames.
    UF_PASS_PILOT,  // The `nlm` prefilter.
} UfNlmeansPass;

// The mean of the group's models, with positive variances.
UfNoiseModel uf_nlmeans_noise(const UfNoiseModel *models, UfPlaneGroup group);

// `noise` is NULL for the fast variant. One sample of the guide is `codes` 8-bit codes.
UfNlmeansWeights uf_nlmeans_weights(const UnfleckOptions *options, UfPlaneGroup group,
                                    UfNlmeansPass pass, const UfNoiseModel *noise, float codes);

// Sets the radius and the slopes. One sample of the inputs is `codes` 8-bit codes.
void uf_bilateral_weights(UfBilateralArgs *args, const UnfleckPrefilter *prefilter, float codes);

#endif
