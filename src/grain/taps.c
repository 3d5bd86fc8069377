// The grain's size and shape: an autoregressive filter for each plane.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "grain/params.h"

enum { TAPS = UF_GRAIN_TAPS, LAG = UF_GRAIN_LAG, ROW_TAPS = 2 * LAG + 1 };

// A patch of grain, inside a border of zeros.
enum { ROWS = 32, COLUMNS = 48 };
typedef float Field[LAG + ROWS][LAG + COLUMNS + LAG];

// White noise added to the measured grain, as a share of its variance. It bounds the filter's gain.
#define WHITE_FLOOR 0.005
#define MAX_GAIN 10.0
#define MIN_LUMA_CORRELATION 0.1

static int tap_x(int tap) {
    return tap % ROW_TAPS - LAG;
}

static int tap_y(int tap) {
    return tap / ROW_TAPS - LAG;
}

// Between two taps; tap TAPS is the sample that they predict.
static double correlation(const UfGrainPlane *plane, int later, int earlier) {
    const int dx = tap_x(later) - tap_x(earlier), dy = tap_y(later) - tap_y(earlier);
    return plane->correlation[dy][UF_GRAIN_SPAN + dx] /
           (uf_grain_taper_overlap(abs(dx)) * uf_grain_taper_overlap(dy));
}

// Solves the Yule-Walker equations by Cholesky's method. Their right side is the last row.
static bool solve(const UfGrainPlane *plane, double white, double taps[TAPS]) {
    double lower[TAPS + 1][TAPS];
    for (int j = 0; j < TAPS; j++)
        for (int i = j; i <= TAPS; i++) {
            double sum = correlation(plane, i, j) * (i == j ? 1 + white : 1);
            for (int k = 0; k < j; k++)
                sum -= lower[i][k] * lower[j][k];
            if (i == j && !(sum > 0))
                return false;
            lower[i][j] = i == j ? sqrt(sum) : sum / lower[j][j];
        }
    for (int i = TAPS - 1; i >= 0; i--) {
        double sum = lower[TAPS][i];
        for (int k = i + 1; k < TAPS; k++)
            sum -= lower[k][i] * taps[k];
        taps[i] = sum / lower[i][i];
    }
    return true;
}

static int8_t to_tap(double value) {
    return (int8_t)lrint(fmin(fmax(value, INT8_MIN), INT8_MAX));
}

// Carries each rounding error on, since coarse grain is very sensitive to the taps' sum.
static void quantise(const double exact[TAPS], int shift, int8_t *taps) {
    double error = 0;
    for (int i = 0; i < TAPS; i++) {
        const double wanted = ldexp(exact[i], shift) + error;
        taps[i] = to_tap(wanted);
        error = wanted - taps[i];
    }
}

static void run_filter(const int8_t *taps, int shift, Field field) {
    const float unit = 1.0f / (float)(1 << shift);
    for (int y = LAG; y < LAG + ROWS; y++) {
        float row[LAG + COLUMNS];
        memcpy(row, field[y], sizeof(row));
        for (int t = 0; t < LAG * ROW_TAPS; t++)
            for (int x = LAG; x < LAG + COLUMNS; x++)
                row[x] += (float)taps[t] * unit * field[y + tap_y(t)][x + tap_x(t)];
        for (int x = LAG; x < LAG + COLUMNS; x++) {
            for (int t = LAG * ROW_TAPS; t < TAPS; t++)
                row[x] += (float)taps[t] * unit * row[x + tap_x(t)];
            field[y][x] = fabsf(row[x]) < 1e-12f ? 0 : row[x]; // Subnormals are slow.
        }
    }
}

static double sum_products(Field a, Field b, int rows, int first_column, int end_column) {
    double sum = 0;
    for (int y = LAG; y < LAG + rows; y++)
        for (int x = LAG + first_column; x < LAG + end_column; x++)
            sum += a[y][x] * b[y][x];
    return sum;
}

// Returns 0 unless the impulse response dies out well inside a decoder's grain template.
static double stable_gain(const int8_t *taps, int shift) {
    Field response = {{0}};
    response[LAG][LAG + COLUMNS / 2] = 1;
    run_filter(taps, shift, response);
    const double energy = sum_products(response, response, ROWS, 0, COLUMNS);
    const double near = sum_products(response, response, ROWS / 2, COLUMNS / 6, COLUMNS * 5 / 6);
    return energy < MAX_GAIN * MAX_GAIN && near > 0.99 * energy ? sqrt(energy) : 0;
}

