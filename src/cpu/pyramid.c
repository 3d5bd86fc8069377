#include "cpu/kernel.h"
#include "cpu/vector.h"

enum { ROWS_PER_JOB = 16 };

typedef void RowMaker(uint8_t *restrict row, const uint8_t *restrict source,
                      const UfLevelArgs *args, int y);

static void luma_row(uint8_t *restrict row, const uint8_t *restrict source, const UfLevelArgs *args,
                     int y) {
    const UfPlane plane = args->source;
    if (plane.sample_size == 1) {
        memcpy(row, source + (ptrdiff_t)y * plane.stride, plane.width);
        return;
    }
    const UfOutput codes = {.plane = args->level, .gain = plane.scale};
    for (int x = 0; x < plane.width; x += 8)
        store_samples(row, &codes, x,
                      load_samples(source, plane.sample_size, y * plane.stride + x));
}

static void halve_row(uint8_t *restrict row, const uint8_t *restrict source,
                      const UfLevelArgs *args, int y) {
    const uint8_t *top = source + (ptrdiff_t)2 * y * args->source.stride;
    const uint8_t *bottom = top + args->source.stride;
    const ptrdiff_t width = args->level.width;
    for (ptrdiff_t x = 0; x < width; x++)
        row[x] =
            (uint8_t)((top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1] + 2) >> 2);
}

UF_INLINE void make_rows(const UfTask *task, int job, RowMaker *make_row, uint8_t *pyramids) {
    const UfLevelArgs *args = task->args;
    const UfPlane level = args->level;
    const uint8_t *source = task->buffers[0] + uf_plane_start(args->source, args->slot);
    const int first = job * ROWS_PER_JOB - UF_BORDER;
    for (int y = first; y < uf_min(first + ROWS_PER_JOB, level.height + UF_BORDER); y++) {
        uint8_t *row = pyramids + uf_plane_start(level, args->slot) + (ptrdiff_t)y * level.stride;
        make_row(row, source, args, uf_clamp(y, 0, level.height - 1));
        memset(row - UF_BORDER, row[0], UF_BORDER);
        memset(row + level.width, row[level.width - 1], UF_BORDER);
    }
}

static int level_jobs(const UfLevelArgs *args) {
    return uf_div_up(args->level.height + 2 * UF_BORDER, ROWS_PER_JOB);
}

static void luma_job(const void *opaque, int job, void *scratch) {
    (void)scratch;
    const UfTask *task = opaque;
    make_rows(task, job, luma_row, task->buffers[1]);
}

static void halve_job(const void *opaque, int job, void *scratch) {
    (void)scratch;
    const UfTask *task = opaque;
    make_rows(task, job, halve_row, task->buffers[0]);
}

UF_CPU_KERNEL(luma, UfLevelArgs) {
    uf_pool_run(pool, luma_job, &(UfTask){args, buffers}, level_jobs(args));
}

UF_CPU_KERNEL(halve, UfLevelArgs) {
    uf_pool_run(pool, halve_job, &(UfTask){args, buffers}, level_jobs(args));
}

UF_INLINE void quarter_row(float *row, const uint8_t *samples, UfPlane source, int sample_size,
                           int y) {
    const float unit = source.scale / (16 * 255);
    int x = 0;
    for (; 4 * x + 8 <= source.width; x += 2) {
        f32x8 sums = {0};
        for (int j = 0; j < 4; j++)
            sums +=
                load_legal_samples(samples, sample_size, source.peak,
                                   uf_min(4 * y + j, source.height - 1) * source.stride + 4 * x);
        sums += __builtin_shufflevector(sums, sums, 2, 3, 0, 1, 6, 7, 4, 5);
        sums = (sums + __builtin_shufflevector(sums, sums, 1, 0, 3, 2, 5, 4, 7, 6)) * unit;
        row[x] = sums[0];
        row[x + 1] = sums[4];
    }
    for (; 4 * x < source.width; x++)
        row[x] = uf_quarter_mean(samples, source, x, y);
}

static void quarter_job(const void *opaque, int y, void *scratch) {
    (void)scratch;
    const UfTask *task = opaque;
    const UfQuarterArgs *args = task->args;
    for (int p = 0; p < args->count; p++) {
        const UfPlane source = args->source[p], coarse = args->coarse[p];
        if (y >= coarse.height)
            continue;
        const uint8_t *samples = task->buffers[0] + uf_plane_start(source, args->slot);
        float *row = (float *)(task->buffers[0] + uf_plane_start(coarse, args->slot)) +
                     (ptrdiff_t)y * coarse.stride;
        if (source.sample_size == 1)
            quarter_row(row, samples, source, 1, y);
        else
            quarter_row(row, samples, source, source.sample_size, y);
    }
}

UF_CPU_KERNEL(quarter, UfQuarterArgs) {
    uf_pool_run(pool, quarter_job, &(UfTask){args, buffers}, args->coarse[0].height);
}
