// Comparing blocks of 8-bit pixels. src/gpu/kernels/matching.h is its twin.
#ifndef UF_CPU_MATCHING_H
#define UF_CPU_MATCHING_H

#include "cpu/primitives.h"
#include "math/plane.h"

// A square of any size, with a change of brightness.
typedef struct UfBlock {
    const uint8_t *pixels;
    int stride;
    uint8_t lifted[32 * 32];
} UfBlock;

UF_INLINE void uf_block_load(UfBlock *block, const uint8_t *pixels, int stride, int size,
                             int lift) {
    block->pixels = lift ? block->lifted : pixels;
    block->stride = lift ? size : stride;
    for (int y = 0; y < size && lift; y++)
        for (int x = 0; x < size; x++)
            block->lifted[y * size + x] = (uint8_t)uf_clamp(pixels[y * stride + x] + lift, 0, 255);
}

UF_INLINE int uf_block_sad(const UfBlock *block, const uint8_t *other, int stride, int size) {
    return square_sad(block->pixels, block->stride, other, stride, size);
}

// A patch, compared by SSD after the means are made equal. A vector holds rows y and y + 4.
typedef struct UfTemplate {
    i16x16 rows[4];
} UfTemplate;

UF_INLINE u8x32 row_pair(const uint8_t *pixels, ptrdiff_t stride, int y) {
    return load_halves(pixels + y * stride, pixels + (y + 4) * stride);
}

// Returns the patch's mean.
UF_INLINE int uf_template_load(UfTemplate *reference, const uint8_t *pixels, int stride) {
    i16x16 sum = {0};
    UNROLL
    for (int y = 0; y < 4; y++)
        sum += reference->rows[y] = widen_halves(row_pair(pixels, stride, y), 0);
    const i32x8 sums = multiply_pairs(sum, (i16x16){0} + 1);
    return (sum_two(sums, sums)[0] + 32) >> 6;
}

// Compares with the patch that starts `x` bytes into `rows`.
UF_INLINE int ssd_within(const UfTemplate *reference, const u8x32 *rows, int x) {
    i16x16 sum = {0};
    i32x8 squares = {0};
    UNROLL
    for (int y = 0; y < 4; y++) {
        const i16x16 difference = widen_halves(rows[y], x) - reference->rows[y];
        sum += difference;
        squares += multiply_pairs(difference, difference);
    }
    const i32x4 totals = sum_two(squares, multiply_pairs(sum, (i16x16){0} + 1));
    return totals[0] - (totals[1] * totals[1] >> 6);
}

UF_INLINE int uf_template_ssd(const UfTemplate *reference, const uint8_t *other, int stride) {
    u8x32 rows[4];
    UNROLL
    for (int y = 0; y < 4; y++)
        rows[y] = row_pair(other, stride, y);
    return ssd_within(reference, rows, 0);
}

// The SSD here, left, right, up and down.
UF_INLINE void uf_template_cross(const UfTemplate *reference, const uint8_t *other, int stride,
                                 int *ssd) {
    u8x32 rows[6];
    UNROLL
    for (int y = 0; y < 6; y++)
        rows[y] = row_pair(other - 1, stride, y - 1);
    ssd[0] = ssd_within(reference, rows + 1, 1);
    ssd[1] = ssd_within(reference, rows + 1, 0);
    ssd[2] = ssd_within(reference, rows + 1, 2);
    ssd[3] = ssd_within(reference, rows, 1);
    ssd[4] = ssd_within(reference, rows + 2, 1);
}

#endif
