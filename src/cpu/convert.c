#include "cpu/kernel.h"
#include "cpu/vector.h"

static void convert_row(const void *opaque, int y, void *scratch) {
    (void)scratch;
    const UfTask *task = opaque;
    const UfConvertArgs args = *(const UfConvertArgs *)task->args;
    const uint8_t *input = task->buffers[0] + uf_plane_start(args.input, args.input_slot);
    uint8_t *output = task->buffers[1] + uf_plane_start(args.output.plane, args.output_slot);
    for (int x = 0; x < args.input.width; x += 8)
        store_samples(output, &args.output, y * args.output.plane.stride + x,
                      load_samples(input, args.input.sample_size, y * args.input.stride + x));
}

UF_CPU_KERNEL(convert, UfConvertArgs) {
    uf_pool_run(pool, convert_row, &(UfTask){args, buffers}, args->input.height);
}
