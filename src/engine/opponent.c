#include "engine/opponent.h"

UnfleckFormat uf_working_format(const UnfleckFormat *format) {
    UnfleckFormat working = *format;
    if (format->family == UNFLECK_RGB) {
        working.family = UNFLECK_YUV;
        working.depth = 32;
    }
    return working;
}

// NaN, infinity or a code out of range in one channel would wipe out the other two, so the sample
// `step` away stands in for one that is over `most`.
UF_INLINE float tame_sample(const uint8_t *samples, int sample_size, int index, int step,
                            float most) {
    const float sample = uf_sample(samples, sample_size, index);
    const float other = uf_sample(samples, sample_size, index + step);
    const float stand_in = fabsf(other) <= most ? other : 0;
    return sample_size == 1 || fabsf(sample) <= most ? sample : stand_in;
}

UF_INLINE void mix_samples(UfCanvas *target, int target_size, const UfCanvas *source,
                           int source_size, const float matrix[3][3]) {
    const UfPlane *from = source->pool->layout.planes, *to = target->pool->layout.planes;
    const uint8_t *restrict a = source->memory.data + from[0].offset;
    const uint8_t *restrict b = source->memory.data + from[1].offset;
    const uint8_t *restrict c = source->memory.data + from[2].offset;
    const int width = from->width, stride = from->stride;
    const float most = source_size == 4 ? 65536 : from->peak;
    for (int row = 0; row < from->height * stride; row += stride) {
        const int step = row ? -stride : from->height > 1 ? stride : 0;
        for (int p = 0; p < 3; p++) {
            uint8_t *restrict result = target->memory.data + to[p].offset;
            UfOutput output = {to[p], to->peak / from->peak, 0};
            output.plane.sample_size = target_size;
            const float of_a = matrix[p][0], of_b = matrix[p][1], of_c = matrix[p][2];
            for (int i = row; i < row + width; i++)
                uf_store(result, output, i,
                         of_a * tame_sample(a, source_size, i, step, most) +
                             of_b * tame_sample(b, source_size, i, step, most) +
                             of_c * tame_sample(c, source_size, i, step, most));
        }
    }
}

// One side is float. Constant sample sizes let the loops vectorise.
static void mix(UfCanvas *target, const UfCanvas *source, const float matrix[3][3]) {
    const int target_size = target->pool->layout.planes[0].sample_size;
    const int source_size = source->pool->layout.planes[0].sample_size;
    if (source_size == 1)
        mix_samples(target, 4, source, 1, matrix);
    else if (source_size == 2)
        mix_samples(target, 4, source, 2, matrix);
    else if (target_size == 1)
        mix_samples(target, 1, source, 4, matrix);
    else if (target_size == 2)
        mix_samples(target, 2, source, 4, matrix);
    else
        mix_samples(target, 4, source, 4, matrix);
}

void uf_rgb_to_opponent(UfCanvas *opponent, const UfCanvas *rgb) {
    static const float matrix[3][3] = {
        {1.0f / 3, 1.0f / 3, 1.0f / 3}, {0.5f, 0, -0.5f}, {0.25f, -0.5f, 0.25f}};
    mix(opponent, rgb, matrix);
}

void uf_opponent_to_rgb(UfCanvas *rgb, const UfCanvas *opponent) {
    static const float matrix[3][3] = {{1, 1, 2.0f / 3}, {1, 0, -4.0f / 3}, {1, -1, 2.0f / 3}};
    mix(rgb, opponent, matrix);
}
