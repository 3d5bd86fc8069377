#include "grain/statistics.h"

#include <float.h>
#include <string.h>

#include "math/plane.h"

enum {
    SIDE = 16, // A tile is one such block of chroma, and the luma blocks under it.
    AREA = SIDE * SIDE,
    CELL = 4, // Flatness is judged over each block, and again over squares of this side.
    // Frame n of a scene gives EARLY_TILES / (n + 2) + STEADY_TILES tiles, so that short scenes
    // are measured well and long ones cheaply.
    EARLY_TILES = 64,
    STEADY_TILES = 1,
};

// A denoiser leaves some noise in the detail d of its result, so what it removes, r, is weaker and
// finer than the noise. The noise is r (r + d) if the denoiser is the best for mean squared error,
// and the power lost is r (r + 2 d). Grain is fitted to r (r + LEFT_IN d), between the two.
#define LEFT_IN 1.5f

typedef float Block[SIDE][SIDE];

// One plane of one picture. sample * scale + bias is in 8-bit codes.
typedef struct View {
    const uint8_t *data;
    ptrdiff_t stride;
    int sample_size;
    float scale, bias;
} View;

typedef struct Pair {
    View source, cleaned;
} Pair;

typedef struct Measure {
    Block cleaned, signal;  // The signal is what was removed.
    Block detail;           // The cleaned block less its gradient.
    Block flatness;         // Of the cell around each sample, from 0 to 1.
    float removed, texture; // The mean squares of the signal and of the detail.
    float block_flatness;
} Measure;

static View view_plane(const UnfleckFormat *format, const UnfleckPicture *picture, int plane) {
    View view = {picture->data[plane], picture->stride[plane], unfleck_sample_size(format), 1, 0};
    const bool chroma = plane > 0;
    if (format->depth == 32) {
        const float limited_scale = chroma ? 224 : 219, black = format->full_range ? 0 : 16;
        view.scale = format->full_range ? 255 : limited_scale;
        view.bias = chroma ? 128 : black;
    } else if (format->full_range) {
        view.scale = 255.0f / (float)((1 << format->depth) - 1);
        view.bias = chroma ? 128 - view.scale * (float)(1 << (format->depth - 1)) : 0;
    } else {
        view.scale = 1.0f / (float)(1 << (format->depth - 8));
    }
    return view;
}

static const uint8_t *view_row(const View *view, int x, int y) {
    return view->data + y * view->stride + (ptrdiff_t)x * view->sample_size;
}

UF_INLINE void load_sized(const View *view, int sample_size, int x, int y, Block block) {
    const float scale = view->scale, bias = view->bias;
    for (int j = 0; j < SIDE; j++) {
        _Alignas(float) uint8_t row[SIDE * sizeof(float)];
        memcpy(row, view_row(view, x, y + j), (size_t)SIDE * sample_size);
        for (int i = 0; i < SIDE; i++)
            block[j][i] = uf_finite_sample(row, sample_size, i) * scale + bias;
    }
}

static void load_block(const View *view, int x, int y, Block block) {
    if (view->sample_size == 1)
        load_sized(view, 1, x, y, block);
    else if (view->sample_size == 2)
        load_sized(view, 2, x, y, block);
    else
        load_sized(view, 4, x, y, block);
}

// Fresh frames are in no cache, and every row is a miss of its own.
// Inlined by force, since GCC drops a call that does nothing but prefetch.
UF_INLINE void prefetch_block(const View *view, int x, int y) {
    for (int j = 0; j < SIDE; j++)
        __builtin_prefetch(view_row(view, x, y + j));
}

static float mean_product(Block a, Block b) {
    float columns[SIDE] = {0}, sum = 0;
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i++)
            columns[i] += a[j][i] * b[j][i];
    for (int i = 0; i < SIDE; i++)
        sum += columns[i];
    return sum / AREA;
}

static float from_middle(int i) {
    return (float)i - (SIDE - 1) / 2.0f;
}

