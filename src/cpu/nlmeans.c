// Each job takes one tile through every member and offset. Patch distances are running sums, first
// down the columns and then along the rows. Arrays hold the tile's strips, with the channels of a
// position side by side in consecutive rows.
#include "cpu/kernel.h"
#include "cpu/strips.h"

enum { TILE_WIDTH = 512, TILE_HEIGHT = 32 };
enum { MAX_SEARCH = 8, MAX_MARGIN = 16 + MAX_SEARCH, MAX_OFFSETS = 2 * MAX_SEARCH + 1 };
enum { RUN = 4 }; // Positions that a loop takes at a time.
enum { VALUES, GUIDES, MAPS, FRAMES, OUTPUTS };
enum { TOTAL, BEST, SUMS }; // The rows of a position's accumulators; a sum for each channel.

// The vectors that hold a row of strips with `margin` samples on each side, and a run's overshoot.
#define ROW_SIZE(strip_width, margin) (((strip_width) + 2 * (margin) + 3) / 4 * 4 + RUN - 1)

typedef struct Grid {
    f32xw *origin;
    ptrdiff_t channel, stride; // To the next channel, and to the next row.
} Grid;

typedef struct Tile {
    const UfNlmeansArgs *args;
    uint8_t *const *buffers;
    int x, y, strip_width, height;
    Grid centre, other; // Guides.
    Grid values;        // Of the member in hand; `other` itself where there is no separate guide.
    Grid accumulators, slopes, confidences;
    Grid columns, weights; // A row for each offset in hand.
    float line[TILE_WIDTH + 2 * MAX_MARGIN + 16];
} Tile;

// Offsets (dx, dy) to (dx + count - 1, dy). Mirrored ones stand for their opposites too.
typedef struct Offsets {
    int dx, dy, count;
    bool mirrored;
    UfExponent exponents[MAX_OFFSETS];
} Offsets;

#define GRID_SIZE(channels, rows, margin)                                                          \
    (sizeof(f32xw) * (channels) * (rows)*ROW_SIZE(TILE_WIDTH / WIDE_LANES, margin))
_Static_assert(GRID_SIZE(6, TILE_HEIGHT + 2 * MAX_MARGIN, MAX_MARGIN) +
                       GRID_SIZE(3, TILE_HEIGHT + 2 * MAX_SEARCH, MAX_SEARCH) +
                       GRID_SIZE(SUMS + 3 + 2, TILE_HEIGHT, 0) +
                       GRID_SIZE(2, MAX_OFFSETS, MAX_MARGIN) <=
                   UF_SCRATCH_SIZE,
               "the largest tile must fit a thread's scratch memory");

UF_INLINE f32xw *at(Grid grid, int x, int y) {
    return grid.origin + y * grid.stride + x;
}

// Every grid has one more row on top, where column sums start.
static Grid take_grid(f32xw **scratch, int strip_width, int channels, int rows, int margin_x,
                      int margin_y) {
    const ptrdiff_t row = ROW_SIZE(strip_width, margin_x), stride = row * channels;
    const Grid grid = {*scratch + (margin_y + 1) * stride + margin_x, row, stride};
    *scratch += stride * (rows + 2 * margin_y + 1);
    return grid;
}

static bool guided(const Tile *tile) {
    return tile->buffers[GUIDES] != tile->buffers[VALUES];
}

static void lay_out(Tile *tile, int channels, f32xw *scratch) {
    const int search = tile->args->search_radius, margin = tile->args->patch_radius + search;
    const int width = tile->strip_width, height = tile->height;
    tile->columns = take_grid(&scratch, width, 1, 2 * search + 1, margin, 0);
    tile->weights = take_grid(&scratch, width, 1, 2 * search + 1, search, 0);
    tile->accumulators = take_grid(&scratch, width, SUMS + channels, height, 0, 0);
    tile->centre = take_grid(&scratch, width, channels, height, margin, margin);
    tile->other = take_grid(&scratch, width, channels, height, margin, margin);
    tile->slopes = take_grid(&scratch, width, 1, height, 0, 0);
    tile->confidences = take_grid(&scratch, width, 1, height, 0, 0);
    tile->values = take_grid(&scratch, width, channels, height, search, search);
}

