#include "noise/still.h"

#include "noise/energies.h"
#include "quantile.h"
#include "tuning.h"

static int ring_of(int k) {
    return k / 8 + k % 8;
}

// Finds the flattest patches by one colour of a chequerboard of coefficients, and measures the
// other colour in them, so that choosing does not bias the measure.
static void measure_colour(float *variances, int colour, const UfNoiseSample *samples, int count,
                           float *scratch) {
    float weights[64];
    for (int k = 0; k < 64; k++)
        weights[k] = k && ring_of(k) % 2 != colour ? 1.0f / 32 : 0;
    float *busy = scratch, *ranked = scratch + count;
    int live = 0;
    for (int i = 0; i < count; i++) {
        busy[i] = weighted_sum(samples[i].still, weights);
        // Black bars and burnt-out highlights say nothing of the rest.
        if (busy[i] > UF_NOISE_FLOOR)
            ranked[live++] = busy[i];
    }
    const float limit = uf_quantile(
        ranked, live, fminf(fmaxf(UF_TUNED(STILL_SHARE, 0.04f), 16 / (float)(live + 1)), 1));
    float sums[64] = {0}, chosen = 1e-9f;
    for (int i = 0; i < count; i++) {
        if (busy[i] <= UF_NOISE_FLOOR || busy[i] > limit)
            continue;
        chosen++;
        for (int k = 0; k < 64; k += 4)
            add_quad(sums, k, quad_at(samples[i].still, k));
    }
    for (int k = 0; k < 64; k++)
        if (ring_of(k) % 2 == colour)
            variances[k] = sums[k] / chosen;
}

void uf_fit_still(const UfNoiseSample *samples, int count, float *scratch, UfNoiseModel *model) {
    float variances[64], rings[15] = {0};
    measure_colour(variances, 0, samples, count, scratch);
    measure_colour(variances, 1, samples, count, scratch);
    for (int k = 1; k < 64; k++)
        rings[ring_of(k)] += variances[k] / (float)(8 - uf_abs(ring_of(k) - 7));
    // Even flat patches hold picture at low frequencies, where noise levels off.
    for (int ring = 4; ring >= 0; ring--) {
        const float slope = uf_clampf(rings[ring + 1] / (rings[ring + 3] + 1e-9f), 1, 4);
        const float limit = rings[ring + 1] * powf(slope, 0.08f * (float)(ring + 1));
        rings[ring] = ring ? fminf(rings[ring], limit) : limit;
    }
    for (int k = 0; k < 64; k++)
        variances[k] = rings[ring_of(k)];
    const float variance = normalise_spectrum(variances);
    uf_noise_white(model, variance > UF_NOISE_FLOOR ? variance * UF_TUNED(STILL_SCALE, 0.9f) : 0);
    memcpy(model->spectrum, variances, sizeof(variances));
}
