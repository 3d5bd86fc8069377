#include "reshape.h"

#include <math.h>
#include <string.h>

enum { TILE = 32 }; // A transposition works in squares that stay in the cache.

static void swap(int *a, int *b) {
    const int old = *a;
    *a = *b;
    *b = old;
}

void turn_clip(Clip *clip) {
    const Turn turn = clip->turn;
    UnfleckFormat *format = &clip->format;
    if (turn.transpose) {
        swap(&format->width, &format->height);
        swap(&format->chroma_shift_x, &format->chroma_shift_y);
        swap(&clip->aspect.numerator, &clip->aspect.denominator);
        format->interlaced = false;
        clip->field_order = PROGRESSIVE;
    } else if (turn.flip_y && format->height % 2 == 0 && clip->field_order > PROGRESSIVE)
        clip->field_order = clip->field_order == TOP_FIRST ? BOTTOM_FIRST : TOP_FIRST;
    if (clip->siting != SITING_CENTRE)
        clip->siting = SITING_UNKNOWN;
    clip->turn = (Turn){0};
}

static inline void copy_strided(Plane to, const uint8_t *from, ptrdiff_t step_x, ptrdiff_t step_y,
                                ptrdiff_t size) {
    for (int left = 0; left < to.width; left += TILE) {
        const int right = left + TILE < to.width ? left + TILE : to.width;
        for (int y = 0; y < to.height; y++)
            for (int x = left; x < right; x++)
                memcpy(to.data + y * to.stride + x * size, from + y * step_y + x * step_x,
                       (size_t)size);
    }
}

void turn_plane(Plane from, Plane to, Turn turn) {
    if (!from.data)
        return;
    const ptrdiff_t size = (ptrdiff_t)from.row_size / from.width;
    ptrdiff_t step_x = turn.transpose ? from.stride : size;
    ptrdiff_t step_y = turn.transpose ? size : from.stride;
    const uint8_t *corner = from.data;
    if (turn.flip_x) {
        corner += (to.width - 1) * step_x;
        step_x = -step_x;
    }
    if (turn.flip_y) {
        corner += (to.height - 1) * step_y;
        step_y = -step_y;
    }
    // Constant sizes, so that each copy is one move.
    if (size == 1)
        copy_strided(to, corner, step_x, step_y, 1);
    else if (size == 2)
        copy_strided(to, corner, step_x, step_y, 2);
    else
        copy_strided(to, corner, step_x, step_y, 4);
}

static double peak_of(int depth) {
    return depth == 32 ? 1 : (1 << depth) - 1;
}

void rescale_plane(Plane from, int from_depth, void *to, int to_depth) {
    const double peak = peak_of(to_depth), scale = peak / peak_of(from_depth);
    for (ptrdiff_t y = 0, i = 0; y < from.height; y++) {
        const void *row = from.data + y * from.stride;
        for (int x = 0; x < from.width; x++, i++) {
            const double sample = from_depth == 8    ? (double)((const uint8_t *)row)[x]
                                  : from_depth <= 16 ? (double)((const uint16_t *)row)[x]
                                                     : (double)((const float *)row)[x];
            const double value = fmin(fmax(sample * scale, 0), peak);
            if (to_depth == 8)
                ((uint8_t *)to)[i] = (uint8_t)lrint(value);
            else if (to_depth <= 16)
                ((uint16_t *)to)[i] = (uint16_t)lrint(value);
            else
                ((float *)to)[i] = (float)value;
        }
    }
}
