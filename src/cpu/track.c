#include "cpu/kernel.h"
#include "cpu/matching.h"

#include "math/tracking.h"

static void track_row(const void *opaque, int row, void *scratch) {
    (void)scratch;
    uint8_t *const *buffers = opaque;
    const UfPass *pass = (const UfPass *)buffers[0];
    for (int column = 0; column < pass->lattice.x.count; column++)
        uf_track_volume(pass, buffers[1], buffers[2], buffers[3], column, row);
}

UF_CPU_KERNEL(track, UfPassArgs) {
    (void)args;
    uf_pool_run(pool, track_row, buffers, ((const UfPass *)buffers[0])->lattice.y.count);
}