// Whitens the grain until its filter is stable. Returns the gain.
static double fit_plane(const UfGrainPlane *plane, int shift, int8_t *taps) {
    for (int attempt = 0; attempt < 8; attempt++) {
        double exact[TAPS];
        if (!solve(plane, ldexp(WHITE_FLOOR, 2 * attempt), exact))
            continue;
        quantise(exact, shift, taps);
        const double gain = stable_gain(taps, shift);
        if (gain > 0)
            return gain;
    }
    memset(taps, 0, TAPS);
    return 1;
}

static double luma_correlation(const UfGrainPlane *plane) {
    const double variance = correlation(plane, TAPS, TAPS);
    return variance > 0 ? plane->with_luma / variance : 0;
}

// The planes share the finest shift at which all their taps fit.
static int choose_shift(const UfGrainStatistics *statistics, const bool grainy[3]) {
    double largest = 0;
    for (int p = 0; p < 3; p++) {
        double exact[TAPS];
        if (!grainy[p] || !solve(&statistics->planes[p], WHITE_FLOOR, exact))
            continue;
        for (int i = 0; i < TAPS; i++)
            largest = fmax(largest, fabs(exact[i]));
        largest = fmax(largest, 3 * fabs(luma_correlation(&statistics->planes[p])));
    }
    int shift = 9;
    while (shift > 6 && ldexp(largest, shift) > INT8_MAX)
        shift--;
    return shift;
}

// Luma's grain for white noise of deviation 1, averaged onto chroma's grid, in each part of a
// field. The parts' seams are few enough to ignore.
static void simulate_luma(const UfGrainParams *params, const UnfleckFormat *format, Field shrunk) {
    const int shift_x = format->chroma_shift_x, shift_y = format->chroma_shift_y;
    uint32_t random = 1;
    for (int part = 0; part < 1 << (shift_x + shift_y); part++) {
        Field luma = {{0}};
        for (int y = LAG; y < LAG + ROWS; y++)
            for (int x = LAG; x < LAG + COLUMNS; x++) {
                random = random * 1664525u + 1013904223u;
                luma[y][x] = random >> 31 ? 1 : -1;
            }
        run_filter(params->taps[0], params->ar_shift, luma);
        const int left = (part & shift_x) * COLUMNS, top = (part >> shift_x) * ROWS;
        for (int y = 0; y < ROWS; y++)
            for (int x = 0; x < COLUMNS; x++)
                shrunk[LAG + ((top + y) >> shift_y)][LAG + ((left + x) >> shift_x)] +=
                    luma[LAG + y][LAG + x] / (float)(1 << (shift_x + shift_y));
    }
}

// Sets the tap on luma that gives chroma the wanted correlation with it. Returns the new gain.
static double couple_to_luma(Field luma, double wanted, double gain, int shift, int8_t *taps) {
    Field filtered;
    memcpy(filtered, luma, sizeof(filtered));
    run_filter(taps, shift, filtered);
    const double energy = sum_products(filtered, filtered, ROWS, 0, COLUMNS);
    const double attainable = sum_products(filtered, luma, ROWS, 0, COLUMNS) /
                              sqrt(energy * sum_products(luma, luma, ROWS, 0, COLUMNS));
    const double share = fmin(pow(wanted / attainable, 2), 0.8); // Of chroma's variance.
    const double variance = energy / (ROWS * COLUMNS);
    const double weight = copysign(gain * sqrt(share / (1 - share) / variance), wanted);
    taps[TAPS] = to_tap(ldexp(weight, shift));
    return sqrt(gain * gain + pow(ldexp(taps[TAPS], -shift), 2) * variance);
}

void uf_grain_fit_taps(const UfGrainStatistics *statistics, const UnfleckFormat *format,
                       const bool grainy[3], UfGrainParams *params, double gains[3]) {
    params->ar_shift = choose_shift(statistics, grainy);
    for (int p = 0; p < 3; p++) {
        const UfGrainPlane *const plane = &statistics->planes[p];
        gains[p] = grainy[p] ? fit_plane(plane, params->ar_shift, params->taps[p]) : 1;
        if (p && grainy[0] && grainy[p] && fabs(luma_correlation(plane)) > MIN_LUMA_CORRELATION) {
            Field luma = {{0}};
            simulate_luma(params, format, luma);
            gains[p] = couple_to_luma(luma, luma_correlation(plane), gains[p], params->ar_shift,
                                      params->taps[p]);
        }
    }
}