static void load_planes(Tile *tile, Grid grid, const uint8_t *buffer, const UfPlane *planes,
                        int channels, int slot, int margin) {
    const int width = tile->strip_width, count = width + 2 * margin;
    for (int y = -margin - 1; y < tile->height + margin; y++)
        for (int c = 0; c < channels; c++) {
            read_line(tile->line, buffer + uf_plane_start(planes[c], slot), &planes[c],
                      tile->x - margin, tile->y + y, width * WIDE_LANES + 2 * margin);
            line_to_strips(at(grid, -margin, y) + c * grid.channel, tile->line, width, count);
        }
}

static void load_map(Tile *tile, Grid grid, int member, float scale) {
    const UfPlane plane = tile->args->values[0];
    const float *map = (const float *)tile->buffers[MAPS] + (ptrdiff_t)member * uf_map_size(plane);
    const int columns = uf_map_nodes(plane.width);
    const f32x8 ramp = (f32x8){0, 1, 2, 3, 4, 5, 6, 7} / UF_MAP_STEP;
    for (int y = 0; y < tile->height; y++) {
        int node = tile->x / UF_MAP_STEP;
        float left = uf_map_at(map, columns, node, tile->y + y) * scale;
        for (int x = 0; x < tile->strip_width * WIDE_LANES; x += UF_MAP_STEP) {
            node = uf_min(node + 1, columns - 1);
            const float right = uf_map_at(map, columns, node, tile->y + y) * scale;
            store_floats(tile->line + x, left + (right - left) * ramp);
            left = right;
        }
        line_to_strips(at(grid, 0, y), tile->line, tile->strip_width, tile->strip_width);
    }
}

// Adds `sign` times the squared differences of one position's channels.
UF_INLINE f32xw add_squares(f32xw sum, float sign, const f32xw *a, const f32xw *b,
                            ptrdiff_t channel, int channels) {
    UNROLL
    for (int c = 0; c < channels; c++) {
        const f32xw difference = a[c * channel] - b[c * channel];
        sum += sign * difference * difference;
    }
    return sum;
}

// The positions that need an offset's weights.
typedef struct Span {
    int first, end;
} Span;

UF_INLINE Span weighed_span(const Tile *tile, const Offsets *offsets, int i) {
    const int reach = offsets->mirrored ? offsets->dx + i : 0;
    return (Span){uf_min(-reach, 0), tile->strip_width + uf_max(-reach, 0)};
}

// Sets an offset's column sums to those of the patches in row y.
UF_INLINE void start_columns(const Tile *tile, const Offsets *offsets, int i, int y, int channels) {
    const int patch = tile->args->patch_radius;
    const Span span = weighed_span(tile, offsets, i);
    const Grid centre = tile->centre;
    const f32xw *a = at(centre, 0, y), *b = at(tile->other, offsets->dx + i, y + offsets->dy);
    f32xw *columns = at(tile->columns, 0, i);
    for (int x = span.first - patch; x < span.end + patch; x += RUN) {
        f32xw sums[RUN] = {0};
        for (ptrdiff_t j = x - patch * centre.stride; j <= x + patch * centre.stride;
             j += centre.stride) {
            UNROLL
            for (int k = 0; k < RUN; k++)
                sums[k] = add_squares(sums[k], 1, a + j + k, b + j + k, centre.channel, channels);
        }
        UNROLL
        for (int k = 0; k < RUN; k++)
            columns[x + k] = sums[k];
    }
}

// The guides' rows that enter a row of column sums; those that leave lie `back` vectors before.
typedef struct Slide {
    f32xw *columns;
    const f32xw *a, *b;
    ptrdiff_t back, channel;
} Slide;

