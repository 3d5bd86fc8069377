#include "analysis/cut.h"

#include <stddef.h>
#include <stdlib.h>

enum { BLOCK = 8, RANGE = 4, SIDE = UF_THUMBNAIL_SIZE + 2 * RANGE, MOST_MISMATCH = 80 };

// Sums over a rectangle.
typedef struct Spread {
    int pixels, mean, deviation; // The mean in 16ths; the summed distance from it, in 16ths.
} Spread;

static Spread spread_of(const uint8_t *pixels, int stride, int width, int height) {
    Spread spread = {width * height, 0, 0};
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            spread.mean += pixels[y * stride + x];
    spread.mean = spread.mean * 16 / spread.pixels;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            spread.deviation += abs(pixels[y * stride + x] * 16 - spread.mean);
    return spread;
}

// Leaves out black bars and anything else along the edges that is the same in both frames.
typedef struct Area {
    int left, top, width, height;
} Area;

static Area changed_area(const uint8_t *frame, const uint8_t *previous, UfPlane level) {
    int left = level.width, right = 0, top = level.height, bottom = 0;
    for (int y = 0; y < level.height; y++) {
        for (int x = 0; x < level.width; x++) {
            if (abs(frame[y * level.stride + x] - previous[y * level.stride + x]) > 1) {
                left = uf_min(left, x);
                right = uf_max(right, x + 1);
                top = uf_min(top, y);
                bottom = y + 1;
            }
        }
    }
    return (Area){left, top, right - left, bottom - top};
}

// Noise cancels in the means of 4x4 cells, and a change of scene does not.
static bool layout_changed(const uint8_t *frame, const uint8_t *previous, int stride, Area area) {
    int coarse = 0, fine = 0;
    for (int top = 0; top < area.height; top += 4) {
        for (int left = 0; left < area.width; left += 4) {
            int sum = 0;
            for (int y = top; y < uf_min(top + 4, area.height); y++) {
                for (int x = left; x < uf_min(left + 4, area.width); x++) {
                    sum += frame[y * stride + x] - previous[y * stride + x];
                    fine += abs(frame[y * stride + x] - previous[y * stride + x]);
                }
            }
            coarse += abs(sum);
        }
    }
    return 3 * coarse > 6 * area.width * area.height + fine;
}

// Gives `previous` the brightness and contrast of `frame`, so that a fade or a flash is no cut.
static void relight(uint8_t *result, const uint8_t *frame, const uint8_t *previous, int stride,
                    Area area) {
    const Spread to = spread_of(frame, stride, area.width, area.height);
    const Spread from = spread_of(previous, stride, area.width, area.height);
    const int gain = (int)((int64_t)to.deviation * 256 / (from.deviation + from.pixels));
    for (int y = -RANGE; y < uf_max(area.height, BLOCK) + RANGE; y++)
        for (int x = -RANGE; x < uf_max(area.width, BLOCK) + RANGE; x++)
            result[y * SIDE + x] = (uint8_t)uf_clamp(
                ((previous[y * stride + x] * 16 - from.mean) * gain / 256 + to.mean + 8) / 16, 0,
                255);
}

static int best_sad(const uint8_t *block, int stride, const uint8_t *relit) {
    uint8_t pixels[BLOCK * BLOCK];
    for (int i = 0; i < BLOCK * BLOCK; i++)
        pixels[i] = block[i / BLOCK * stride + i % BLOCK];
    int best = INT32_MAX;
    for (int dx = -RANGE; dx <= RANGE; dx++) {
        // A contiguous column of candidates, so that the sums below vectorise.
        uint8_t column[(BLOCK + 2 * RANGE) * BLOCK];
        for (int y = 0; y < BLOCK + 2 * RANGE; y++)
            for (int x = 0; x < BLOCK; x++)
                column[y * BLOCK + x] = relit[(y - RANGE) * SIDE + dx + x];
        for (int y = 0; y <= 2 * RANGE; y++) {
            int sad = 0;
            for (int i = 0; i < BLOCK * BLOCK; i++)
                sad += abs(pixels[i] - column[y * BLOCK + i]);
            best = uf_min(best, sad);
        }
    }
    return best;
}

// What motion leaves unexplained, in percent of what each block's own mean leaves.
static int unexplained_share(const uint8_t *frame, const uint8_t *previous, int stride, Area area) {
    uint8_t storage[SIDE * SIDE];
    uint8_t *relit = storage + (ptrdiff_t)RANGE * SIDE + RANGE;
    relight(relit, frame, previous, stride, area);
    int unexplained = 0, detail = 0;
    for (int top = 0; top < area.height; top += BLOCK) {
        for (int left = 0; left < area.width; left += BLOCK) {
            const int x = uf_clamp(area.width - BLOCK, 0, left),
                      y = uf_clamp(area.height - BLOCK, 0, top);
            const uint8_t *block = frame + (ptrdiff_t)y * stride + x;
            const int own =
                spread_of(block, stride, BLOCK, BLOCK).deviation / 16 + BLOCK * BLOCK / 2;
            detail += own;
            unexplained +=
                uf_min(best_sad(block, stride, relit + (ptrdiff_t)y * SIDE + x), 2 * own);
        }
    }
    return 100 * unexplained / detail;
}

static bool motion_explains(const uint8_t *frame, const uint8_t *previous, int stride, Area area) {
    return unexplained_share(frame, previous, stride, area) < MOST_MISMATCH &&
           unexplained_share(previous, frame, stride, area) < MOST_MISMATCH;
}

// What two frames share when one is moved against the other.
typedef struct Overlap {
    const uint8_t *frame, *previous;
    Area area;
} Overlap;

static int mean_difference(Overlap overlap, int stride) {
    int sum = 0;
    for (int y = 0; y < overlap.area.height; y++)
        for (int x = 0; x < overlap.area.width; x++)
            sum += abs(overlap.frame[y * stride + x] - overlap.previous[y * stride + x]);
    return 256 * sum / (overlap.area.width * overlap.area.height);
}

// A whip pan moves the whole picture further than blocks are sought.
static Overlap best_overlap(const uint8_t *frame, const uint8_t *previous, int stride, Area area) {
    Overlap best = {frame, previous, area};
    int least = INT32_MAX;
    for (int dy = -area.height / 4; dy <= area.height / 4; dy++) {
        for (int dx = -area.width / 4; dx <= area.width / 4; dx++) {
            const Overlap overlap = {frame + (uf_max(dy, 0) * stride + uf_max(dx, 0)),
                                     previous + (uf_max(-dy, 0) * stride + uf_max(-dx, 0)),
                                     {0, 0, area.width - abs(dx), area.height - abs(dy)}};
            const int difference = mean_difference(overlap, stride);
            best = difference < least ? overlap : best;
            least = uf_min(difference, least);
        }
    }
    return best;
}

bool uf_thumbnails_unrelated(const uint8_t *frame, const uint8_t *previous, UfPlane level) {
    const Area area = changed_area(frame, previous, level);
    if (area.width <= 0 || 3 * area.width * area.height < level.width * level.height)
        return false;
    frame += (ptrdiff_t)area.top * level.stride + area.left;
    previous += (ptrdiff_t)area.top * level.stride + area.left;
    if (!layout_changed(frame, previous, level.stride, area) ||
        motion_explains(frame, previous, level.stride, area))
        return false;
    const Overlap panned = best_overlap(frame, previous, level.stride, area);
    return !motion_explains(panned.frame, panned.previous, level.stride, panned.area);
}
