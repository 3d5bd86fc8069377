#include "cpu/kernel.h"
#include "cpu/wide.h"

enum { BAND = 16 }; // Rows in a job.

static void chain_row(const void *opaque, int row, void *scratch) {
    (void)scratch;
    const UfTask *task = opaque;
    const UfChainArgs *args = task->args;
    for (int column = 0; column < args->field.columns; column++)
        uf_chain_block(args, task->buffers[0], (UfPath *)task->buffers[1], column, row);
}

UF_CPU_KERNEL(chain, UfChainArgs) {
    uf_pool_run(pool, chain_row, &(UfTask){args, buffers}, args->field.rows);
}

// Up to eight samples of a row that blend the same blocks.
typedef struct Run {
    f32x8 shares;
    int x, first, second;
    UfPath paths[2][2]; // In the plane's samples, by row and column of blocks.
    bool rigid;         // All four are equal.
} Run;

static int cut_runs(Run *runs, const UfWarpArgs *args) {
    int count = 0;
    for (int x = 0; x < args->plane.width; x++) {
        const UfBlend blend = uf_blend(args->field, args->field.columns, x, args->shift_x);
        if (!count || x == runs[count - 1].x + 8 || blend.first != runs[count - 1].first ||
            blend.second != runs[count - 1].second)
            runs[count++] = (Run){.x = x, .first = blend.first, .second = blend.second};
        runs[count - 1].shares[x - runs[count - 1].x] = blend.share;
    }
    return count;
}

static void find_paths(Run *run, const UfWarpArgs *args, const UfPath *paths, UfBlend rows) {
    run->rigid = true;
    for (int i = 0; i < 4; i++) {
        const UfPath luma = paths[(i / 2 ? rows.second : rows.first) * args->field.columns +
                                  (i % 2 ? run->second : run->first)];
        const UfPath path = {uf_subsampled_distance(luma.x, args->shift_x),
                             uf_subsampled_distance(luma.y, args->shift_y)};
        run->paths[i / 2][i % 2] = path;
        run->rigid &= path.x == run->paths[0][0].x && path.y == run->paths[0][0].y;
    }
}

UF_INLINE f32x8 fetch(const uint8_t *samples, const UfPlane *plane, int x, int y, UfPath path) {
    const int row = uf_clamp(y + path.y, 0, plane->height - 1) * plane->stride;
    x += path.x;
    if (x >= 0 && x + 8 <= plane->width)
        return load_finite_samples(samples, plane->sample_size, row + x);
    float edge[8];
    for (int i = 0; i < 8; i++)
        edge[i] = uf_finite_sample(samples, plane->sample_size,
                                   row + uf_clamp(x + i, 0, plane->width - 1));
    return load_floats(edge);
}

UF_INLINE f32x8 blend_run(const Run *run, const uint8_t *samples, const UfPlane *plane, int y,
                          float lower_share) {
    if (run->rigid)
        return fetch(samples, plane, run->x, y, run->paths[0][0]);
    f32x8 rows[2];
    UNROLL
    for (int i = 0; i < 2; i++) {
        const f32x8 left = fetch(samples, plane, run->x, y, run->paths[i][0]);
        rows[i] = left + (fetch(samples, plane, run->x, y, run->paths[i][1]) - left) * run->shares;
    }
    return rows[0] + (rows[1] - rows[0]) * lower_share;
}

static void warp_band(const void *opaque, int band, void *scratch) {
    const UfTask *task = opaque;
    const UfWarpArgs *args = task->args;
    const UfPlane plane = args->plane;
    Run *runs = scratch;
    const int count = cut_runs(runs, args);
    float *line = (float *)(runs + count);
    for (int m = 0; m < args->members.count; m++) {
        const uint8_t *source = task->buffers[0] + uf_plane_start(plane, args->members.slots[m]);
        const UfPath *paths = (const UfPath *)task->buffers[1] +
                              (ptrdiff_t)m * args->field.columns * args->field.rows;
        UfBlend above = {-1, -1, 0};
        for (int y = band * BAND; y < uf_min((band + 1) * BAND, plane.height); y++) {
            const UfBlend rows = uf_blend(args->field, args->field.rows, y, args->shift_y);
            for (Run *run = runs; run < runs + count; run++) {
                if (rows.first != above.first || rows.second != above.second)
                    find_paths(run, args, paths, rows);
                store_floats(line + run->x, blend_run(run, source, &plane, y, rows.share));
            }
            write_line(task->buffers[2] + uf_plane_start(plane, m), uf_unscaled_output(plane), 0, y,
                       line, plane.width);
            above = rows;
        }
    }
}

UF_CPU_KERNEL(warp, UfWarpArgs) {
    uf_pool_run(pool, warp_band, &(UfTask){args, buffers}, uf_div_up(args->plane.height, BAND));
}
