#include "gpu/kernels/dialect.h"
#include "math/resolve.h"

UF_INLINE float blotch_at(GLOBAL const float *blotches, UfPlane coarse, int x, int y) {
    const int left = uf_max(uf_blotch_index(x), 0),
              right = uf_min(uf_blotch_index(x) + 1, coarse.width - 1);
    GLOBAL const float *upper = blotches + uf_max(uf_blotch_index(y), 0) * coarse.stride;
    GLOBAL const float *lower =
        blotches + uf_min(uf_blotch_index(y) + 1, coarse.height - 1) * coarse.stride;
    const float at_left = upper[left] + (lower[left] - upper[left]) * uf_blotch_fraction(y);
    const float at_right = upper[right] + (lower[right] - upper[right]) * uf_blotch_fraction(y);
    return at_left + (at_right - at_left) * uf_blotch_fraction(x);
}

// Spreads the corners' weights down this thread's column of the work-group's rows.
UF_INLINE void spread_weights_down(LOCAL float (*spread)[UF_RESOLVE_THREADS],
                                   GLOBAL const int32_t *column, UfResolvePlane plane,
                                   const float *window, int top) {
    float weights[UF_RESOLVE_ROWS + UF_PATCH - 1];
    UNROLL
    for (int j = 0; j < UF_RESOLVE_ROWS + UF_PATCH - 1; j++)
        weights[j] = (float)
            column[uf_min(top + j - (UF_PATCH - 1), plane.input.height - 1) * plane.sum_stride];
    UNROLL
    for (int row = 0; row < UF_RESOLVE_ROWS; row++) {
        float sum = 0;
        UNROLL
        for (int j = 0; j < UF_PATCH; j++)
            sum += weights[row + UF_PATCH - 1 - j] * window[j];
        spread[row][THREAD] = sum;
    }
}

// A thread is a column. The first UF_PATCH of a work-group only spread weights to the others.
KERNEL(UF_RESOLVE_THREADS)
resolve(UfResolveArgs args, GLOBAL const uint8_t *__restrict frames,
        GLOBAL const int32_t *__restrict sums, GLOBAL uint8_t *__restrict all_blotches,
        GLOBAL uint8_t *__restrict outputs) {
    SHARED float spread[UF_RESOLVE_ROWS][UF_RESOLVE_THREADS];
    const UfResolvePlane plane = PICK_OF_3(args.planes, GROUP_Z);
    const UfPlane input = plane.input;
    const int left = GROUP_X * UF_RESOLVE_COLUMNS, x = left + THREAD - UF_PATCH,
              top = GROUP_Y * UF_RESOLVE_ROWS;
    if (left < input.width && top < input.height)
        spread_weights_down(spread, sums + plane.weights + uf_min(x, input.width - 1), plane,
                            args.window, top);
    BARRIER();
    if (THREAD < UF_PATCH || x >= input.width)
        return;

    GLOBAL float *blotches = (GLOBAL float *)(all_blotches + plane.blotches.offset);
    GLOBAL const uint8_t *picture = frames + uf_plane_start(input, args.picture_slot);
    GLOBAL const uint8_t *frame = frames + uf_plane_start(input, args.frame_slot);
    GLOBAL uint8_t *result = outputs + uf_plane_start(plane.output.plane, args.output_slot);
    const float removal = args.removal / input.scale;
    for (int row = 0; row < uf_min(UF_RESOLVE_ROWS, input.height - top); row++) {
        const int y = top + row, index = y * input.stride + x;
        float weight = 0;
        UNROLL
        for (int i = 0; i < UF_PATCH; i++)
            weight += spread[row][THREAD - i] * args.window[i];
        float noise = UF_MEAN_NOISE((float)sums[plane.sums + (y * plane.sum_stride + x)], weight,
                                    args.sum_unit);
        if (args.coarse) {
            blotches[y * plane.blotches.stride + x] = noise;
            continue;
        }
        if (plane.blotches.width)
            noise += blotch_at(blotches, plane.blotches, x, y);
        if (x < plane.active.left || x >= plane.active.right || y < plane.active.top ||
            y >= plane.active.bottom)
            noise = 0;
        if (frame != picture) {
            const float change = (uf_finite_sample(frame, input.sample_size, index) -
                                  uf_finite_sample(picture, input.sample_size, index)) *
                                 input.scale;
            noise += UF_REPEAT_NOISE(change, plane.repeat_noise);
        }
        uf_store(result, plane.output, y * plane.output.plane.stride + x,
                 uf_sample(frame, input.sample_size, index) - noise * removal);
    }
}