UF_INLINE f32xw slide_column(Slide slide, ptrdiff_t x, int channels) {
    const f32xw *a = slide.a + x, *b = slide.b + x;
    const f32xw rest =
        add_squares(slide.columns[x], -1, a - slide.back, b - slide.back, slide.channel, channels);
    return slide.columns[x] = add_squares(rest, 1, a, b, slide.channel, channels);
}

// Moves an offset's column sums down to row y, and leaves the exponents of that row's weights.
UF_INLINE void measure_row(const Tile *tile, const Offsets *offsets, int i, int y, int channels,
                           bool mapped) {
    const int patch = tile->args->patch_radius;
    const Span span = weighed_span(tile, offsets, i);
    const Slide slide = {
        at(tile->columns, patch, i),
        at(tile->centre, patch, y + patch),
        at(tile->other, patch + offsets->dx + i, y + patch + offsets->dy),
        (2 * patch + 1) * tile->centre.stride,
        tile->centre.channel,
    };
    const f32xw *oldest = at(tile->columns, -patch, i);
    const f32xw *slopes = at(tile->slopes, 0, mapped ? y : 0);
    const f32xw slope = splat_wide(tile->args->weights.slope);
    const f32xw start = splat_wide(offsets->exponents[i].start);
    const f32xw ceiling = splat_wide(offsets->exponents[i].ceiling);
    f32xw *exponents = at(tile->weights, 0, i);
    f32xw distance = {0}, leaving = {0};
    for (ptrdiff_t x = span.first - 2 * patch; x < span.first; x++)
        distance += slide_column(slide, x, channels);
    for (ptrdiff_t x = span.first; x < span.end; x++) {
        distance += slide_column(slide, x, channels) - leaving;
        leaving = oldest[x];
        exponents[x] = min_wide(start - distance * (mapped ? slopes[x] : slope), ceiling);
    }
}

// A loop of its own: in either neighbour, its long chain of operations would stall the rest.
UF_INLINE void raise_row(const Tile *tile, const Offsets *offsets, int i) {
    const Span span = weighed_span(tile, offsets, i);
    f32xw *weights = at(tile->weights, 0, i);
    for (ptrdiff_t x = span.first; x < span.end; x += RUN) {
        UNROLL
        for (int k = 0; k < RUN; k++)
            weights[x + k] = exp2_wide(weights[x + k]);
    }
}

// Adds the candidates at the offsets (`way` 1) or at their opposites (-1) to row y.
UF_INLINE void accumulate(const Tile *tile, const Offsets *offsets, int y, int way, int channels,
                          bool doubted) {
    const int run = channels == 1 || (channels == 2 && WIDE_LANES == 16)
                        ? RUN
                        : RUN / 2; // What the registers hold.
    const Grid into = tile->accumulators;
    const ptrdiff_t channel = tile->values.channel, step = tile->weights.stride + uf_min(way, 0);
    const f32xw *values = at(tile->values, way * offsets->dx, y + way * offsets->dy);
    const f32xw *weights = at(tile->weights, way < 0 ? -offsets->dx : 0, 0);
    const f32xw *confidences = at(tile->confidences, 0, y);
    const int count = offsets->count, width = tile->strip_width;
    f32xw *row = at(into, 0, y);
    for (ptrdiff_t x = 0; x < width; x += run) {
        f32xw held[RUN][SUMS + 3];
        UNROLL
        for (int k = 0; k < run * (SUMS + channels); k++)
            held[k % run][k / run] = row[x + k % run + k / run * into.channel];
        for (ptrdiff_t i = 0; i < count; i++) {
            UNROLL
            for (int k = 0; k < run; k++) {
                f32xw weight = weights[i * step + x + k];
                if (doubted)
                    weight *= confidences[x + k];
                held[k][TOTAL] += weight;
                held[k][BEST] = max_wide(held[k][BEST], weight);
                UNROLL
                for (int c = 0; c < channels; c++)
                    held[k][SUMS + c] += weight * values[c * channel + way * i + x + k];
            }
        }
        UNROLL
        for (int k = 0; k < run * (SUMS + channels); k++)
            row[x + k % run + k / run * into.channel] = held[k % run][k / run];
    }
}

