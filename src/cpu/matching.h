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

// A patch, compared by SSD after the means are made equal.
typedef struct UfTemplate {
    const uint8_t *pixels;
} UfTemplate;

// Returns the patch's mean.
UF_INLINE int uf_template_load(UfTemplate *reference, const uint8_t *pixels, int stride) {
    reference->pixels = pixels;
    int sum = 0;
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++)
            sum += pixels[y * stride + x];
    return (sum + 32) >> 6;
}

#ifndef MARGIN
#define MARGIN 0
#endif
#ifndef MARGINY
#define MARGINY MARGIN
#endif
UF_INLINE int uf_template_ssd(const UfTemplate *reference, const uint8_t *other, int stride) {
    int sum = 0, squares = 0;
    for (int y = -MARGINY; y < 8 + MARGINY; y++)
        for (int x = -MARGIN; x < 8 + MARGIN; x++) {
            const int16_t d = reference->pixels[y * stride + x] - other[y * stride + x];
            sum += d;
            squares += d * d;
        }
    const int n = (8 + 2 * MARGIN) * (8 + 2 * MARGINY);
    return (squares - (int64_t)sum * sum / n) * 64 / n;
}

// The SSD here, left, right, up and down.
UF_INLINE void uf_template_cross(const UfTemplate *reference, const uint8_t *other, int stride,
                                 int *ssd) {
    const int offsets[5] = {0, -1, 1, -stride, stride};
    for (int i = 0; i < 5; i++)
        ssd[i] = uf_template_ssd(reference, other + offsets[i], stride);
}

#endif
