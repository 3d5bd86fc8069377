// A tile of NLMeans in a thread's scratch memory, and how samples get into it and out of it.
#ifndef UF_CPU_NLMEANS_TILE_H
#define UF_CPU_NLMEANS_TILE_H

#include "cpu/kernel.h"
#include "cpu/strips.h"

enum { TILE_WIDTH = 512, TILE_HEIGHT = 32, MAX_REACH = 8 + 1, MAX_MARGIN = 16 + MAX_REACH };
enum { VALUES, GUIDES, MAPS, FRAMES, OUTPUTS };

// Rows of strips, with `depth` vectors side by side at each position.
typedef struct Grid {
    f32xw *origin;
    ptrdiff_t depth, stride;
} Grid;

typedef struct Tile {
    const UfNlmeansArgs *args;
    uint8_t *const *buffers;
    int channels, x, y, width, height; // The width is a strip's.
    float line[TILE_WIDTH + 2 * MAX_MARGIN + STRIP_OVERRUN];
} Tile;

UF_INLINE f32xw *at(Grid grid, int x, int y) {
    return grid.origin + y * grid.stride + x * grid.depth;
}

#define GRID_SIZE(depth, width, height, margin)                                                    \
    ((depth) * (((width) + 2 * (margin)) * ((height) + 2 * (margin)) + STRIP_OVERRUN))

// Rows are loaded from the top, so that each replaces the overrun of the one before.
UF_INLINE Grid take_grid(f32xw **scratch, int depth, int width, int height, int margin) {
    const ptrdiff_t stride = (ptrdiff_t)depth * (width + 2 * margin);
    const Grid grid = {*scratch + margin * (stride + depth), depth, stride};
    *scratch += GRID_SIZE(depth, width, height, margin);
    return grid;
}

// `count` samples of a row from x on, copied to the tile's line if the plane's edges must repeat.
UF_INLINE const void *padded_row(Tile *tile, const uint8_t *row, int width, int x, int count,
                                 ptrdiff_t size) {
    const int first = uf_max(-x, 0), end = uf_min(width - x, count);
    if (!first && end == count)
        return row + x * size;
    uint8_t *line = (uint8_t *)tile->line;
    uint32_t left, right;
    memcpy(&left, row, size);
    memcpy(&right, row + (width - 1) * size, size);
    for (int i = 0; i < first; i++)
        memcpy(line + i * size, &left, size);
    memcpy(line + first * size, row + (x + first) * size, (end - first) * size);
    for (int i = end; i < count; i++)
        memcpy(line + i * size, &right, size);
    return line;
}

UF_INLINE void load_sized(Tile *tile, Grid grid, const uint8_t *buffer, const UfPlane *planes,
                          int slot, int margin, int size) {
    for (int y = -margin; y < tile->height + margin; y++) {
        const ptrdiff_t row = uf_clamp(tile->y + y, 0, planes->height - 1);
        for (int c = 0; c < tile->channels; c++) {
            const void *line = padded_row(
                tile, buffer + uf_plane_start(planes[c], slot) + row * planes->stride * size,
                planes->width, tile->x - margin, tile->width * WIDE_LANES + 2 * margin, size);
            line_to_strips(at(grid, -margin, y) + c, grid.depth, line, tile->width,
                           tile->width + 2 * margin, size, true);
        }
    }
}

static void load_planes(Tile *tile, Grid grid, int buffer, int slot, int margin) {
    const UfPlane *planes = buffer == GUIDES ? tile->args->guides : tile->args->values;
    if (planes->sample_size == 1)
        load_sized(tile, grid, tile->buffers[buffer], planes, slot, margin, 1);
    else if (planes->sample_size == 2)
        load_sized(tile, grid, tile->buffers[buffer], planes, slot, margin, 2);
    else
        load_sized(tile, grid, tile->buffers[buffer], planes, slot, margin, 4);
}

// Fills `row` with a row of nodes and the ramps between them.
static void load_nodes(Tile *tile, f32xw *row, const float *nodes, int columns) {
    const f32x8 ramp = (f32x8){0, 1, 2, 3, 4, 5, 6, 7} / UF_MAP_STEP;
    const int skew = tile->x % UF_MAP_STEP;
    int node = tile->x / UF_MAP_STEP;
    for (int x = 0; x < skew + tile->width * WIDE_LANES; x += UF_MAP_STEP) {
        const float left = nodes[node];
        node = uf_min(node + 1, columns - 1);
        store_floats(tile->line + x, left + (nodes[node] - left) * ramp);
    }
    line_to_strips(row, 1, tile->line + skew, tile->width, tile->width, sizeof(float), false);
}

static void load_map(Tile *tile, Grid grid, int member, float scale) {
    const UfPlane plane = tile->args->values[0];
    const float *map = (const float *)tile->buffers[MAPS] + (ptrdiff_t)member * uf_map_size(plane);
    const int columns = uf_map_nodes(plane.width);
    f32xw ends[2][TILE_WIDTH / WIDE_LANES];
    for (int y = tile->y; y < tile->y + tile->height; y++) {
        const ptrdiff_t row = y / UF_MAP_STEP;
        f32xw *above = ends[row % 2], *below = ends[1 - row % 2],
              *target = at(grid, 0, y - tile->y);
        if (y == tile->y)
            load_nodes(tile, above, map + row * columns, columns);
        if (y == tile->y || y % UF_MAP_STEP == 0)
            load_nodes(tile, below, map + (row + 1) * columns, columns);
        const float share = scale * (float)(y % UF_MAP_STEP) / UF_MAP_STEP;
        for (int x = 0, width = tile->width; x < width; x++)
            target[x] = above[x] * (scale - share) + below[x] * share;
    }
}

static void store_row(Tile *tile, const f32xw *row, int channel, int y) {
    const UfOutput output = tile->args->outputs[channel];
    const ptrdiff_t size = output.plane.sample_size;
    if (size == 1)
        strips_to_line(tile->line, row, tile->width, output, 1);
    else if (size == 2)
        strips_to_line(tile->line, row, tile->width, output, 2);
    else
        strips_to_line(tile->line, row, tile->width, output, 4);
    memcpy(tile->buffers[OUTPUTS] + uf_plane_start(output.plane, tile->args->output_slot) +
               ((tile->y + y) * output.plane.stride + tile->x) * size,
           tile->line, uf_min(tile->width * WIDE_LANES, output.plane.width - tile->x) * size);
}

#endif
