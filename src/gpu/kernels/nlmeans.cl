// A work-group takes one tile through every member and offset, BATCH offsets of one column at a
// time. First each thread slides down a column and leaves its patch sums in shared memory; the
// offsets of a batch read the same samples. Then each slides along a RUN of one row, and adds the
// weighted candidates to accumulators that stay in its registers.
#include "gpu/kernels/dialect.h"
#include "math/nlmeans_survey.h"

#define BATCH 5
#define RUN UF_MAP_STEP
#define ROWS UF_NLMEANS_ROWS
#define VALUE_ROWS (ROWS + BATCH - 1)
// Odd strides put the rows of a run in different banks.
#define SUM_STRIDE(channels) (UF_NLMEANS_THREADS(channels) + 1)
#define VALUE_STRIDE(channels) (UF_NLMEANS_THREADS(channels) - 8 + BATCH)
#define USUAL_PATCH 4 // Gets its own unrolled code, which loads no sample twice.

// One column of a member's planes. It is read in whole words, so that one code serves every depth.
typedef struct Column {
    GLOBAL const uint32_t *words[3];
    int stride, top, last_row;
    uint32_t shift, mask, exponent;
} Column;

UF_INLINE Column find_column(GLOBAL const uint8_t *buffer, const UfPlane *planes, int channels,
                             int slot, int x, int top) {
    const int size = planes->sample_size, byte = uf_clamp(x, 0, planes->width - 1) * size;
    Column column;
    UNROLL
    for (int c = 0; c < channels; c++)
        column.words[c] =
            (GLOBAL const uint32_t *)(buffer + uf_plane_start(planes[c], slot)) + (byte >> 2);
    column.stride = planes->stride * size >> 2;
    column.top = top;
    column.last_row = planes->height - 1;
    column.shift = 8 * (byte & 3);
    column.mask = 0xffffffffu >> (32 - 8 * size);
    column.exponent = size == 4 ? 0 : 0x4b000000;
    return column;
}

// Integers come out 2^23 too large, which saves converting them and cancels in differences.
// `plain` promises integers, and a row inside the plane.
UF_INLINE float read_column(const Column *column, int channel, int row, bool plain) {
    const int y = plain ? column->top + row : uf_clamp(column->top + row, 0, column->last_row);
    const uint32_t word = column->words[channel][y * column->stride];
    const float sample = BITS_AS_FLOAT((word >> column->shift & column->mask) | column->exponent);
    return plain || column->exponent ? sample : uf_clampf(sample, UF_FLOAT_LOW, UF_FLOAT_HIGH);
}

// The rows of the other column that the batch's offsets pair with one row of the centre.
typedef struct Window {
    float rows[3][BATCH];
} Window;

// Slides the window to `row`, and adds `sign` times the squared differences there.
UF_INLINE void add_row(float *sums, float sign, Window *window, const Column *centre,
                       const Column *other, int row, int channels, bool plain) {
    UNROLL
    for (int c = 0; c < channels; c++) {
        const float own = read_column(centre, c, row, plain);
        const float next = read_column(other, c, row + BATCH - 1, plain);
        UNROLL
        for (int i = 0; i < BATCH; i++) {
            window->rows[c][i] = i + 1 < BATCH ? window->rows[c][i + 1] : next;
            const float difference = own - window->rows[c][i];
            sums[i] += sign * difference * difference;
        }
    }
}

UF_INLINE void sum_column(LOCAL float *target, const Column *centre, const Column *other, int patch,
                          int channels, bool plain) {
    float sums[BATCH] = {0};
    Window entering = {{{0}}};
    UNROLL
    for (int k = 0; k < channels * (BATCH - 1); k++)
        entering.rows[k % channels][k / channels + 1] =
            read_column(other, k % channels, k / channels, plain);
    Window leaving = entering;
    for (int row = 0; row < 2 * patch; row += 2) {
        add_row(sums, 1, &entering, centre, other, row, channels, plain);
        add_row(sums, 1, &entering, centre, other, row + 1, channels, plain);
    }
    // Stores come last: a compiler moves no load across them.
    float results[ROWS][BATCH];
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        if (row)
            add_row(sums, -1, &leaving, centre, other, row - 1, channels, plain);
        add_row(sums, 1, &entering, centre, other, row + 2 * patch, channels, plain);
        UNROLL
        for (int i = 0; i < BATCH; i++)
            results[row][i] = sums[i];
    }
    UNROLL
    for (int k = 0; k < BATCH * ROWS; k++)
        target[k * SUM_STRIDE(channels)] = results[k % ROWS][k / ROWS];
}

// A thread's samples in the second step.
typedef struct Run {
    int x, y;
    float slopes[RUN], confidences[RUN];
    float totals[RUN], best[RUN], sums[3][RUN];
} Run;

