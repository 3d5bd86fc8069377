// A thread is a column of UF_RESOLVE_ROWS pixels. It reads all that it can at once, since memory's
// latency sets the pace.
#include "gpu/kernels/dialect.h"
#include "math/resolve.h"

typedef struct Column {
    int x, top; // x lies in the plane.
    float noise[UF_RESOLVE_ROWS];
} Column;

UF_INLINE int row_in(UfPlane plane, const Column *column, int row) {
    return uf_min(column->top + row, plane.height - 1);
}

UF_INLINE void spread_weights_down(LOCAL float (*spread)[UF_RESOLVE_THREADS],
                                   GLOBAL const int32_t *weights, const UfResolvePlane *plane,
                                   UfResolveArgs args, const Column *column) {
    float corners[UF_RESOLVE_ROWS + UF_PATCH - 1];
    UNROLL
    for (int j = 0; j < UF_RESOLVE_ROWS + UF_PATCH - 1; j++)
        corners[j] =
            (float)weights[row_in(plane->input, column, j - (UF_PATCH - 1)) * plane->sum_stride +
                           column->x];
    UNROLL
    for (int row = 0; row < UF_RESOLVE_ROWS; row++) {
        float sum = 0;
        UNROLL
        for (int j = 0; j < UF_PATCH; j++)
            sum += corners[row + UF_PATCH - 1 - j] * args.window[j];
        spread[row][THREAD] = sum;
    }
}

UF_INLINE void add_blotches(Column *column, GLOBAL const float *blotches, UfPlane coarse) {
    const int left = uf_max(uf_blotch_index(column->x), 0),
              right = uf_min(uf_blotch_index(column->x) + 1, coarse.width - 1);
    float across[UF_RESOLVE_ROWS / 4 + 2];
    UNROLL
    for (int j = 0; j < UF_RESOLVE_ROWS / 4 + 2; j++) {
        GLOBAL const float *line =
            blotches + uf_clamp(column->top / 4 + j - 1, 0, coarse.height - 1) * coarse.stride;
        across[j] = line[left] + (line[right] - line[left]) * uf_blotch_fraction(column->x);
    }
    UNROLL
    for (int row = 0; row < UF_RESOLVE_ROWS; row++) {
        const float upper = across[uf_blotch_index(row) + 1],
                    lower = across[uf_blotch_index(row) + 2];
        column->noise[row] += upper + (lower - upper) * uf_blotch_fraction(row);
    }
}

UF_INLINE void spare_bars(Column *column, UfArea active) {
    const bool beside = column->x < active.left || column->x >= active.right;
    UNROLL
    for (int row = 0; row < UF_RESOLVE_ROWS; row++)
        if (beside || column->top + row < active.top || column->top + row >= active.bottom)
            column->noise[row] = 0;
}

UF_INLINE void add_repeat_noise(Column *column, GLOBAL const uint8_t *frame,
                                GLOBAL const uint8_t *picture, const UfResolvePlane *plane) {
    const UfPlane input = plane->input;
    UNROLL
    for (int row = 0; row < UF_RESOLVE_ROWS; row++) {
        const int index = row_in(input, column, row) * input.stride + column->x;
        const float change = (uf_finite_sample(frame, input.sample_size, index) -
                              uf_finite_sample(picture, input.sample_size, index)) *
                             input.scale;
        column->noise[row] += UF_REPEAT_NOISE(change, plane->repeat_noise);
    }
}

UF_INLINE void subtract_noise(GLOBAL uint8_t *result, GLOBAL const uint8_t *frame,
                              const Column *column, const UfResolvePlane *plane, float removal,
                              int input_size, int output_size) {
    float samples[UF_RESOLVE_ROWS];
    UNROLL
    for (int row = 0; row < UF_RESOLVE_ROWS; row++)
        samples[row] = uf_sample(
            frame, input_size, row_in(plane->input, column, row) * plane->input.stride + column->x);
    UfOutput output = plane->output;
    output.plane.sample_size = output_size;
    UNROLL
    for (int row = 0; row < UF_RESOLVE_ROWS; row++)
        if (column->top + row < plane->input.height)
            uf_store(result, output, (column->top + row) * plane->output.plane.stride + column->x,
                     samples[row] - column->noise[row] * removal);
}

// The first UF_PATCH threads of a work-group only spread weights to the others.
KERNEL(UF_RESOLVE_THREADS)
resolve(UfResolveArgs args, GLOBAL const uint8_t *__restrict frames,
        GLOBAL const int32_t *__restrict sums, GLOBAL uint8_t *__restrict all_blotches,
        GLOBAL uint8_t *__restrict outputs) {
    SHARED float spread[UF_RESOLVE_ROWS][UF_RESOLVE_THREADS];
    // Member by member: NVIDIA's OpenCL would keep a copy of the whole in slow memory.
#define PICK(member)                                                                               \
    (GROUP_Z == 0   ? args.planes[0].member                                                        \
     : GROUP_Z == 1 ? args.planes[1].member                                                        \
                    : args.planes[2].member)
    const UfResolvePlane plane = {PICK(input), PICK(output),  PICK(blotches),   PICK(active),
                                  PICK(sums),  PICK(weights), PICK(sum_stride), PICK(repeat_noise)};
    const UfPlane input = plane.input;
    const int left = GROUP_X * UF_RESOLVE_COLUMNS, x = left + THREAD - UF_PATCH;
    Column column = {uf_min(x, input.width - 1), GROUP_Y * UF_RESOLVE_ROWS, {0}};
    const bool inside = left < input.width && column.top < input.height;
    if (inside) {
        UNROLL
        for (int row = 0; row < UF_RESOLVE_ROWS; row++)
            column.noise[row] =
                (float)(sums + plane.sums)[row_in(input, &column, row) * plane.sum_stride +
                                           uf_max(column.x, 0)];
        spread_weights_down(spread, sums + plane.weights, &plane, args, &column);
    }
    BARRIER();
    if (!inside || THREAD < UF_PATCH || x >= input.width)
        return;
    UNROLL
    for (int row = 0; row < UF_RESOLVE_ROWS; row++) {
        float weight = 0;
        UNROLL
        for (int i = 0; i < UF_PATCH; i++)
            weight += spread[row][THREAD - i] * args.window[i];
        column.noise[row] = UF_MEAN_NOISE(column.noise[row], weight, args.sum_unit);
    }

    GLOBAL float *blotches = (GLOBAL float *)(all_blotches + plane.blotches.offset);
    if (args.coarse) {
        UNROLL
        for (int row = 0; row < UF_RESOLVE_ROWS; row++)
            if (column.top + row < input.height)
                blotches[(column.top + row) * plane.blotches.stride + x] = column.noise[row];
        return;
    }
    if (plane.blotches.width)
        add_blotches(&column, blotches, plane.blotches);
    spare_bars(&column, plane.active);
    GLOBAL const uint8_t *frame = frames + uf_plane_start(input, args.frame_slot);
    if (args.frame_slot != args.picture_slot)
        add_repeat_noise(&column, frame, frames + uf_plane_start(input, args.picture_slot), &plane);
    GLOBAL uint8_t *result = outputs + uf_plane_start(plane.output.plane, args.output_slot);
    const int output_size = plane.output.plane.sample_size;
    const float removal = args.removal / input.scale;
    if (input.sample_size == 1 && output_size == 1)
        subtract_noise(result, frame, &column, &plane, removal, 1, 1);
    else if (input.sample_size == 2 && output_size == 2)
        subtract_noise(result, frame, &column, &plane, removal, 2, 2);
    else
        subtract_noise(result, frame, &column, &plane, removal, input.sample_size, output_size);
}
