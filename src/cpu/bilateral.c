#include "cpu/kernel.h"
#include "cpu/wide.h"

enum { TILE_WIDTH = 256, TILE_HEIGHT = 32, MARGIN = 32 };
_Static_assert(MARGIN >= UF_BILATERAL_MAX_RADIUS + 8, "read_line() needs room to overrun");

typedef struct Tile {
    f32xw smooth[3][TILE_WIDTH / WIDE_LANES];
    float samples[TILE_HEIGHT + 2 * MARGIN][3][TILE_WIDTH + 2 * MARGIN];
} Tile;

UF_INLINE void smooth_vector(Tile *tile, const UfBilateralArgs *args, int x, int y, int channels) {
    f32xw own[3], sums[3] = {0}, total = {0};
    UNROLL
    for (int c = 0; c < channels; c++)
        own[c] = load_wide(&tile->samples[MARGIN + y][c][MARGIN + x]);
    for (int dy = -args->radius; dy <= args->radius; dy++)
        for (int dx = -args->radius; dx <= args->radius; dx++) {
            f32xw differences[3];
            f32xw exponent = splat_wide(-args->spatial_slope * (float)(dx * dx + dy * dy));
            UNROLL
            for (int c = 0; c < channels; c++) {
                differences[c] =
                    load_wide(&tile->samples[MARGIN + y + dy][c][MARGIN + x + dx]) - own[c];
                exponent -= args->range_slope * differences[c] * differences[c];
            }
            const f32xw weight = exp2_wide(exponent);
            total += weight;
            UNROLL
            for (int c = 0; c < channels; c++)
                sums[c] += weight * differences[c];
        }
    UNROLL
    for (int c = 0; c < channels; c++)
        tile->smooth[c][x / WIDE_LANES] = own[c] + sums[c] / total;
}

static void smooth_row(Tile *tile, const UfBilateralArgs *args, int width, int y) {
    for (int x = 0; x < width; x += WIDE_LANES) {
        if (args->channels == 1)
            smooth_vector(tile, args, x, y, 1);
        else if (args->channels == 2)
            smooth_vector(tile, args, x, y, 2);
        else
            smooth_vector(tile, args, x, y, 3);
    }
}

static void smooth_tile(const void *opaque, int index, void *scratch) {
    const UfTask *task = opaque;
    const UfBilateralArgs *args = task->args;
    const UfPlane *planes = args->inputs;
    const int columns = uf_div_up(planes->width, TILE_WIDTH), radius = args->radius;
    const int left = index % columns * TILE_WIDTH, top = index / columns * TILE_HEIGHT;
    const int width = uf_min(TILE_WIDTH, planes->width - left);
    const int height = uf_min(TILE_HEIGHT, planes->height - top);
    Tile *tile = scratch;
    for (int y = -radius; y < height + radius; y++)
        for (int c = 0; c < args->channels; c++)
            read_line(&tile->samples[MARGIN + y][c][MARGIN - radius],
                      task->buffers[0] + uf_plane_start(planes[c], args->input_slot), &planes[c],
                      left - radius, top + y, TILE_WIDTH + 2 * radius);
    for (int y = 0; y < height; y++) {
        smooth_row(tile, args, width, y);
        for (int c = 0; c < args->channels; c++)
            write_line(task->buffers[1] + uf_plane_start(args->outputs[c].plane, args->output_slot),
                       args->outputs[c], left, top + y, (const float *)tile->smooth[c], width);
    }
}

UF_CPU_KERNEL(bilateral, UfBilateralArgs) {
    const int columns = uf_div_up(args->inputs->width, TILE_WIDTH);
    uf_pool_run(pool, smooth_tile, &(UfTask){args, buffers},
                columns * uf_div_up(args->inputs->height, TILE_HEIGHT));
}