UF_INLINE void read_map(float *target, const Run *run, const UfNlmeansArgs *args,
                        GLOBAL const float *maps, int member, bool wanted, float scale) {
    float left = scale, right = scale;
    if (wanted) {
        GLOBAL const float *map = maps + member * uf_map_size(args->values[0]);
        const int columns = uf_map_nodes(args->values[0].width);
        left *= uf_map_at(map, columns, run->x / RUN, run->y);
        right *= uf_map_at(map, columns, run->x / RUN + 1, run->y);
    }
    UNROLL
    for (int k = 0; k < RUN; k++)
        target[k] = left + (right - left) * ((float)k / RUN);
}

UF_INLINE void add_candidates(Run *run, LOCAL const float *columns, LOCAL const float *values,
                              UfExponent exponent, int patch, int channels) {
    float distance = columns[0];
    for (int k = 1; k < 2 * patch; k += 2)
        distance += columns[k] + columns[k + 1];
    UNROLL
    for (int k = 0; k < RUN; k++) {
        if (k)
            distance += columns[k + 2 * patch] - columns[k - 1];
        const float weight =
            FAST_EXP2(fminf(exponent.start - distance * run->slopes[k], exponent.ceiling)) *
            run->confidences[k];
        run->totals[k] += weight;
        run->best[k] = fmaxf(run->best[k], weight);
        UNROLL
        for (int c = 0; c < channels; c++)
            run->sums[c][k] += weight * values[c * VALUE_ROWS * VALUE_STRIDE(channels) + k];
    }
}

typedef struct Tile {
    GLOBAL const uint8_t *values, *guides;
    LOCAL float *shared_sums, *shared_values;
    int x, y;
    int centre_slot, guide_slot, value_slot; // The last two are the member's.
} Tile;

// Loads the candidates of BATCH batches, from offset (dx, dy) on.
UF_INLINE void load_values(const Tile *tile, const UfNlmeansArgs *args, int dx, int dy,
                           int channels) {
    const Column column = find_column(tile->values, args->values, channels, tile->value_slot,
                                      tile->x + THREAD + dx, tile->y + dy);
    float samples[3 * VALUE_ROWS];
    UNROLL
    for (int k = 0; k < channels * VALUE_ROWS; k++)
        samples[k] = read_column(&column, k / VALUE_ROWS, k % VALUE_ROWS, false);
    UNROLL
    for (int k = 0; k < channels * VALUE_ROWS; k++)
        tile->shared_values[k * VALUE_STRIDE(channels) + THREAD] =
            samples[k] - BITS_AS_FLOAT(column.exponent);
}

UF_INLINE void sum_batch(const Tile *tile, const UfNlmeansArgs *args, int dx, int dy,
                         int channels) {
    const int patch = args->patch_radius, x = tile->x + THREAD - patch, top = tile->y - patch;
    const Column centre =
        find_column(tile->guides, args->guides, channels, tile->centre_slot, x, top);
    const Column other =
        find_column(tile->guides, args->guides, channels, tile->guide_slot, x + dx, top + dy);
    const bool plain = centre.exponent && top + uf_min(dy, 0) >= 0 &&
                       top + 2 * patch + uf_max(dy + VALUE_ROWS, ROWS) <= args->guides[0].height;
    LOCAL float *target = tile->shared_sums + THREAD;
    if (plain && patch == USUAL_PATCH)
        sum_column(target, &centre, &other, USUAL_PATCH, channels, true);
    else if (plain)
        sum_column(target, &centre, &other, patch, channels, true);
    else
        sum_column(target, &centre, &other, patch, channels, false);
}

// `skew` is how far dx lies past the offset that the values were loaded for.
UF_INLINE void add_batch(Run *run, const Tile *tile, const UfNlmeansArgs *args, bool same_frame,
                         int dx, int dy, int skew, int channels) {
    const int x = run->x - tile->x, count = uf_min(BATCH, args->search_radius + 1 - dy);
    LOCAL const float *columns = tile->shared_sums + (run->y - tile->y) * SUM_STRIDE(channels) + x;
    LOCAL const float *values =
        tile->shared_values + (run->y - tile->y) * VALUE_STRIDE(channels) + x + skew;
    for (int i = 0; i < count; i++) {
        const UfExponent exponent = uf_nlmeans_exponent(args->weights, same_frame, dx, dy + i);
        if (!same_frame || dx || dy + i) {
            if (args->patch_radius == USUAL_PATCH)
                add_candidates(run, columns, values, exponent, USUAL_PATCH, channels);
            else
                add_candidates(run, columns, values, exponent, args->patch_radius, channels);
        }
        columns += ROWS * SUM_STRIDE(channels);
        values += VALUE_STRIDE(channels);
    }
}

