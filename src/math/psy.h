// Perceptual emphasis: noise shows most in flat areas, and faint detail is lost first in shadows.
#ifndef UF_MATH_PSY_H
#define UF_MATH_PSY_H

#include "math/volume.h"

// Sums of products of the gradients between 2x2 sums of pixels.
typedef struct UfStructure {
    int xx, yy, xy;
} UfStructure;

UF_INLINE int uf_sum_2x2(GLOBAL const uint8_t *pixel, int stride) {
    return pixel[0] + pixel[1] + pixel[stride] + pixel[stride + 1];
}

// Over `cells` x `cells` places, two pixels apart, from `corner`.
UF_INLINE UfStructure uf_structure(GLOBAL const uint8_t *corner, int stride, int cells) {
    UfStructure sums = {0, 0, 0};
    for (int j = 0; j < cells; j++) {
        for (int i = 0; i < cells; i++) {
            GLOBAL const uint8_t *cell = corner + 2 * (j * stride + i);
            const int rising = uf_sum_2x2(cell + 2, stride) - uf_sum_2x2(cell + 2 * stride, stride);
            const int falling =
                uf_sum_2x2(cell + 2 * stride + 2, stride) - uf_sum_2x2(cell, stride);
            sums.xx += (falling + rising) * (falling + rising);
            sums.yy += (falling - rising) * (falling - rising);
            sums.xy += (falling + rising) * (falling - rising);
        }
    }
    return sums;
}

UF_INLINE bool uf_near_strong_line(GLOBAL const UfPass *pass, GLOBAL const uint8_t *luma, int x,
                                   int y) {
    const int ring = pass->psy.line_ring, stride = pass->luma.stride;
    const int right = uf_min(x + UF_PATCH + ring, pass->luma.width);
    const int bottom = uf_min(y + UF_PATCH + ring, pass->luma.height);
    for (int j = uf_max(y - ring, 0); j < bottom && ring; j += 2) {
        for (int i = uf_max(x - ring, 0); i < right; i += 2) {
            const UfStructure edge = uf_structure(luma + (j * stride + i), stride, 1);
            if (edge.xx + edge.yy > 8 * 48 * 8 * 48) // A step of 48 codes.
                return true;
        }
    }
    return false;
}

// Sets the emphasis of the volume at (x, y) of `luma`.
UF_INLINE void uf_emphasise(UfTrack *track, GLOBAL const UfPass *pass, GLOBAL const uint8_t *luma,
                            int x, int y) {
    GLOBAL const UfPsy *psy = &pass->psy;
    const int stride = pass->luma.stride;
    const UfStructure inner = uf_structure(luma + ((y - 2) * stride + x - 2), stride, 5);
    const UfStructure outer = uf_structure(luma + ((y - 8) * stride + x - 8), stride, 11);
    // Noise alone gives each gradient of each cell 64 times the variance of a 2x2 mean.
    const float noise = 2 * 25 * 64 * uf_curve_at(psy->variance, track->brightness);
    const bool flat = (float)(inner.xx + inner.yy) < 1.5f * noise;
    const float lean = (float)(outer.xx - outer.yy), slant = 2 * (float)outer.xy;
    const bool textured =
        sqrtf(lean * lean + slant * slant) > psy->texture_cut * (float)(outer.xx + outer.yy);

    float emphasis = psy->flat_boost;
    if (!flat || textured) {
        const float daylight = uf_clampf((float)(track->brightness - 128) * (1.0f / 32), 0, 1);
        if (!uf_near_strong_line(pass, luma, x, y))
            emphasis = psy->shadow_soften + (1 - psy->shadow_soften) * daylight;
        else if (!flat)
            emphasis = 1;
    }
    track->emphasis[0] = (uint16_t)(emphasis * 256 + 0.5f);
    track->emphasis[1] = (uint16_t)((flat ? psy->chroma_flat_boost : 1) * 256 + 0.5f);
}

#endif
