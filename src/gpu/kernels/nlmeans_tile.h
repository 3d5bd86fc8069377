// The first step of nlmeans.cl: a tile's column sums and candidates, put in shared memory.
#ifndef UF_GPU_NLMEANS_TILE_H
#define UF_GPU_NLMEANS_TILE_H

#include "gpu/kernels/column.h"
#include "math/nlmeans_survey.h"

#define BATCH 5
#define RUN UF_MAP_STEP
#define ROWS UF_NLMEANS_ROWS
#define VALUE_ROWS (ROWS + BATCH - 1)
// These strides put the rows of a run in different banks. Sums are read four at a time.
#define SUM_STRIDE(channels) (UF_NLMEANS_THREADS(channels) + 4)
#define VALUE_STRIDE(channels) (UF_NLMEANS_THREADS(channels) - 8 + BATCH)
#define USUAL_PATCH 4 // Gets its own unrolled code, which loads no sample twice.
#define USUAL_ROWS (ROWS + 2 * USUAL_PATCH)

typedef struct Tile {
    GLOBAL const uint8_t *values, *guides;
    LOCAL float *shared_sums, *shared_values;
    LOCAL float *shared_own; // The centre's values, with maps and one channel.
    // Each member's planes. From the arguments, compilers would work out the address of every row
    // ahead of the loops, and run out of registers.
    LOCAL Source (*value_sources)[UF_MAX_WINDOW], (*guide_sources)[UF_MAX_WINDOW];
    int x, y;
} Tile;

UF_INLINE void find_sources(const Tile *tile, const UfNlmeansArgs *args, int member, int channels) {
    const int value_slot = uf_member_slot(&args->value_members, member);
    const int guide_slot = uf_member_slot(&args->guide_members, member);
    UNROLL
    for (int c = 0; c < channels; c++) {
        tile->value_sources[c][member] = find_source(args->values[c], value_slot);
        tile->guide_sources[c][member] = find_source(args->guides[c], guide_slot);
    }
}

// The thread's column of the tile, moved by (dx, dy).
UF_INLINE Column guide_column(const Tile *tile, int member, int channel, int dx, int dy) {
    return find_column(tile->guides, tile->guide_sources[channel][member], tile->x + THREAD + dx,
                       tile->y + dy);
}

// Two columns to compare. With one channel and the usual patch, `kept` holds the centre's samples.
typedef struct Pair {
    Column centre, other;
    const float *kept;
} Pair;

// The rows of the other column that the batch's offsets pair with one row of the centre.
typedef struct Window {
    float rows[BATCH];
} Window;

// Slides the window to `row`, and adds `sign` times the squared differences there.
UF_INLINE void add_row(float *sums, float sign, Window *window, const Pair *pair, int row,
                       bool keeps, bool plain) {
    const float own = keeps ? pair->kept[row] : read_column(&pair->centre, row, plain);
    const float next = read_column(&pair->other, row + BATCH - 1, plain);
    UNROLL
    for (int i = 0; i < BATCH; i++) {
        window->rows[i] = i + 1 < BATCH ? window->rows[i + 1] : next;
        const float difference = own - window->rows[i];
        sums[i] += sign * difference * difference;
    }
}

UF_INLINE void sum_column(float results[BATCH][ROWS], const Pair *pair, int patch, int channels,
                          bool usual, bool plain) {
    const bool keeps = usual && channels == 1;
    float sums[BATCH] = {0};
    Window entering = {{0}};
    UNROLL
    for (int row = 0; row < BATCH - 1; row++)
        entering.rows[row + 1] = read_column(&pair->other, row, plain);
    Window leaving = entering;
    if (usual) {
        UNROLL
        for (int row = 0; row < 2 * USUAL_PATCH; row++)
            add_row(sums, 1, &entering, pair, row, keeps, plain);
    } else {
        for (int row = 0; row < 2 * patch; row += 2) {
            add_row(sums, 1, &entering, pair, row, keeps, plain);
            add_row(sums, 1, &entering, pair, row + 1, keeps, plain);
        }
    }
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        if (row)
            add_row(sums, -1, &leaving, pair, row - 1, keeps, plain);
        add_row(sums, 1, &entering, pair, row + 2 * patch, keeps, plain);
        UNROLL
        for (int i = 0; i < BATCH; i++)
            results[i][row] = channels == 1 ? sums[i] : results[i][row] + sums[i];
    }
}

UF_INLINE void sum_batch(const Tile *tile, const UfNlmeansArgs *args, const float *kept, int member,
                         int dx, int dy, int patch, int channels, bool usual) {
    float results[BATCH][ROWS] = {{0}};
    ROLLED
    for (int c = 0; c < channels; c++) {
        const Pair pair = {guide_column(tile, args->guide_members.centre, c, -patch, -patch),
                           guide_column(tile, member, c, dx - patch, dy - patch), kept};
        if (is_plain(&pair.centre, ROWS + 2 * patch) &&
            is_plain(&pair.other, VALUE_ROWS + 2 * patch))
            sum_column(results, &pair, patch, channels, usual, true);
        else
            sum_column(results, &pair, patch, channels, usual, false);
    }
    UNROLL
    for (int k = 0; k < BATCH * ROWS; k++)
        tile->shared_sums[k * SUM_STRIDE(channels) + THREAD] = results[k / ROWS][k % ROWS];
}

UF_INLINE void copy_column(LOCAL float *target, const Column *column, int rows, int channels,
                           bool plain) {
    float samples[VALUE_ROWS]; // A compiler moves no load across a store.
    UNROLL
    for (int row = 0; row < rows; row++)
        samples[row] = read_column(column, row, plain) - BITS_AS_FLOAT(column->excess);
    UNROLL
    for (int row = 0; row < rows; row++)
        target[row * VALUE_STRIDE(channels)] = samples[row];
}

// Loads the candidates of BATCH batches, from offset (dx, dy) on.
UF_INLINE void load_values(const Tile *tile, int member, int dx, int dy, int channels) {
    ROLLED
    for (int c = 0; c < channels && THREAD < VALUE_STRIDE(channels); c++) {
        const Column column = find_column(tile->values, tile->value_sources[c][member],
                                          tile->x + THREAD + dx, tile->y + dy);
        LOCAL float *target =
            tile->shared_values + c * VALUE_ROWS * VALUE_STRIDE(channels) + THREAD;
        if (is_plain(&column, VALUE_ROWS))
            copy_column(target, &column, VALUE_ROWS, channels, true);
        else
            copy_column(target, &column, VALUE_ROWS, channels, false);
    }
}

#endif