// Leaves the clean samples in shared memory, as the first rows of each channel's values.
UF_INLINE void resolve_run(const Run *run, const Tile *tile, const UfNlmeansArgs *args,
                           int channels) {
    LOCAL float *samples =
        tile->shared_values + (run->y - tile->y) * VALUE_STRIDE(channels) + run->x - tile->x;
    UNROLL
    for (int k = 0; k < RUN; k++) {
        const float self = fmaxf(run->best[k], args->weights.least_best * UF_NLMEANS_UNIT) *
                           args->weights.self_weight;
        const float total = run->totals[k] + self;
        UNROLL
        for (int c = 0; c < channels; c++) {
            LOCAL float *sample = samples + c * VALUE_ROWS * VALUE_STRIDE(channels) + k;
            if (total > UF_NLMEANS_LEAST_TOTAL)
                *sample = FAST_DIVIDE(run->sums[c][k] + self * *sample, total);
        }
    }
}

UF_INLINE void store_column(const Tile *tile, const UfNlmeansArgs *args,
                            GLOBAL const uint8_t *frames, GLOBAL uint8_t *outputs, int channels) {
    const int x = tile->x + THREAD, rows = uf_min(ROWS, args->values[0].height - tile->y);
    UNROLL
    for (int c = 0; c < channels; c++) {
        const UfPlane input = args->values[c];
        const UfOutput output = args->outputs[c];
        for (int row = 0; row < rows; row++) {
            const int y = tile->y + row;
            float clean =
                tile->shared_values[(c * VALUE_ROWS + row) * VALUE_STRIDE(channels) + THREAD];
            if (args->keep_grain > 0) {
                const float noisy =
                    uf_finite_sample(frames + uf_plane_start(input, args->input_slot),
                                     input.sample_size, y * input.stride + x);
                clean += args->keep_grain * (noisy - clean);
            }
            uf_store(outputs + uf_plane_start(output.plane, args->output_slot), output,
                     y * output.plane.stride + x, clean);
        }
    }
}

UF_INLINE void filter_tile(Tile tile, const UfNlmeansArgs *args, GLOBAL const float *maps,
                           GLOBAL const uint8_t *frames, GLOBAL uint8_t *outputs, int channels) {
    const int search = args->search_radius, centre = args->value_members.centre;
    const int width = uf_nlmeans_tile_width(channels, args->patch_radius);
    tile.x = GROUP_X * width;
    tile.y = GROUP_Y * ROWS;
    tile.centre_slot = uf_member_slot(&args->guide_members, centre);
    const int end = uf_min(tile.x + width, args->values[0].width);
    Run run = {tile.x + THREAD / ROWS * RUN, tile.y + THREAD % ROWS};
    const bool inside = run.x < end && run.y < args->values[0].height;
    const bool loads = THREAD < VALUE_STRIDE(channels), mapped = inside && args->mapped;
    read_map(run.slopes, &run, args, maps, centre, mapped, args->weights.slope);

    for (int member = 0; member < args->value_members.count; member++) {
        tile.guide_slot = uf_member_slot(&args->guide_members, member);
        tile.value_slot = uf_member_slot(&args->value_members, member);
        read_map(run.confidences, &run, args, maps, member, mapped && member != centre, 1);
        for (int dy = -search; dy <= search; dy += BATCH)
            for (int dx = -search; dx <= search; dx++) {
                const int skew = (dx + search) % BATCH;
                if (!skew && loads)
                    load_values(&tile, args, dx, dy, channels);
                sum_batch(&tile, args, dx, dy, channels);
                BARRIER();
                if (inside)
                    add_batch(&run, &tile, args, member == centre, dx, dy, skew, channels);
                BARRIER();
            }
    }

    tile.value_slot = uf_member_slot(&args->value_members, centre);
    if (loads)
        load_values(&tile, args, 0, 0, channels);
    BARRIER();
    if (inside)
        resolve_run(&run, &tile, args, channels);
    BARRIER();
    if (tile.x + THREAD < end)
        store_column(&tile, args, frames, outputs, channels);
}

#define DEFINE_KERNEL(name, channels)                                                              \
    KERNEL(UF_NLMEANS_THREADS(channels))                                                           \
    name(UfNlmeansArgs args, GLOBAL const uint8_t *values, GLOBAL const uint8_t *guides,           \
         GLOBAL const float *maps, GLOBAL const uint8_t *frames, GLOBAL uint8_t *outputs) {        \
        SHARED float shared_sums[BATCH * ROWS * SUM_STRIDE(channels)];                             \
        SHARED float shared_values[(channels)*VALUE_ROWS * VALUE_STRIDE(channels)];                \
        const Tile tile = {values, guides, shared_sums, shared_values};                            \
        filter_tile(tile, &args, maps, frames, outputs, channels);                                 \
    }

DEFINE_KERNEL(nlmeans1, 1)
DEFINE_KERNEL(nlmeans2, 2)
DEFINE_KERNEL(nlmeans3, 3)