UF_INLINE void sweep_channels(const Tile *tile, const Offsets *offsets, bool same_frame,
                              int channels) {
    const bool mapped = tile->args->mapped;
    const int top = offsets->mirrored ? -offsets->dy : 0;
    for (int i = 0; i < offsets->count; i++)
        start_columns(tile, offsets, i, top - 1, channels);
    for (int y = top; y < tile->height; y++) {
        for (int i = 0; i < offsets->count; i++) {
            if (mapped)
                measure_row(tile, offsets, i, y, channels, true);
            else
                measure_row(tile, offsets, i, y, channels, false);
            raise_row(tile, offsets, i);
        }
        if (mapped && !same_frame)
            accumulate(tile, offsets, y, 1, channels, true);
        else if (y >= 0)
            accumulate(tile, offsets, y, 1, channels, false);
        if (offsets->mirrored && y + offsets->dy < tile->height)
            accumulate(tile, offsets, y + offsets->dy, -1, channels, false);
    }
}

// Takes the offsets from (first_dx, dy) to (last_dx, dy) down the tile.
static void sweep(const Tile *tile, int channels, bool same_frame, int first_dx, int last_dx,
                  int dy) {
    Offsets offsets = {first_dx, dy, last_dx - first_dx + 1, same_frame && !tile->args->mapped};
    for (int i = 0; i < offsets.count; i++)
        offsets.exponents[i] =
            uf_nlmeans_exponent(tile->args->weights, same_frame, first_dx + i, dy);
    if (channels == 1)
        sweep_channels(tile, &offsets, same_frame, 1);
    else if (channels == 2)
        sweep_channels(tile, &offsets, same_frame, 2);
    else
        sweep_channels(tile, &offsets, same_frame, 3);
}

static void load_member(Tile *tile, int channels, int member) {
    const UfNlmeansArgs *args = tile->args;
    load_planes(tile, tile->other, tile->buffers[GUIDES], args->guides, channels,
                args->guide_members.slots[member], args->patch_radius + args->search_radius);
    if (guided(tile))
        load_planes(tile, tile->values, tile->buffers[VALUES], args->values, channels,
                    args->value_members.slots[member], args->search_radius);
    else
        tile->values = tile->other;
}

// Without maps, the weight between two samples of the centre serves both.
static void search_centre(const Tile *tile, int channels) {
    const int search = tile->args->search_radius;
    for (int way = tile->args->mapped ? -1 : 1; search && way <= 1; way += 2) {
        sweep(tile, channels, true, uf_min(way, way * search), uf_max(way, way * search), 0);
        for (int dy = 1; dy <= search; dy++)
            sweep(tile, channels, true, -search, search, way * dy);
    }
}

static void search_member(Tile *tile, int channels, int member) {
    const int search = tile->args->search_radius;
    load_member(tile, channels, member);
    if (tile->args->mapped)
        load_map(tile, tile->confidences, member, 1);
    for (int dy = -search; dy <= search; dy++)
        sweep(tile, channels, false, -search, search, dy);
}

static void keep_grain(Tile *tile, int channel, int y, int count) {
    const UfPlane *plane = &tile->args->values[channel];
    const uint8_t *input = tile->buffers[FRAMES] + uf_plane_start(*plane, tile->args->input_slot);
    const float share = tile->args->keep_grain;
    for (int x = 0; x < count; x += 8) {
        const f32x8 clean = load_floats(tile->line + x);
        const f32x8 noisy =
            load_finite_samples(input, plane->sample_size, y * plane->stride + tile->x + x);
        store_floats(tile->line + x, clean + share * (noisy - clean));
    }
}

