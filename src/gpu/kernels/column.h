// Reads one column of a plane. Loads are whole words, so that one code serves every depth, and
// integers come out 2^23 too large, which saves converting them.
#ifndef UF_GPU_COLUMN_H
#define UF_GPU_COLUMN_H

#include "gpu/kernels/dialect.h"
#include "math/plane.h"

// A plane in a buffer.
typedef struct Source {
    uint64_t start;
    int last_column, last_row, stride, sample_size; // The stride is in bytes.
} Source;

UF_INLINE Source find_source(UfPlane plane, int slot) {
    const Source source = {uf_plane_start(plane, slot), plane.width - 1, plane.height - 1,
                           plane.stride * plane.sample_size, plane.sample_size};
    return source;
}

typedef struct Column {
    GLOBAL const uint8_t *word; // In row 0.
    int stride;                 // In bytes.
    int first_row, last_row;    // The plane's, counted from row 0.
    uint32_t picker;            // Where the sample lies in its word.
    uint32_t excess;            // The bits of 2^23, or of 0 for floats.
} Column;

UF_INLINE uint32_t picker_for(int first_byte, int size) {
#ifdef UF_PTX
    return (size == 1 ? 0x7650 : size == 2 ? 0x7610 : 0x3210) + (size == 1 ? 1 : 0x11) * first_byte;
#else
    return (uint32_t)(8 * first_byte) << 8 | (32 - 8 * size);
#endif
}

UF_INLINE float pick_sample(uint32_t word, const Column *column) {
#ifdef UF_PTX
    asm("prmt.b32 %0, %0, %1, %2;" : "+r"(word) : "r"(column->excess), "r"(column->picker));
#else
    word = (word >> (column->picker >> 8) & 0xffffffffu >> (column->picker & 31)) | column->excess;
#endif
    return BITS_AS_FLOAT(word);
}

// NVIDIA's compilers would take four instructions to find the word.
UF_INLINE uint32_t load_word(const Column *column, int row) {
#ifdef UF_PTX
    uint32_t word;
    asm("{ .reg .u64 at; mad.wide.s32 at, %1, %2, %3; ld.global.nc.u32 %0, [at]; }"
        : "=r"(word)
        : "r"(column->stride), "r"(row), "l"(column->word));
    return word;
#else
    return *(GLOBAL const uint32_t *)(column->word + row * column->stride);
#endif
}

// The plane's edges repeat, so x and `top`, which becomes row 0, may lie outside them.
UF_INLINE Column find_column(GLOBAL const uint8_t *buffer, Source source, int x, int top) {
    const int size = source.sample_size, byte = uf_clamp(x, 0, source.last_column) * size;
    Column column;
    column.stride = source.stride;
    column.word = buffer + source.start + (top * column.stride + (byte & ~3));
    column.first_row = -top;
    column.last_row = source.last_row - top;
    column.picker = picker_for(byte & 3, size);
    column.excess = size == 4 ? 0 : 0x4b000000;
    return column;
}

// Whether its first `rows` rows are integers inside the plane, which are quicker to read.
UF_INLINE bool is_plain(const Column *column, int rows) {
    return column->excess && column->first_row <= 0 && rows - 1 <= column->last_row;
}

UF_INLINE float read_column(const Column *column, int row, bool plain) {
    const int y = plain ? row : uf_clamp(row, column->first_row, column->last_row);
    const float sample = pick_sample(load_word(column, y), column);
    const float high = column->excess ? 0x1p24f : UF_FLOAT_HIGH;
    return plain ? sample : fminf(fmaxf(sample, UF_FLOAT_LOW), high);
}

#endif