// Subtracts the best-fitting plane.
static void remove_gradient(Block block, Block detail) {
    float columns[SIDE] = {0}, moments[SIDE] = {0};
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i++) {
            columns[i] += block[j][i];
            moments[i] += block[j][i] * from_middle(j);
        }
    const float inertia = AREA * (AREA - 1) / 12.0f;
    float mean = 0, slope_x = 0, slope_y = 0;
    for (int i = 0; i < SIDE; i++) {
        mean += columns[i] / AREA;
        slope_x += columns[i] * from_middle(i) * (1 / inertia);
        slope_y += moments[i] * (1 / inertia);
    }
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i++)
            detail[j][i] =
                block[j][i] - (mean + slope_y * from_middle(j)) - slope_x * from_middle(i);
}

static void measure_cells(Block detail, float noise, Block flatness) {
    for (int top = 0; top < SIDE; top += CELL) {
        float sums[SIDE] = {0}, squares[SIDE] = {0};
        for (int j = top; j < top + CELL; j++)
            for (int i = 0; i < SIDE; i++) {
                sums[i] += detail[j][i];
                squares[i] += detail[j][i] * detail[j][i];
            }
        for (int left = 0; left < SIDE; left += CELL) {
            float mean = 0, square = 0;
            for (int i = left; i < left + CELL; i++) {
                mean += sums[i] / (CELL * CELL);
                square += squares[i] / (CELL * CELL);
            }
            const float cell = noise / (noise + uf_clampf(square - mean * mean, 0, FLT_MAX));
            for (int j = top; j < top + CELL; j++)
                for (int i = left; i < left + CELL; i++)
                    flatness[j][i] = cell;
        }
    }
}

// Flat parts weigh most: there the removed signal holds the least picture and the most noise.
static void measure_block(UfGrainPlane *plane, const Pair *pair, int x, int y, Measure *measure) {
    load_block(&pair->source, x, y, measure->signal);
    load_block(&pair->cleaned, x, y, measure->cleaned);
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i++)
            measure->signal[j][i] -= measure->cleaned[j][i];
    remove_gradient(measure->cleaned, measure->detail);
    measure->removed = mean_product(measure->signal, measure->signal);
    measure->texture = mean_product(measure->detail, measure->detail);

    plane->blocks++;
    plane->removed += measure->removed;
    const float noise = (float)(plane->removed / plane->blocks) + 0.1f;
    measure->block_flatness = noise / (noise + measure->texture);
    measure_cells(measure->detail, noise, measure->flatness);
}

// Each sample counts at the knot nearest to its own luma.
static void add_strength(UfGrainPlane *plane, Measure *measure, Block luma) {
    Block weighted;
    float weights[2][UF_GRAIN_KNOTS] = {{0}}; // Two sets, so that additions overlap.
    for (int j = 0; j < SIDE; j++) {
        const float *const flatness = measure->flatness[j], *const signal = measure->signal[j];
        int knots[SIDE], grades[SIDE];
        for (int i = 0; i < SIDE; i++) {
            knots[i] = (int)(uf_clampf(luma[j][i], 0, 255) / UF_GRAIN_KNOT_STEP + 0.5f);
            grades[i] = (int)(sqrtf(flatness[i]) * (UF_GRAIN_GRADES - 0.01f));
            weighted[j][i] = flatness[i] * signal[i];
        }
        for (int i = 0; i < SIDE; i++) {
            UfGrainBin *const bin = &plane->bins[knots[i] * UF_GRAIN_GRADES + grades[i]];
            bin->weight += flatness[i];
            bin->removed += weighted[j][i] * signal[i];
            weights[i & 1][knots[i]] += flatness[i];
        }
    }
    const double block = measure->block_flatness;
    for (int k = 0; k < UF_GRAIN_KNOTS; k++)
        plane->flat_weights[k] += block * (weights[0][k] + weights[1][k]);
    plane->flat_removed += block * AREA * mean_product(weighted, measure->signal);
    plane->flat_left_in += block * AREA * LEFT_IN * mean_product(weighted, measure->detail);
}

// The signal is tapered and padded with zeros, and held in 16 bits, where every processor has fast
// dot products.
enum { PADDED = SIDE + 8, TAPERED = (SIDE + UF_GRAIN_LAG + 1) * PADDED };

static float taper(int i) {
    return 1 - from_middle(i) * from_middle(i) * (1 / 81.0f);
}

double uf_grain_taper_overlap(int lag) {
    double overlap = 0, energy = 0;
    for (int i = 0; i < SIDE; i++) {
        energy += taper(i) * taper(i);
        overlap += i >= lag ? taper(i) * taper(i - lag) : 0;
    }
    return overlap / energy;
}

