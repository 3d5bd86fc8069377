#include "gpu/kernels/dialect.h"
#include "math/bilateral.h"

// Channels that are not in use read as 0.
UF_INLINE void read_channels(float *target, const UfBilateralArgs *args,
                             GLOBAL const uint8_t *frames, int x, int y) {
    const UfPlane plane = args->inputs[0];
    const int index =
        uf_clamp(y, 0, plane.height - 1) * plane.stride + uf_clamp(x, 0, plane.width - 1);
    UNROLL
    for (int c = 0; c < 3; c++) {
        GLOBAL const uint8_t *samples = frames + uf_plane_start(args->inputs[c], args->input_slot);
        target[c] = c < args->channels ? uf_finite_sample(samples, plane.sample_size, index) : 0;
    }
}

KERNEL(UF_BILATERAL_THREADS)
bilateral(UfBilateralArgs args, GLOBAL const uint8_t *frames, GLOBAL uint8_t *outputs) {
    const int x = GROUP_X * UF_BILATERAL_THREADS + THREAD, y = GROUP_Y;
    if (x >= args.inputs[0].width)
        return;
    float own[3], other[3], sums[3] = {0}, total = 0;
    read_channels(own, &args, frames, x, y);
    for (int dy = -args.radius; dy <= args.radius; dy++)
        for (int dx = -args.radius; dx <= args.radius; dx++) {
            read_channels(other, &args, frames, x + dx, y + dy);
            float exponent = -args.spatial_slope * (float)(dx * dx + dy * dy);
            UNROLL
            for (int c = 0; c < 3; c++)
                exponent -= args.range_slope * (other[c] - own[c]) * (other[c] - own[c]);
            const float weight = FAST_EXP2(exponent);
            total += weight;
            UNROLL
            for (int c = 0; c < 3; c++)
                sums[c] += weight * (other[c] - own[c]);
        }
    UNROLL
    for (int c = 0; c < 3; c++)
        if (c < args.channels)
            uf_store(outputs + uf_plane_start(args.outputs[c].plane, args.output_slot),
                     args.outputs[c], y * args.outputs[c].plane.stride + x,
                     own[c] + sums[c] / total);
}
