#include "nlmeans/weights.h"

#define LEAST_VARIANCE 0.01f
#define LOG2_E 1.4426950408889634

UfNoiseModel uf_nlmeans_noise(const UfNoiseModel *models, UfPlaneGroup group) {
    UfNoiseModel mean = {0};
    const float share = 1.0f / (float)group.channels;
    for (int c = 0; c < group.channels; c++) {
        const UfNoiseModel *model = &models[group.first + c];
        const float variance = share * fmaxf(model->variance, LEAST_VARIANCE);
        mean.variance += variance;
        mean.spread += share * model->spread;
        mean.persistence += variance * model->persistence;
        for (int i = 0; i < UF_PATCH * UF_PATCH; i++)
            mean.spectrum[i] += variance * model->spectrum[i];
        for (int i = 0; i < UNFLECK_CURVE_POINTS; i++)
            mean.curve[i] += share * fmaxf(model->curve[i], LEAST_VARIANCE);
    }
    mean.persistence /= mean.variance;
    for (int i = 0; i < UF_PATCH * UF_PATCH; i++)
        mean.spectrum[i] /= mean.variance;
    return mean;
}

// Between adjacent samples, averaged over both directions. The DCT diagonalises the differences of
// adjacent samples: basis k gives a row's seven of them an energy of 2 - 2 cos(pi k / 8).
static float adjacent_correlation(const UfNoiseModel *noise) {
    double energy = 0;
    for (int k = 1; k < UF_PATCH; k++)
        for (int i = 0; i < UF_PATCH; i++)
            energy += (2 - 2 * cos(M_PI * k / UF_PATCH)) *
                      (noise->spectrum[k * UF_PATCH + i] + noise->spectrum[i * UF_PATCH + k]);
    const double mean_square = energy / (2 * UF_PATCH * (UF_PATCH - 1));
    return uf_clampf((float)(1 - mean_square / 2), 1e-6f, 0.95f);
}

// A finite slope, so that a distance of 0 still gives a weight of 1.
static float slope_for(double squared_width) {
    return (float)fmin(LOG2_E / squared_width, 1e20);
}

UfNlmeansWeights uf_nlmeans_weights(const UnfleckOptions *options, UfPlaneGroup group,
                                    UfNlmeansPass pass, const UfNoiseModel *noise, float codes) {
    const UnfleckNlmeansOptions *nlmeans = &options->nlmeans;
    UfNlmeansWeights weights = {.self_weight = nlmeans->self_weight};
    double strength = group.first ? nlmeans->chroma_strength : nlmeans->luma_strength;
    if (noise) {
        const float correlation = adjacent_correlation(noise);
        if (strength == UNFLECK_AUTO)
            strength = 0.6;
        if (nlmeans->auto_strength)
            strength *= sqrtf(noise->variance);
        weights.correlation = log2f(correlation);
        weights.persistence = noise->persistence;
        weights.least_best = 0.1f;
    }
    if (pass == UF_PASS_PILOT)
        strength *= nlmeans->prefilter.strength_scale;
    if (noise && nlmeans->noise_floor && pass != UF_PASS_GUIDED)
        weights.floor = 2 * noise->variance * slope_for(strength * strength);
    const int side = 2 * nlmeans->patch_radius + 1;
    weights.slope = slope_for(strength * strength * side * side * group.channels / (codes * codes));
    return weights;
}

void uf_bilateral_weights(UfBilateralArgs *args, const UnfleckPrefilter *prefilter) {
    const double spatial = prefilter->sigma_spatial;
    const double range = (double)prefilter->sigma_range * args->inputs[0].peak;
    args->radius = (int)ceil(2 * spatial);
    args->spatial_slope = slope_for(2 * spatial * spatial);
    args->range_slope = slope_for(2 * range * range);
}