// Inlined, GCC interleaves it with the loop over lags and fails to vectorise either.
__attribute__((noinline)) static int32_t dot(const int16_t *a, const int16_t *b) {
    int32_t sum = 0;
    UNROLL
    for (int i = 0; i < SIDE * PADDED; i++)
        sum += a[i] * b[i];
    return sum;
}

// Uses r (r + 2 s d) = (r + s d)^2 - (s d)^2. Strong detail is mostly picture, and gets a small s.
// `luma` is luma's removed signal on this plane's grid, or NULL.
static void add_shape(UfGrainPlane *plane, Measure *measure, Block luma) {
    if (measure->removed < 1e-3f)
        return;
    int16_t sum[TAPERED] = {0}, part[TAPERED] = {0};
    // No sample exceeds 16 times its block's RMS, so these keep every product within range.
    const float gain = 768 / sqrtf(measure->removed);
    const float share = fminf(LEFT_IN / 2, sqrtf(measure->removed / (measure->texture + 1e-6f)));
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i++) {
            const float scale = gain * taper(j) * taper(i), detail = measure->detail[j][i] * share;
            sum[j * PADDED + i] = (int16_t)((measure->signal[j][i] + detail) * scale);
            part[j * PADDED + i] = (int16_t)(detail * scale);
        }
    const double weight =
        measure->block_flatness * mean_product(measure->flatness, measure->flatness);
    for (int dy = 0; dy <= UF_GRAIN_LAG; dy++)
        for (int dx = dy ? -UF_GRAIN_SPAN : 0; dx <= UF_GRAIN_SPAN; dx++) {
            const int lag = dy * PADDED + dx;
            plane->correlation[dy][UF_GRAIN_SPAN + dx] +=
                weight * (dot(sum, &sum[lag]) - dot(part, &part[lag]));
        }
    if (luma)
        plane->with_luma += weight * (dot(sum, sum) - dot(part, part)) *
                            mean_product(measure->signal, luma) /
                            sqrtf(measure->removed * mean_product(luma, luma) + 1e-6f);
}

// Averages a luma block onto its part of a chroma block.
static void shrink(Block luma, int shift_x, int shift_y, int column, int row, Block target) {
    if (!shift_x) {
        memcpy(target, luma, sizeof(Block));
        return;
    }
    for (int j = 0; j < SIDE; j += 1 << shift_y) {
        const float *const upper = luma[j], *const lower = luma[j + shift_y];
        float means[SIDE / 2];
        for (int i = 0; i < SIDE; i += 2)
            means[i / 2] = (upper[i] + lower[i] + (upper[i + 1] + lower[i + 1])) / 4;
        memcpy(&target[(row * SIDE + j) >> shift_y][column * SIDE / 2], means, sizeof(means));
    }
}

typedef struct Frame {
    Pair pairs[3];
    int plane_count, shift_x, shift_y;
    int width, height; // In whole chroma samples.
} Frame;

typedef struct Tile {
    int x, y; // In chroma samples.
} Tile;

// Points of the R2 sequence, which covers the picture evenly however early it is cut off.
static Tile place_tile(const Frame *frame, int64_t index) {
    const uint64_t u = (uint32_t)(0x80000000u + 0xC13FA9A9u * (uint64_t)index);
    const uint64_t v = (uint32_t)(0x80000000u + 0x91E10DA5u * (uint64_t)index);
    return (Tile){(int)(u * (uint64_t)(frame->width - SIDE + 1) >> 32),
                  (int)(v * (uint64_t)(frame->height - SIDE + 1) >> 32)};
}

UF_INLINE void prefetch_tile(const Frame *frame, Tile tile) {
    for (int p = 0; p < frame->plane_count; p++) {
        const int shift_x = p ? 0 : frame->shift_x, shift_y = p ? 0 : frame->shift_y;
        for (int row = 0; row <= shift_y; row++) {
            const int x = tile.x << shift_x, y = (tile.y << shift_y) + row * SIDE;
            prefetch_block(&frame->pairs[p].source, x, y);
            prefetch_block(&frame->pairs[p].cleaned, x, y);
        }
    }
}

// A tile's luma on chroma's grid.
typedef struct Shrunk {
    Block cleaned, signal, flatness;
} Shrunk;

