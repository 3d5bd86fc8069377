// The 3D transform of a volume, with a patch's rows as vectors.
#ifndef UF_CPU_TRANSFORM_H
#define UF_CPU_TRANSFORM_H

#include "cpu/vector.h"
#include "math/volume.h"

typedef struct Block {
    f32x8 rows[8];
} Block;

// Broadcasting from memory is nearly free, but compilers prefer shuffles when they can see a store.
#define THROUGH_MEMORY(block) __asm__("" : "+m"(block))

// product = left * right, as 8x8 matrices.
UF_INLINE void multiply(Block *restrict product, const float *left, const float *right) {
    f32x8 sums[8];
    UNROLL
    for (int k = 0; k < 8; k++) {
        const f32x8 row = load_floats(right + (ptrdiff_t)8 * k);
        UNROLL
        for (int i = 0; i < 8; i++)
            sums[i] = k ? sums[i] + left[8 * i + k] * row : left[(ptrdiff_t)8 * i] * row;
    }
    UNROLL
    for (int i = 0; i < 8; i++)
        product->rows[i] = sums[i];
}

// result = left * block * right.
UF_INLINE void sandwich(Block *restrict result, const float *left, const Block *block,
                        const float *right) {
    Block half;
    multiply(&half, left, (const float *)block);
    THROUGH_MEMORY(half);
    multiply(result, (const float *)&half, right);
}

// result = the sum of blocks[i] * weights[i * stride].
UF_INLINE void combine(Block *restrict result, const Block *blocks, int count, const float *weights,
                       ptrdiff_t stride) {
    f32x8 sums[8];
    UNROLL
    for (int row = 0; row < 8; row++)
        sums[row] = blocks[0].rows[row] * weights[0];
    for (int i = 1; i < count; i++) {
        UNROLL
        for (int row = 0; row < 8; row++)
            sums[row] += blocks[i].rows[row] * weights[i * stride];
    }
    UNROLL
    for (int row = 0; row < 8; row++)
        result->rows[row] = sums[row];
}

// What `measure` and `shrink` read.
typedef struct Volumes {
    const UfPass *pass;
    uint8_t *tracks;
    const UfTables *tables;
    const uint8_t *frames;
} Volumes;

UF_INLINE Volumes volumes_in(uint8_t *const *buffers) {
    return (Volumes){(const UfPass *)buffers[0], buffers[1], (const UfTables *)buffers[2],
                     buffers[3]};
}

// Jobs are rows of volumes, plane after plane.
UF_INLINE int volume_rows(const UfPass *pass) {
    int rows = 0;
    for (int p = 0; p < pass->plane_count; p++)
        rows += pass->planes[p].lattice.y.count;
    return rows;
}

// Makes `row` count from the start of its plane.
UF_INLINE const UfPassPlane *plane_of_row(const UfPass *pass, int *row) {
    const UfPassPlane *plane = pass->planes;
    for (; *row >= plane->lattice.y.count; plane++)
        *row -= plane->lattice.y.count;
    return plane;
}

UF_INLINE void load_patch(Block *block, const uint8_t *samples, int sample_size, ptrdiff_t stride) {
    UNROLL
    for (int row = 0; row < 8; row++)
        block->rows[row] = load_finite_samples(samples, sample_size, row * stride);
}

// Fills `patches`, and `bands` with the volume's coefficients. `spatial` is working space.
UF_INLINE void transform_volume(const Volumes *volumes, const UfPassPlane *plane, UfVolume volume,
                                UfPatch *patches, Block *spatial, Block *bands) {
    const UfTables *tables = volumes->tables;
    const UfPlane samples = plane->samples;
    for (int i = 0; i < volume.count; i++) {
        const UfPatch patch = patches[i] = uf_volume_patch(volume, volumes->pass, plane, i);
        const uint8_t *corner =
            volumes->frames + uf_plane_start(samples, volumes->pass->slot[patch.frame]) +
            (ptrdiff_t)(patch.y * samples.stride + patch.x) * samples.sample_size;
        Block pixels;
        if (samples.sample_size == 1)
            load_patch(&pixels, corner, 1, samples.stride);
        else if (samples.sample_size == 2)
            load_patch(&pixels, corner, 2, samples.stride);
        else
            load_patch(&pixels, corner, 4, samples.stride);
        sandwich(&spatial[i], tables->forward[patch.phase_y], &pixels,
                 tables->forward_transposed[patch.phase_x]);
    }
    for (int band = 0; band < volume.count; band++)
        combine(&bands[band], spatial, volume.count,
                &tables->temporal[volume.count][(ptrdiff_t)band * volume.count], 1);
}

#endif
