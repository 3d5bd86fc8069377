// A tile cut into upright strips, one in each lane. Neighbouring samples are then neighbouring
// vectors, so sums can run along rows as well as columns with no shuffles and no unaligned loads.
#ifndef UF_CPU_STRIPS_H
#define UF_CPU_STRIPS_H

#include "cpu/wide.h"

typedef float f32x4 __attribute__((vector_size(16), aligned(4), may_alias));

// Strides are in floats.
UF_INLINE void transpose_quad(float *target, ptrdiff_t target_stride, const float *source,
                              ptrdiff_t source_stride) {
    f32x4 rows[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        rows[i] = *(const f32x4 *)(source + i * source_stride);
    UNROLL
    for (int round = 0; round < 2; round++) {
        const f32x4 a = rows[0], b = rows[1], c = rows[2], d = rows[3];
        rows[0] = __builtin_shufflevector(a, c, 0, 4, 1, 5);
        rows[1] = __builtin_shufflevector(a, c, 2, 6, 3, 7);
        rows[2] = __builtin_shufflevector(b, d, 0, 4, 1, 5);
        rows[3] = __builtin_shufflevector(b, d, 2, 6, 3, 7);
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        *(f32x4 *)(target + i * target_stride) = rows[i];
}

// row[i][lane] = line[lane * width + i], for `count` vectors rounded up to 4.
UF_INLINE void line_to_strips(f32xw *row, const float *line, ptrdiff_t width, int count) {
    for (int i = 0; i < count; i += 4) {
        UNROLL
        for (int lane = 0; lane < WIDE_LANES; lane += 4)
            transpose_quad((float *)(row + i) + lane, WIDE_LANES, line + lane * width + i, width);
    }
}

// The reverse, for strips whose width is a multiple of 4.
UF_INLINE void strips_to_line(float *line, const f32xw *row, ptrdiff_t width) {
    for (int i = 0; i < width; i += 4) {
        UNROLL
        for (int lane = 0; lane < WIDE_LANES; lane += 4)
            transpose_quad(line + lane * width + i, width, (const float *)(row + i) + lane,
                           WIDE_LANES);
    }
}

#endif
