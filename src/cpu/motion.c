#include "cpu/kernel.h"
#include "cpu/matching.h"

#include "math/block_search.h"

UF_CPU_KERNEL(brightness, UfMotionArgs) {
    (void)pool;
    const UfPlane level = args->level;
    const uint8_t *frame = buffers[0] + uf_plane_start(level, args->slot);
    const uint8_t *previous = buffers[0] + uf_plane_start(level, args->previous_slot);
    int sum = 0;
    for (int y = 0; y < level.height; y++)
        for (int x = 0; x < level.width; x++)
            sum += frame[y * level.stride + x] - previous[y * level.stride + x];
    uf_pair_summary(buffers[1], args->field, args->slot)->brightening =
        uf_brightening(sum, level.width * level.height);
}

static void search_row(const void *opaque, int job, void *scratch) {
    (void)scratch;
    const UfTask *task = opaque;
    const UfMotionArgs args = *(const UfMotionArgs *)task->args;
    const int size = args.field.block_size;
    for (int column = 0; column < args.field.columns; column++)
        UF_WITH_BLOCK_SIZE(size, uf_search_block, args, task->buffers[0], task->buffers[1], column,
                           job / 2, job % 2);
}

UF_CPU_KERNEL(search, UfMotionArgs) {
    uf_pool_run(pool, search_row, &(UfTask){args, buffers}, 2 * args->field.rows);
}

static void regularise_row(const void *opaque, int job, void *scratch) {
    (void)scratch;
    const UfTask *task = opaque;
    const UfMotionArgs args = *(const UfMotionArgs *)task->args;
    const int row = job / 2, direction = job % 2, size = args.field.block_size;
    UfSegment *segments = uf_segments(uf_pair_summary(task->buffers[1], args.field, args.slot)) +
                          (ptrdiff_t)row * uf_segments_per_row(args.field);
    for (int first = 0; first < args.field.columns; first += UF_MOTION_THREADS) {
        UfSegment sum = {0, 0};
        for (int column = first; column < uf_min(first + UF_MOTION_THREADS, args.field.columns);
             column++) {
            const UfSegment share =
                UF_WITH_BLOCK_SIZE(size, uf_regularise_block, args, task->buffers[0],
                                   task->buffers[1], column, row, direction);
            sum.matched += share.matched;
            sum.unmoved += share.unmoved;
        }
        if (direction == UF_BACKWARD)
            segments[first / UF_MOTION_THREADS] = sum;
    }
}

UF_CPU_KERNEL(regularise, UfMotionArgs) {
    uf_pool_run(pool, regularise_row, &(UfTask){args, buffers}, 2 * args->field.rows);
}
