#include "gpu/kernels/matching.h"

#include "math/block_search.h"

// Finds the four pixels of a level, border included, that this thread writes. False if none.
UF_INLINE bool place_in_level(UfPlane level, int *x, int *y) {
    const int index = GROUP_X * UF_PYRAMID_THREADS + THREAD;
    *x = index % (level.stride / 4) * 4 - UF_BORDER;
    *y = index / (level.stride / 4) - UF_BORDER;
    return *y < level.height + UF_BORDER;
}

UF_INLINE void store_in_level(GLOBAL uint8_t *pyramids, UfLevelArgs args, int x, int y,
                              uint32_t pixels) {
    *(GLOBAL uint32_t *)(pyramids + uf_plane_start(args.level, args.slot) +
                         (y * args.level.stride + x)) = pixels;
}

KERNEL(UF_PYRAMID_THREADS)
luma(UfLevelArgs args, GLOBAL const uint8_t *frames, GLOBAL uint8_t *pyramids) {
    int x, y;
    if (!place_in_level(args.level, &x, &y))
        return;
    GLOBAL const uint8_t *samples = frames + uf_plane_start(args.source, args.slot);
    const int row = uf_clamp(y, 0, args.level.height - 1) * args.source.stride;
    uint32_t pixels = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const float sample = uf_sample(samples, args.source.sample_size,
                                       row + uf_clamp(x + i, 0, args.level.width - 1));
        pixels |= (uint32_t)uf_luma_code(args.source, sample) << 8 * i;
    }
    store_in_level(pyramids, args, x, y, pixels);
}

KERNEL(UF_PYRAMID_THREADS)
halve(UfLevelArgs args, GLOBAL uint8_t *pyramids) {
    int x, y;
    if (!place_in_level(args.level, &x, &y))
        return;
    const int pairs_per_row = args.source.stride / 2;
    GLOBAL const uint16_t *pairs =
        (GLOBAL const uint16_t *)(pyramids + uf_plane_start(args.source, args.slot)) +
        2 * uf_clamp(y, 0, args.level.height - 1) * pairs_per_row;
    uint32_t pixels = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const int column = uf_clamp(x + i, 0, args.level.width - 1);
        pixels |= bytes_sad((uint32_t)pairs[column] << 16 | pairs[column + pairs_per_row], 0, 2) >>
                  2 << 8 * i;
    }
    store_in_level(pyramids, args, x, y, pixels);
}

KERNEL(UF_PYRAMID_THREADS)
quarter(UfQuarterArgs args, GLOBAL uint8_t *frames) {
    const UfPlane source = PICK_OF_3(args.source, GROUP_Y),
                  coarse = PICK_OF_3(args.coarse, GROUP_Y);
    const int index = GROUP_X * UF_PYRAMID_THREADS + THREAD;
    const int x = index % coarse.width, y = index / coarse.width;
    if (y < coarse.height)
        ((GLOBAL float *)(frames + uf_plane_start(coarse, args.slot)))[y * coarse.stride + x] =
            uf_quarter_mean(frames + uf_plane_start(source, args.slot), source, x, y);
}

// The sum of every thread's `value`, in thread 0.
UF_INLINE uint32_t group_sum(LOCAL uint32_t *values, uint32_t value) {
    values[THREAD] = value;
    BARRIER();
    for (int i = 1; i < UF_MOTION_THREADS && THREAD == 0; i++)
        value += values[i];
    return value;
}

KERNEL(UF_MOTION_THREADS)
brightness(UfMotionArgs args, GLOBAL const uint8_t *pyramids, GLOBAL uint8_t *fields) {
    SHARED uint32_t values[UF_MOTION_THREADS];
    GLOBAL const uint8_t *frame = pyramids + uf_plane_start(args.level, args.slot);
    GLOBAL const uint8_t *previous = pyramids + uf_plane_start(args.level, args.previous_slot);
    int sum = 0;
    for (int x = THREAD; x < args.level.width; x += UF_MOTION_THREADS)
        for (int y = 0; y < args.level.height; y++)
            sum += frame[y * args.level.stride + x] - previous[y * args.level.stride + x];
    sum = (int)group_sum(values, (uint32_t)sum);
    if (THREAD == 0)
        uf_pair_summary(fields, args.field, args.slot)->brightening =
            uf_brightening(sum, args.level.width * args.level.height);
}

KERNEL(UF_MOTION_THREADS)
search(UfMotionArgs args, GLOBAL const uint8_t *pyramids, GLOBAL uint8_t *fields) {
    const int column = GROUP_X * UF_MOTION_THREADS + THREAD;
    if (column < args.field.columns)
        UF_WITH_BLOCK_SIZE(args.field.block_size, uf_search_block, args, pyramids, fields, column,
                           GROUP_Y, GROUP_Z);
}

KERNEL(UF_MOTION_THREADS)
regularise(UfMotionArgs args, GLOBAL const uint8_t *pyramids, GLOBAL uint8_t *fields) {
    SHARED uint32_t matched[UF_MOTION_THREADS], unmoved[UF_MOTION_THREADS];
    const int column = GROUP_X * UF_MOTION_THREADS + THREAD;
    UfSegment sum = {0, 0};
    if (column < args.field.columns)
        sum = UF_WITH_BLOCK_SIZE(args.field.block_size, uf_regularise_block, args, pyramids, fields,
                                 column, GROUP_Y, GROUP_Z);
    sum.matched = group_sum(matched, sum.matched);
    sum.unmoved = group_sum(unmoved, sum.unmoved);
    if (THREAD == 0 && GROUP_Z == UF_BACKWARD)
        uf_segments(uf_pair_summary(
            fields, args.field, args.slot))[GROUP_Y * uf_segments_per_row(args.field) + GROUP_X] =
            sum;
}
