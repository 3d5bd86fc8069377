#include "noise/model.h"

#include <math.h>
#include <string.h>

void uf_noise_white(UfNoiseModel *model, float variance) {
    *model = (UfNoiseModel){.variance = variance, .spread = 1};
    for (int k = 0; k < 64; k++)
        model->spectrum[k] = 1;
    for (int i = 0; i < UNFLECK_CURVE_POINTS; i++)
        model->curve[i] = variance;
}

// The shape of the noise counts by its variance, so that a clean model brings none.
void uf_noise_blend_add(UfNoiseBlend *blend, const UfNoiseModel *model, float weight) {
    const float energy = weight * model->variance;
    blend->weight += weight;
    blend->sum.variance += energy;
    for (int k = 0; k < 64; k++)
        blend->sum.spectrum[k] += energy * model->spectrum[k];
    for (int i = 0; i < UNFLECK_CURVE_POINTS; i++)
        blend->sum.curve[i] += weight * model->curve[i];
    blend->sum.spread += energy * model->spread;
    blend->sum.persistence += energy * model->persistence;
}

void uf_noise_blend_finish(const UfNoiseBlend *blend, float scale, UfNoiseModel *model) {
    const UfNoiseModel *sum = &blend->sum;
    if (sum->variance <= 0) {
        uf_noise_white(model, 0);
        return;
    }
    const float gain = scale * scale / blend->weight;
    model->variance = sum->variance * gain;
    for (int k = 0; k < 64; k++)
        model->spectrum[k] = sum->spectrum[k] / sum->variance;
    for (int i = 0; i < UNFLECK_CURVE_POINTS; i++)
        model->curve[i] = sum->curve[i] * gain;
    model->spread = sum->spread / sum->variance;
    model->persistence = sum->persistence / sum->variance;
}

void uf_noise_export(const UfNoiseModel *model, UnfleckNoise *noise) {
    noise->sigma = sqrtf(model->variance);
    memcpy(noise->spectrum, model->spectrum, sizeof(noise->spectrum));
    for (int i = 0; i < UNFLECK_CURVE_POINTS; i++)
        noise->curve[i] = sqrtf(model->curve[i]);
}