// `own` holds the centre's values.
static void resolve_row(Tile *tile, Grid own, int channel, int y) {
    const UfNlmeansArgs *args = tile->args;
    const ptrdiff_t next = tile->accumulators.channel;
    const f32xw *samples = at(own, 0, y) + channel * own.channel;
    const f32xw least_best = splat_wide(args->weights.least_best * UF_NLMEANS_UNIT);
    const float self_weight = args->weights.self_weight;
    const f32xw *row = at(tile->accumulators, 0, y);
    f32xw *clean = at(tile->weights, 0, 0);
    for (ptrdiff_t x = 0, width = tile->strip_width; x < width; x++) {
        const f32xw self = max_wide(row[BEST * next + x], least_best) * self_weight;
        const f32xw total = row[TOTAL * next + x] + self;
        const f32xw sum = row[(SUMS + channel) * next + x] + self * samples[x];
        clean[x] = select_wide(total > UF_NLMEANS_LEAST_TOTAL, sum / total, samples[x]);
    }
    strips_to_line(tile->line, clean, tile->strip_width);

    const UfOutput output = args->outputs[channel];
    const int count = uf_min(tile->strip_width * WIDE_LANES, args->values[0].width - tile->x);
    if (args->keep_grain > 0)
        keep_grain(tile, channel, tile->y + y, count);
    write_line(tile->buffers[OUTPUTS] + uf_plane_start(output.plane, args->output_slot), output,
               tile->x, tile->y + y, tile->line, count);
}

typedef struct Tiling {
    UfTask task;
    int channels, columns, strip_width, tile_height;
} Tiling;

static void filter_tile(const void *opaque, int index, void *scratch) {
    const Tiling *tiling = opaque;
    const UfNlmeansArgs *args = tiling->task.args;
    const int channels = tiling->channels, centre = args->value_members.centre;
    Tile tile = {args, tiling->task.buffers, .strip_width = tiling->strip_width};
    tile.x = index % tiling->columns * tiling->strip_width * WIDE_LANES;
    tile.y = index / tiling->columns * tiling->tile_height;
    tile.height = uf_min(tiling->tile_height, args->values[0].height - tile.y);
    lay_out(&tile, channels, scratch);
    memset(tile.accumulators.origin, 0, sizeof(f32xw) * tile.accumulators.stride * tile.height);
    if (args->mapped)
        load_map(&tile, tile.slopes, centre, args->weights.slope);

    const Grid spare = tile.other;
    tile.other = tile.centre;
    load_member(&tile, channels, centre);
    search_centre(&tile, channels);
    tile.other = spare;
    for (int member = 0; member < args->value_members.count; member++)
        if (member != centre)
            search_member(&tile, channels, member);

    if (guided(&tile) && args->value_members.count > 1)
        load_planes(&tile, tile.values, tile.buffers[VALUES], args->values, channels,
                    args->value_members.slots[centre], 0);
    for (int y = 0; y < tile.height; y++)
        for (int c = 0; c < channels; c++)
            resolve_row(&tile, guided(&tile) ? tile.values : tile.centre, c, y);
}

// Tiles depend on the plane alone, because their bounds decide how sums round.
static void filter_planes(UfPool *pool, const UfNlmeansArgs *args, uint8_t *const *buffers,
                          int channels) {
    const int width = args->values[0].width, height = args->values[0].height;
    const int rows = uf_div_up(height, TILE_HEIGHT);
    const int strip_width = uf_div_up(width, uf_div_up(width, TILE_WIDTH) * WIDE_LANES * 4) * 4;
    const Tiling tiling = {{args, buffers},
                           channels,
                           uf_div_up(width, strip_width * WIDE_LANES),
                           strip_width,
                           uf_div_up(height, rows)};
    uf_pool_run(pool, filter_tile, &tiling, tiling.columns * rows);
}

UF_CPU_KERNEL(nlmeans1, UfNlmeansArgs) {
    filter_planes(pool, args, buffers, 1);
}

UF_CPU_KERNEL(nlmeans2, UfNlmeansArgs) {
    filter_planes(pool, args, buffers, 2);
}

UF_CPU_KERNEL(nlmeans3, UfNlmeansArgs) {
    filter_planes(pool, args, buffers, 3);
}
