#include "gpu/kernels/dialect.h"
#include "math/warp.h"

KERNEL(UF_CHAIN_THREADS)
chain(UfChainArgs args, GLOBAL uint8_t *fields, GLOBAL UfPath *paths) {
    const int column = GROUP_X * UF_CHAIN_THREADS + THREAD;
    if (column < args.field.columns)
        uf_chain_block(&args, fields, paths, column, GROUP_Y);
}

UF_INLINE float fetch(const UfWarpArgs *args, GLOBAL const uint8_t *samples, int x, int y,
                      UfPath path) {
    const UfPlane plane = args->plane;
    x = uf_clamp(x + uf_subsampled_distance(path.x, args->shift_x), 0, plane.width - 1);
    y = uf_clamp(y + uf_subsampled_distance(path.y, args->shift_y), 0, plane.height - 1);
    return uf_finite_sample(samples, plane.sample_size, y * plane.stride + x);
}

UF_INLINE float blend_row(const UfWarpArgs *args, GLOBAL const uint8_t *samples, int x, int y,
                          GLOBAL const UfPath *paths, UfBlend columns) {
    const float left = fetch(args, samples, x, y, paths[columns.first]);
    return left + (fetch(args, samples, x, y, paths[columns.second]) - left) * columns.share;
}

KERNEL(UF_WARP_THREADS)
warp(UfWarpArgs args, GLOBAL const uint8_t *source, GLOBAL const UfPath *paths,
     GLOBAL uint8_t *warped) {
    const UfPlane plane = args.plane;
    const UfField field = args.field;
    const int x = GROUP_X * UF_WARP_THREADS + THREAD, top = GROUP_Y * UF_WARP_ROWS;
    if (x >= plane.width)
        return;
    source += uf_plane_start(plane, uf_member_slot(&args.members, GROUP_Z));
    paths += GROUP_Z * field.columns * field.rows;
    const UfBlend columns = uf_blend(field, field.columns, x, args.shift_x);
    for (int y = top; y < uf_min(top + UF_WARP_ROWS, plane.height); y++) {
        const UfBlend rows = uf_blend(field, field.rows, y, args.shift_y);
        const float upper =
            blend_row(&args, source, x, y, paths + rows.first * field.columns, columns);
        const float lower =
            blend_row(&args, source, x, y, paths + rows.second * field.columns, columns);
        uf_store(warped + uf_plane_start(plane, GROUP_Z), uf_unscaled_output(plane),
                 y * plane.stride + x, upper + (lower - upper) * rows.share);
    }
}
