// Comparing blocks of 8-bit pixels, four to a word. src/cpu/matching.h is its twin.
#ifndef UF_GPU_MATCHING_H
#define UF_GPU_MATCHING_H

#include "gpu/kernels/dialect.h"

// Reads `count` words from any address, touching up to three bytes before and four after.
UF_INLINE void load_words(uint32_t *words, GLOBAL const uint8_t *bytes, int count) {
    const int misalignment = (int)((size_t)bytes & 3);
    GLOBAL const uint32_t *aligned = (GLOBAL const uint32_t *)(bytes - misalignment);
    uint32_t low = aligned[0];
    UNROLL
    for (int i = 0; i < count; i++) {
        const uint32_t high = aligned[i + 1];
        words[i] = bytes_across(low, high, 8 * misalignment);
        low = high;
    }
}

// A square of any size, with a change of brightness. Sizes 8 and 16 stay in registers.
typedef struct UfBlock {
    uint32_t words[16][4];
    GLOBAL const uint8_t *pixels;
    int lift;
} UfBlock;

UF_INLINE uint32_t lift_bytes(uint32_t word, int lift) {
    uint32_t lifted = 0;
    UNROLL
    for (int shift = 0; shift < 32; shift += 8)
        lifted |= (uint32_t)uf_clamp((int)(word >> shift & 255) + lift, 0, 255) << shift;
    return lifted;
}

UF_INLINE void uf_block_load(UfBlock *block, GLOBAL const uint8_t *pixels, int stride, int size,
                             int lift) {
    block->pixels = pixels;
    block->lift = lift;
    if (size != 8 && size != 16)
        return;
    UNROLL
    for (int y = 0; y < 16; y++)
        if (y < size)
            load_words(block->words[y], pixels + y * stride, size == 8 ? 2 : 4);
    if (!lift)
        return;
    UNROLL
    for (int i = 0; i < 64; i++)
        if (i / 4 < size && i % 4 < size / 4)
            block->words[i / 4][i % 4] = lift_bytes(block->words[i / 4][i % 4], lift);
}

UF_INLINE int uf_block_sad(const UfBlock *block, GLOBAL const uint8_t *other, int stride,
                           int size) {
    uint32_t sum = 0;
    if (size != 8 && size != 16) {
        for (int y = 0; y < size; y++)
            for (int x = 0; x < size; x++)
                sum += uf_abs(uf_clamp(block->pixels[y * stride + x] + block->lift, 0, 255) -
                              other[y * stride + x]);
        return (int)sum;
    }
    UNROLL
    for (int y = 0; y < 16; y++) {
        if (y < size) {
            uint32_t row[4];
            load_words(row, other + y * stride, size == 8 ? 2 : 4);
            UNROLL
            for (int i = 0; i < 4; i++)
                if (i < size / 4)
                    sum = bytes_sad(block->words[y][i], row[i], sum);
        }
    }
    return (int)sum;
}

// A patch, compared by SSD after the means are made equal.
typedef struct UfTemplate {
    uint32_t words[8][2];
    uint32_t sum, squares;
} UfTemplate;

typedef struct Moments {
    uint32_t sum, squares, products;
} Moments;

UF_INLINE void add_moments(Moments *moments, uint32_t pixels, uint32_t reference) {
    moments->sum = bytes_dot(pixels, 0x01010101, moments->sum);
    moments->squares = bytes_dot(pixels, pixels, moments->squares);
    moments->products = bytes_dot(pixels, reference, moments->products);
}

UF_INLINE int ssd_from_moments(const UfTemplate *reference, Moments moments) {
    const int drift = (int)(reference->sum - moments.sum);
    return (int)(reference->squares + moments.squares - 2 * moments.products) -
           (drift * drift >> 6);
}

// Returns the patch's mean.
UF_INLINE int uf_template_load(UfTemplate *reference, GLOBAL const uint8_t *pixels, int stride) {
    Moments moments = {0, 0, 0};
    UNROLL
    for (int y = 0; y < 8; y++) {
        load_words(reference->words[y], pixels + y * stride, 2);
        add_moments(&moments, reference->words[y][0], 0);
        add_moments(&moments, reference->words[y][1], 0);
    }
    reference->sum = moments.sum;
    reference->squares = moments.squares;
    return (int)(moments.sum + 32) >> 6;
}

UF_INLINE int uf_template_ssd(const UfTemplate *reference, GLOBAL const uint8_t *other,
                              int stride) {
    Moments moments = {0, 0, 0};
    UNROLL
    for (int y = 0; y < 8; y++) {
        uint32_t row[2];
        load_words(row, other + y * stride, 2);
        add_moments(&moments, row[0], reference->words[y][0]);
        add_moments(&moments, row[1], reference->words[y][1]);
    }
    return ssd_from_moments(reference, moments);
}

// The SSD here, left, right, up and down.
UF_INLINE void uf_template_cross(const UfTemplate *reference, GLOBAL const uint8_t *other,
                                 int stride, int *ssd) {
    Moments moments[5] = {{0, 0, 0}};
    UNROLL
    for (int y = -1; y <= 8; y++) {
        uint32_t row[3];
        load_words(row, other + (y * stride - 1), 3);
        UNROLL
        for (int place = 0; place < 5; place++) {
            const int shift = place == 1 ? 0 : place == 2 ? 16 : 8;
            const int reference_row = y + (place == 3) - (place == 4);
            if (reference_row < 0 || reference_row >= 8)
                continue;
            add_moments(&moments[place], bytes_across(row[0], row[1], shift),
                        reference->words[reference_row][0]);
            add_moments(&moments[place], bytes_across(row[1], row[2], shift),
                        reference->words[reference_row][1]);
        }
    }
    UNROLL
    for (int place = 0; place < 5; place++)
        ssd[place] = ssd_from_moments(reference, moments[place]);
}

#endif
