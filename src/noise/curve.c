#include "noise/curve.h"

#include "math/volume.h"
#include "tuning.h"

enum { POINTS = UNFLECK_CURVE_POINTS };
_Static_assert(POINTS == UF_CURVE_POINTS, "kernels and the API share one curve");

// Sums over the evidence near one point, weighted by trust.
typedef struct Point {
    float weight, squared_weight, log_level, texture;
} Point;

static float square(float x) {
    return x * x;
}

// Motion error grows with texture, and noise does not. So a volume is trusted as far as it is no
// busier than its own fast bands, and than the noise expected at its brightness.
static void gather(Point points[POINTS], const float *curve, UfEvidence *evidence, int count) {
    const float own_limit = UF_TUNED(TRUST_OWN, 2.0f),
                expected_limit = UF_TUNED(TRUST_EXPECTED, 4.0f);
    const float quiet_limit = UF_TUNED(TRUST_QUIET, 0.2f);
    for (UfEvidence *e = evidence; e < evidence + count; e++) {
        const float expected = uf_curve_at(curve, e->brightness), busy = e->busy;
        const float doubt = (1 + busy / (own_limit * e->fast)) *
                            (1 + busy / (expected_limit * expected)) *
                            (1 + square(quiet_limit * expected / e->level));
        e->trust = 1 / square(fminf(doubt, 1e6f));
        for (int side = 0; side < 2; side++) {
            const float nearness =
                (float)(side ? e->brightness & 15 : 16 - (e->brightness & 15)) / 16;
            const float weight = e->trust * nearness;
            Point *point = &points[(e->brightness >> 4) + side];
            point->weight += weight;
            point->squared_weight += weight * e->trust;
            point->log_level += weight * e->log_level;
            point->texture += weight * busy / (2 * e->level);
        }
    }
}

// Minimises the sum of weight * (log - target)^2 and stiffness * (step between neighbours)^2.
static void smooth(float *logs, const float *targets, const float *weights, float stiffness) {
    float diagonal[POINTS], right[POINTS];
    for (int i = 0; i < POINTS; i++) {
        // Carries the left side's pull as one spring, which cannot cancel to zero.
        const float carried = i ? stiffness / (stiffness + diagonal[i - 1]) : 0;
        diagonal[i] = weights[i] + (i ? carried * diagonal[i - 1] : 0);
        right[i] = weights[i] * targets[i] + (i ? carried * right[i - 1] : 0);
    }
    logs[POINTS - 1] = right[POINTS - 1] / diagonal[POINTS - 1];
    for (int i = POINTS - 2; i >= 0; i--)
        logs[i] = (right[i] + stiffness * logs[i + 1]) / (diagonal[i] + stiffness);
}

static void solve(float *curve, const Point points[POINTS]) {
    float targets[POINTS] = {0}, scatter[POINTS], bias[POINTS], logs[POINTS];
    for (int i = 0; i < POINTS; i++) {
        const Point point = points[i];
        const bool seen = point.weight > 1e-15f;
        logs[i] = logf(curve[i]);
        targets[i] = seen ? point.log_level / point.weight : logs[i];
        scatter[i] =
            seen ? UF_TUNED(SAMPLE_SCATTER, 0.075f) * point.squared_weight / square(point.weight) +
                       0.002f
                 : 1e9f;
        bias[i] =
            seen
                ? square(UF_TUNED(TEXTURE_BIAS, 0.35f) * fmaxf(point.texture / point.weight - 1, 0))
                : 0;
    }
    // Texture can only raise a level, so one that is below the curve counts in full.
    for (int round = 0; round < 3; round++) {
        float weights[POINTS];
        for (int i = 0; i < POINTS; i++)
            weights[i] = 1 / (scatter[i] + (targets[i] > logs[i] ? bias[i] : 0));
        smooth(logs, targets, weights, UF_TUNED(CURVE_STIFFNESS, 20.0f));
    }
    for (int i = 0; i < POINTS; i++)
        curve[i] = expf(logs[i]);
}

void uf_fit_curve(float curve[UNFLECK_CURVE_POINTS], UfEvidence *evidence, int count) {
    for (int round = 0; round < 2; round++) {
        Point points[POINTS] = {0};
        gather(points, curve, evidence, count);
        solve(curve, points);
    }
}
