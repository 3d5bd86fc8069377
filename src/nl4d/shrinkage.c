#include "nl4d/shrinkage.h"

#include "math/shrink.h"
#include "tuning.h"

// av-denoise's default thresholds, which stand for ours.
#define LUMA_LAMBDA 4.158f
#define CHROMA_LAMBDA 3.234f

static double bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; k < 32; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

void uf_kaiser_window(float window[UF_PATCH], float beta) {
    for (int i = 0; i < UF_PATCH; i++) {
        const double position = 2.0 * i / (UF_PATCH - 1) - 1;
        // A floor keeps the picture's corners, which only a window's corner covers, above rounding.
        window[i] =
            fmaxf((float)(bessel_i0(beta * sqrt(1 - position * position)) / bessel_i0(beta)), 0.1f);
    }
}

void uf_shrinkage_fill_args(UfPassArgs *args, const UnfleckNl4dOptions *options) {
    const bool pooled = options->pooled_threshold;
    // How much a neighbour counts against the one before it, by frequency.
    const float decay[8] = {UF_TUNED(POOL_0, 0.43f),  UF_TUNED(POOL_1, 0.575f),
                            UF_TUNED(POOL_2, 0.7f),   UF_TUNED(POOL_3, 0.707f),
                            UF_TUNED(POOL_4, 0.783f), UF_TUNED(POOL_4, 0.783f),
                            UF_TUNED(POOL_4, 0.783f), UF_TUNED(POOL_4, 0.783f)};
    const float curvature = UF_TUNED(POOL_CURVATURE, 1.6f);
    for (int k = 0; k < 8; k++) {
        float weights[UF_POOL_TAPS], sum = 0;
        for (int tap = 0; tap < UF_POOL_TAPS; tap++) {
            const float distance = (float)uf_abs(uf_pool_tap(k, tap) - k);
            sum += weights[tap] = pooled || !tap ? powf(decay[k], powf(distance, curvature)) : 0;
        }
        for (int tap = 0; tap < UF_POOL_TAPS; tap++)
            args->pooling[tap][k] = weights[tap] / sum;
    }
}

// Each weight is divided by the threshold of pooled energy.
static void fill_band_pooling(UfTables *tables, bool pooled) {
    const float unpooled = 8.0f; // A lone energy strays much further.
    const float threshold[UF_BAND_KINDS] = {
        UF_TUNED(THRESHOLD_0, 3.0f), UF_TUNED(THRESHOLD_1, 3.1f), UF_TUNED(THRESHOLD_2, 2.9f)};
    // What stands still says nothing of what changes, so band 0 pools with no other.
    const float below[UF_BAND_KINDS] = {0, 0, UF_TUNED(BELOW_2, 0.44f)};
    const float above[UF_BAND_KINDS] = {0, UF_TUNED(ABOVE_1, 0.34f), UF_TUNED(ABOVE_2, 0.2f)};
    const float context[UF_BAND_KINDS] = {UF_TUNED(CONTEXT_0, 0.147f), UF_TUNED(CONTEXT_1, 0.1f),
                                          UF_TUNED(CONTEXT_2, 0.077f)};
    for (int kind = 0; kind < UF_BAND_KINDS; kind++) {
        const float scale = pooled ? 1 / threshold[kind] : 0;
        float *pooling = tables->band_pooling[kind];
        pooling[0] = below[kind] * scale;
        pooling[1] = pooled ? (1 - below[kind] - above[kind]) * scale : 1 / unpooled;
        pooling[2] = above[kind] * scale;
        pooling[3] = context[kind] * scale;
    }
    tables->dc_context = pooled ? UF_TUNED(DC_CONTEXT, 0.35f) : 0;
    tables->dc_allowance = UF_TUNED(DC_ALLOWANCE, 2.5f);
    tables->context_limit = UF_TUNED(CONTEXT_LIMIT, 0.2f);
}

// The picture's planes keep each volume's mean. A coarse plane cleans just that part: its own
// temporal mean, at the frequencies that overlapped patch means pass.
static void fill_blotch_share(UfTables *tables) {
    for (int k = 0; k < 64; k++) {
        const int u = k % 8, v = k / 8;
        tables->blotch_share[k] = expf(-UF_TUNED(COARSE_BLUR, 0.03f) * (float)(u * u + v * v));
    }
}

void uf_shrinkage_fill_tables(UfTables *tables, const UnfleckNl4dOptions *options) {
    fill_band_pooling(tables, options->pooled_threshold);
    fill_blotch_share(tables);
}

void uf_shrinkage_fill_plane(UfPassPlane *plane, const UfNoiseModel *noise,
                             const UnfleckNl4dOptions *options) {
    const float lambda = plane->is_chroma ? options->chroma_lambda_ht / CHROMA_LAMBDA
                                          : options->luma_lambda_ht / LUMA_LAMBDA;
    plane->strength = lambda * lambda * (plane->is_chroma ? UF_TUNED(CHROMA_STRENGTH, 1.0f) : 1) *
                      (plane->is_coarse ? UF_TUNED(COARSE_STRENGTH, 1.0f) : 1);
    for (int k = 0; k < 64; k++)
        plane->whitening[k] = 1 / noise->spectrum[k];
    const float unit = plane->samples.scale * plane->samples.scale;
    for (int i = 0; i < UF_CURVE_POINTS; i++)
        plane->curve[i] = (options->noise_map ? noise->curve[i] : noise->variance) / unit;
    plane->spread = options->noise_map ? noise->spread : 1;
    plane->persistence = noise->persistence;
}

static void fill_psy(UfPsy *psy, const UfNoiseModel *noise, const UnfleckPsyOptions *options) {
    *psy = (UfPsy){options->enable,
                   options->line_ring,
                   options->flat_boost,
                   options->chroma_flat_boost,
                   options->shadow_soften,
                   options->flat_texture_cut,
                   {0}};
    // The means of 2x2 pixels keep the lower quarter of the spectrum.
    float low = 0;
    for (int k = 0; k < 16; k++)
        low += noise->spectrum[k / 4 * 8 + k % 4] / 64;
    for (int i = 0; i < UF_CURVE_POINTS; i++)
        psy->variance[i] = noise->curve[i] * low;
}

void uf_shrinkage_fill_tracking(UfPass *pass, const UfNoiseModel *noise,
                                const UnfleckOptions *options) {
    // Coarse noise has fewer independent values in a patch, so its SSD strays further.
    float squares = 0;
    for (int k = 1; k < 64; k++)
        squares += noise->spectrum[k] * noise->spectrum[k];
    const float scatter = sqrtf(2 * squares / (64 * UF_MATCH_AREA));
    // The mismatch at which uf_match_confidence() would fall to c_min, made more patient.
    const float c_min = options->nl4d.c_min;
    const float excess =
        UF_TUNED(CUT_EXCESS, 26.0f) * options->thsad_scale * sqrtf((1 - c_min) / (1 + c_min));
    for (int i = 0; i < UF_CURVE_POINTS; i++) {
        const float explained =
            2 * noise->curve[i] * noise->spread * (1 + UF_TUNED(CUT_SCATTER, 3.0f) * scatter);
        pass->ssd_limit[i] =
            c_min > 0 ? (int)fminf(UF_MATCH_AREA * (explained + excess * excess), 1e9f) : INT32_MAX;
    }
    pass->refine = options->nl4d.refine;
    fill_psy(&pass->psy, noise, &options->nl4d.psy);
}
