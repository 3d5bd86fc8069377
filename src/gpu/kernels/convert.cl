#include "gpu/kernels/dialect.h"
#include "math/convert.h"

KERNEL(UF_CONVERT_THREADS)
convert(UfConvertArgs args, GLOBAL const uint8_t *frames, GLOBAL uint8_t *outputs) {
    const int x = GROUP_X * UF_CONVERT_THREADS + THREAD;
    if (x >= args.input.width)
        return;
    const float sample = uf_sample(frames + uf_plane_start(args.input, args.input_slot),
                                   args.input.sample_size, GROUP_Y * args.input.stride + x);
    uf_store(outputs + uf_plane_start(args.output.plane, args.output_slot), args.output,
             GROUP_Y * args.output.plane.stride + x, sample);
}
