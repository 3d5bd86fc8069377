// The grain's strength at each brightness, and the shifts that hold it in AV1's 8-bit fields.
#include <math.h>
#include <string.h>

#include "grain/params.h"

enum { KNOTS = UF_GRAIN_KNOTS, GRADES = UF_GRAIN_GRADES, ROUNDS = 8 };

#define MIN_DEVIATION 0.8    // A plane with less has no grain.
#define WHITE_DEVIATION 32.0 // Of AV1's Gaussian sequence, at 8 bits and grain_scale_shift 0.
#define MAX_TEMPLATE_DEVIATION 48.0 // The template is clipped at 128.
#define TRUSTED_SHARE 0.01          // A knot with this share of the weight is half trusted.
#define NEIGHBOUR_PULL 0.08

static double weighted_sum(const double weights[KNOTS], const double *values) {
    double sum = 0;
    for (int k = 0; k < KNOTS; k++)
        sum += weights[k] * (values ? values[k] : 1);
    return sum;
}

static bool reaches(const UfGrainPlane *plane, double deviation) {
    const double weight = weighted_sum(plane->flat_weights, NULL);
    return weight > 0 && plane->flat_removed / weight >= deviation * deviation;
}

// Grain in one chroma plane alone is tinted, so the other joins it at half the usual threshold.
static bool has_grain(const UfGrainPlane planes[3], int p) {
    const bool joins = p && reaches(&planes[3 - p], MIN_DEVIATION);
    return reaches(&planes[p], joins ? MIN_DEVIATION / 2 : MIN_DEVIATION);
}

// The multiple of `factors` that fits `count` bins, `stride` apart.
static double fit_factor(const UfGrainBin *bins, ptrdiff_t stride, const double *factors,
                         int count) {
    double removed = 0, expected = 0;
    for (int i = 0; i < count; i++) {
        removed += bins[i * stride].removed;
        expected += bins[i * stride].weight * factors[i];
    }
    return expected > 0 ? removed / expected : 0;
}

// Less is removed from texture, and some brightnesses occur only in texture. So what was removed is
// fitted, in turns, as a variance for each knot times a share for each grade of flatness.
static void separate_texture(const UfGrainPlane *plane, double variances[KNOTS]) {
    double shares[GRADES];
    for (int g = 0; g < GRADES; g++)
        shares[g] = 1;
    for (int round = 0; round < ROUNDS; round++) {
        for (int k = 0; k < KNOTS; k++)
            variances[k] = fit_factor(&plane->bins[(ptrdiff_t)k * GRADES], 1, shares, GRADES);
        for (int g = 0; g < GRADES; g++)
            shares[g] = fit_factor(&plane->bins[g], GRADES, variances, KNOTS);
    }
}

// Knots with few samples lean on their neighbours, and empty ones follow the nearest.
static void fit_curve(const UfGrainPlane *plane, double deviations[KNOTS]) {
    double variances[KNOTS], samples[KNOTS] = {0};
    separate_texture(plane, variances);
    for (int i = 0; i < KNOTS * GRADES; i++)
        samples[i / GRADES] += plane->bins[i].weight;
    const double trusted = TRUSTED_SHARE * weighted_sum(samples, NULL);
    const double level =
        plane->flat_removed + fmin(fmax(plane->flat_left_in, 0), plane->flat_removed);
    const double scale = level / weighted_sum(plane->flat_weights, variances);
    for (int i = 0; i < KNOTS; i++) {
        double sum = 0, total = 0;
        for (int k = 0; k < KNOTS; k++) {
            const double weight =
                samples[k] / (samples[k] + trusted) * pow(NEIGHBOUR_PULL, fabs((double)i - k));
            sum += weight * sqrt(scale * variances[k]);
            total += weight;
        }
        deviations[i] = sum / total;
    }
}

// The area by which the curve changes without its middle point, doubled.
static double bend(const UfGrainPoint *middle) {
    const UfGrainPoint a = middle[-1], b = middle[0], c = middle[1];
    return fabs((double)(b.luma - a.luma) * (c.scaling - a.scaling) -
                (c.luma - a.luma) * (b.scaling - a.scaling));
}

// Drops the points that matter least, until they fit and none is redundant. Returns their count.
static int choose_points(const double scalings[KNOTS], int limit, UfGrainPoint *chosen) {
    UfGrainPoint points[KNOTS];
    for (int k = 0; k < KNOTS; k++)
        points[k] = (UfGrainPoint){(uint8_t)fmin(k * UF_GRAIN_KNOT_STEP, UINT8_MAX),
                                   (uint8_t)lrint(fmin(scalings[k], UINT8_MAX))};
    int count = KNOTS;
    while (count > 2) {
        int least = 1;
        for (int i = 2; i < count - 1; i++)
            if (bend(&points[i]) < bend(&points[least]))
                least = i;
        if (count <= limit && bend(&points[least]) > 0)
            break;
        count--;
        memmove(&points[least], &points[least + 1], (size_t)(count - least) * sizeof(*points));
    }
    memcpy(chosen, points, (size_t)count * sizeof(*points));
    return count;
}

static int choose_grain_scale_shift(const double gains[3]) {
    const double deviation = WHITE_DEVIATION * fmax(gains[0], fmax(gains[1], gains[2]));
    int shift = 0;
    while (shift < 3 && ldexp(deviation, -shift) > MAX_TEMPLATE_DEVIATION)
        shift++;
    return shift;
}

void uf_grain_fit(const UfGrainStatistics *statistics, const UnfleckFormat *format,
                  UfGrainParams *params) {
    *params = (UfGrainParams){.scaling_shift = 11};
    bool grainy[3];
    for (int p = 0; p < 3; p++)
        grainy[p] = has_grain(statistics->planes, p);
    double gains[3];
    uf_grain_fit_taps(statistics, format, grainy, params, gains);
    params->grain_scale_shift = choose_grain_scale_shift(gains);

    double scalings[3][KNOTS] = {{0}};
    for (int p = 0; p < 3; p++) {
        if (grainy[p])
            fit_curve(&statistics->planes[p], scalings[p]);
        for (int k = 0; k < KNOTS; k++) {
            scalings[p][k] /= ldexp(WHITE_DEVIATION * gains[p], -params->grain_scale_shift);
            while (params->scaling_shift > 8 &&
                   ldexp(scalings[p][k], params->scaling_shift) > UINT8_MAX)
                params->scaling_shift--;
        }
    }

    // In 4:2:0, either chroma plane's points need the other's, and luma's.
    const int plane_count = grainy[1] || grainy[2] ? 3 : grainy[0];
    for (int p = 0; p < plane_count; p++) {
        for (int k = 0; k < KNOTS; k++)
            scalings[p][k] = ldexp(scalings[p][k], params->scaling_shift);
        params->point_count[p] = choose_points(
            scalings[p], p ? UF_GRAIN_CHROMA_POINTS : UF_GRAIN_LUMA_POINTS, params->points[p]);
    }
}
