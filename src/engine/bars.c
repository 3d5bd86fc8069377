#include "engine/bars.h"

#include <string.h>

// This runs on the caller's thread, so it reads only some rows. No scan-line pattern has this
// period.
enum { SKIP = 7 };
enum { LEAST_EVIDENCE = 8 }; // Fewer samples may agree by chance.

static bool is_flat(const uint8_t *row, UfPlane plane) {
    return plane.width >= LEAST_EVIDENCE &&
           !memcmp(row, row + plane.sample_size, (size_t)(plane.width - 1) * plane.sample_size);
}

static int flat_rows(const uint8_t *first, ptrdiff_t stride, UfPlane plane) {
    int count = 0;
    while (count < plane.height && is_flat(first + count * stride, plane))
        count += SKIP;
    count = uf_max(count - SKIP, 0);
    while (count < plane.height && is_flat(first + count * stride, plane))
        count++;
    return count;
}

static int flat_run(const uint8_t *first, ptrdiff_t step, UfPlane plane) {
    int count = 1;
    while (count < plane.width && !memcmp(first, first + count * step, plane.sample_size))
        count++;
    return count;
}

UfArea uf_area_within_bars(const uint8_t *samples, ptrdiff_t stride, UfPlane plane) {
    const int size = plane.sample_size, top = flat_rows(samples, stride, plane);
    const int bottom =
        plane.height - flat_rows(samples + (plane.height - 1) * stride, -stride, plane);
    // A side bar must also be the same from row to row, since any single column is flat.
    const uint8_t *first = samples + uf_min(top, plane.height - 1) * stride;
    const ptrdiff_t end = (ptrdiff_t)plane.width * size;
    int left = flat_run(first, size, plane), right = flat_run(first + end - size, -size, plane);
    for (int y = top; y < bottom && left + right; y += SKIP) {
        const uint8_t *row = samples + y * stride;
        while (memcmp(row, first, (size_t)left * size) != 0)
            left--;
        while (memcmp(row + end - (ptrdiff_t)right * size, first + end - (ptrdiff_t)right * size,
                      (size_t)right * size) != 0)
            right--;
    }
    if (bottom - top < LEAST_EVIDENCE * SKIP)
        left = right = 0;
    return (UfArea){left, top, plane.width - right, bottom};
}
