#include "cpu/kernel.h"
#include "cpu/vector.h"

UF_INLINE float block_sad(const uint8_t *a, const uint8_t *b, const UfPlane *plane, int sample_size,
                          int x, int y) {
    const int width = uf_survey_side(plane->width), height = uf_survey_side(plane->height);
    ptrdiff_t index = uf_survey_start(y, height, plane->height) * plane->stride +
                      uf_survey_start(x, width, plane->width);
    f32x8 sum = {0};
    for (int j = 0; j < height; j++, index += plane->stride) {
        f32x8 row = {0};
        for (int i = 0; i < width; i += 8) {
            const f32x8 difference = load_finite_samples(a, sample_size, index + i) -
                                     load_finite_samples(b, sample_size, index + i);
            row += (f32x8)((u32x8)difference & INT32_MAX);
        }
        sum += row;
    }
    return sum_lanes(sum);
}

UF_INLINE float patch_sum(const uint8_t *samples, const UfPlane *plane, int sample_size, int x,
                          int y) {
    ptrdiff_t index = uf_survey_start(y, UF_PATCH, plane->height) * plane->stride +
                      uf_survey_start(x, UF_PATCH, plane->width);
    f32x8 sum = {0};
    for (int j = 0; j < UF_PATCH; j++, index += plane->stride)
        sum += load_finite_samples(samples, sample_size, index);
    return sum_lanes(sum);
}

UF_INLINE void survey_nodes(const UfTask *task, int row, int sample_size) {
    const UfNlmeansSurveyArgs *args = task->args;
    const UfMembers *members = &args->members;
    const uint8_t *luma = task->buffers[1] + uf_plane_start(args->luma, args->luma_slot);
    const uint8_t *samples[UF_MAX_WINDOW];
    for (int m = 0; m < members->count; m++)
        samples[m] = task->buffers[0] + uf_plane_start(args->values, members->slots[m]);

    const int columns = uf_map_nodes(args->values.width), y = row * UF_MAP_STEP;
    float *node = (float *)task->buffers[2] + (ptrdiff_t)row * columns;
    float sads[UF_MAX_WINDOW] = {0};
    for (int x = 0; x < columns * UF_MAP_STEP; x += UF_MAP_STEP, node++) {
        for (int m = 0; m < members->count; m++)
            if (m != members->centre)
                sads[m] = block_sad(samples[members->centre], samples[m], &args->values,
                                    sample_size, x, y);
        const float brightness =
            patch_sum(luma, &args->luma, sample_size, x << args->shift_x, y << args->shift_y);
        uf_survey_node(args, brightness, sads, node);
    }
}

static void survey_row(const void *opaque, int row, void *scratch) {
    (void)scratch;
    const UfTask *task = opaque;
    const int sample_size = ((const UfNlmeansSurveyArgs *)task->args)->values.sample_size;
    if (sample_size == 1)
        survey_nodes(task, row, 1);
    else if (sample_size == 2)
        survey_nodes(task, row, 2);
    else
        survey_nodes(task, row, 4);
}

UF_CPU_KERNEL(nlmeans_survey, UfNlmeansSurveyArgs) {
    uf_pool_run(pool, survey_row, &(UfTask){args, buffers}, uf_map_nodes(args->values.height));
}
