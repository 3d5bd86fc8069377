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

// In deviations of the noise. The more candidates there are, the stricter it pays to be.
static double auto_strength(const UnfleckOptions *options, UfPlaneGroup group) {
    const double side = (2 * options->nlmeans.search_radius + 1) / 5.0;
    const double searched = side * side * (2 * options->temporal_radius + 1);
    return group.first ? 0.77 * pow(searched, -0.14) : 0.87 * pow(searched, -0.045);
}

// The share of the noise's variance that is left in what patches are compared on. Under Gaussian
// noise, a bilateral mean is that of the product of two Gaussians.
static float noise_in_guide(const UnfleckPrefilter *prefilter, UfNlmeansPass pass, float variance) {
    if (pass != UF_PASS_GUIDED)
        return 1;
    if (prefilter->kind != UNFLECK_PREFILTER_BILATERAL)
        return 0;
    const float range = 255 * prefilter->sigma_range;
    const float kept = variance / (variance + range * range);
    return kept * kept;
}

UfNlmeansWeights uf_nlmeans_weights(const UnfleckOptions *options, UfPlaneGroup group,
                                    UfNlmeansPass pass, const UfNoiseModel *noise, float codes) {
    const UnfleckNlmeansOptions *nlmeans = &options->nlmeans;
    double strength = group.first ? nlmeans->chroma_strength : nlmeans->luma_strength;
    if (strength == UNFLECK_AUTO)
        strength = auto_strength(options, group);
    if (noise && nlmeans->auto_strength)
        strength *= sqrtf(noise->variance);
    if (pass == UF_PASS_PILOT)
        strength *= nlmeans->prefilter.strength_scale;
    const int side = 2 * nlmeans->patch_radius + 1;
    UfNlmeansWeights weights = {
        .slope = slope_for(strength * strength * side * side * group.channels / (codes * codes)),
        .self_weight = nlmeans->self_weight,
    };
    if (noise && nlmeans->noise_floor) {
        weights.floor = 2 * noise->variance * slope_for(strength * strength) *
                        noise_in_guide(&nlmeans->prefilter, pass, noise->variance);
        weights.correlation = log2f(adjacent_correlation(noise));
        weights.persistence = noise->persistence;
        // The limit sets in at a gap of 3.5 deviations.
        if (pass != UF_PASS_GUIDED && group.channels == 1)
            weights.gap_scale = codes * codes / (4 * noise->variance) / weights.slope;
        weights.least_best = 0.02f;
        weights.falloff = 0.6f / (float)uf_max(nlmeans->search_radius, 2);
    }
    return weights;
}

void uf_bilateral_weights(UfBilateralArgs *args, const UnfleckPrefilter *prefilter, float codes) {
    const double spatial = prefilter->sigma_spatial;
    const double range = 255.0 * prefilter->sigma_range / codes;
    args->radius = (int)ceil(2 * spatial);
    args->spatial_slope = slope_for(2 * spatial * spatial);
    args->range_slope = slope_for(2 * range * range);
}