static void sample_luma(UfGrainPlane *plane, const Frame *frame, Tile tile, Shrunk *shrunk) {
    const int shift_x = frame->shift_x, shift_y = frame->shift_y;
    Measure flattest = {0}, measure;
    for (int i = 0; i < 1 << (shift_x + shift_y); i++) {
        const int column = i & shift_x, row = i >> shift_x;
        measure_block(plane, &frame->pairs[0], (tile.x << shift_x) + column * SIDE,
                      (tile.y << shift_y) + row * SIDE, &measure);
        add_strength(plane, &measure, measure.cleaned);
        shrink(measure.cleaned, shift_x, shift_y, column, row, shrunk->cleaned);
        shrink(measure.signal, shift_x, shift_y, column, row, shrunk->signal);
        shrink(measure.flatness, shift_x, shift_y, column, row, shrunk->flatness);
        if (measure.block_flatness > flattest.block_flatness)
            flattest = measure;
    }
    add_shape(plane, &flattest, NULL);
}

static void sample_tile(UfGrainStatistics *scene, const Frame *frame, Tile tile) {
    Shrunk luma = {0};
    sample_luma(&scene->planes[0], frame, tile, &luma);
    for (int p = 1; p < frame->plane_count; p++) {
        Measure measure;
        measure_block(&scene->planes[p], &frame->pairs[p], tile.x, tile.y, &measure);
        // An edge in luma leaves traces in chroma that the cleaned chroma does not show.
        for (int j = 0; j < SIDE; j++)
            for (int i = 0; i < SIDE; i++)
                measure.flatness[j][i] *= luma.flatness[j][i];
        add_strength(&scene->planes[p], &measure, luma.cleaned);
        add_shape(&scene->planes[p], &measure, luma.signal);
    }
}

void uf_grain_sample(UfGrainStatistics *scene, const UnfleckFormat *source_format,
                     const UnfleckPicture *source, const UnfleckFormat *cleaned_format,
                     const UnfleckPicture *cleaned) {
    Frame frame = {.plane_count = unfleck_plane_count(source_format)};
    const bool grey = frame.plane_count == 1;
    frame.shift_x = grey ? 1 : source_format->chroma_shift_x;
    frame.shift_y = grey ? 1 : source_format->chroma_shift_y;
    frame.width = source_format->width >> frame.shift_x;
    frame.height = source_format->height >> frame.shift_y;
    for (int p = 0; p < frame.plane_count; p++)
        frame.pairs[p] =
            (Pair){view_plane(source_format, source, p), view_plane(cleaned_format, cleaned, p)};

    const int64_t end = scene->tiles + EARLY_TILES / (scene->frames + 2) + STEADY_TILES;
    prefetch_tile(&frame, place_tile(&frame, scene->tiles));
    for (; scene->tiles < end; scene->tiles++) {
        if (scene->tiles + 1 < end)
            prefetch_tile(&frame, place_tile(&frame, scene->tiles + 1));
        sample_tile(scene, &frame, place_tile(&frame, scene->tiles));
    }
    scene->frames++;
}

static void pool_plane(UfGrainPlane *total, const UfGrainPlane *scene, double share) {
    for (int i = 0; i < UF_GRAIN_KNOTS * UF_GRAIN_GRADES; i++) {
        total->bins[i].weight += share * scene->bins[i].weight;
        total->bins[i].removed += share * scene->bins[i].removed;
    }
    for (int k = 0; k < UF_GRAIN_KNOTS; k++)
        total->flat_weights[k] += share * scene->flat_weights[k];
    total->flat_removed += share * scene->flat_removed;
    total->flat_left_in += share * scene->flat_left_in;
    for (int dy = 0; dy <= UF_GRAIN_LAG; dy++)
        for (int i = 0; i <= 2 * UF_GRAIN_SPAN; i++)
            total->correlation[dy][i] += share * scene->correlation[dy][i];
    total->with_luma += share * scene->with_luma;
}

void uf_grain_pool(UfGrainStatistics *total, const UfGrainStatistics *scene) {
    if (!scene->frames)
        return;
    for (int p = 0; p < 3; p++)
        pool_plane(&total->planes[p], &scene->planes[p],
                   (double)scene->frames / (double)scene->tiles);
    total->frames += scene->frames;
}
