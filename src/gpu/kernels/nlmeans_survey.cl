#include "gpu/kernels/dialect.h"
#include "math/nlmeans_survey.h"

// Reads column `column` of the block around (x, y), and zeros where the block has no sample.
UF_INLINE void read_block_column(float *target, GLOBAL const uint8_t *buffer, UfPlane plane,
                                 int slot, int x, int y, int width, int height, int column) {
    GLOBAL const uint8_t *samples = buffer + uf_plane_start(plane, slot);
    const int start = uf_survey_start(y, height, plane.height) * plane.stride +
                      uf_survey_start(x, width, plane.width) + column;
    UNROLL
    for (int row = 0; row < UF_SURVEY_BLOCK; row++)
        target[row] = column < width && row < height
                          ? uf_finite_sample(samples, plane.sample_size, start + row * plane.stride)
                          : 0;
}

KERNEL(UF_SURVEY_THREADS)
nlmeans_survey(UfNlmeansSurveyArgs args, GLOBAL const uint8_t *values, GLOBAL const uint8_t *frames,
               GLOBAL float *maps) {
    // Sums over each column of each block. The centre's row holds luma.
    SHARED float sums[UF_MAX_WINDOW][UF_SURVEY_THREADS];
    const UfPlane plane = args.values;
    const int centre = args.members.centre, column = THREAD % UF_SURVEY_BLOCK;
    const int x = (GROUP_X * UF_SURVEY_NODES + THREAD / UF_SURVEY_BLOCK) * UF_MAP_STEP;
    const int y = GROUP_Y * UF_MAP_STEP;
    const int width = uf_survey_side(plane.width), height = uf_survey_side(plane.height);
    float own[UF_SURVEY_BLOCK], other[UF_SURVEY_BLOCK];
    read_block_column(own, values, plane, uf_member_slot(&args.members, centre), x, y, width,
                      height, column);
    for (int m = 0; m < args.members.count; m++) {
        if (m == centre)
            read_block_column(other, frames, args.luma, args.luma_slot, x << args.shift_x,
                              y << args.shift_y, UF_PATCH, UF_PATCH, column);
        else
            read_block_column(other, values, plane, uf_member_slot(&args.members, m), x, y, width,
                              height, column);
        float sum = 0;
        UNROLL
        for (int row = 0; row < UF_SURVEY_BLOCK; row++)
            sum += m == centre ? other[row] : fabsf(other[row] - own[row]);
        sums[m][THREAD] = sum;
    }
    BARRIER();

    const int node = GROUP_X * UF_SURVEY_NODES + THREAD, columns = uf_map_nodes(plane.width);
    if (THREAD >= UF_SURVEY_NODES || node >= columns)
        return;
    float totals[UF_MAX_WINDOW] = {0};
    for (int m = 0; m < args.members.count; m++)
        for (int i = 0; i < UF_SURVEY_BLOCK; i++)
            totals[m] += sums[m][THREAD * UF_SURVEY_BLOCK + i];
    uf_survey_node(&args, totals[centre], totals, maps + GROUP_Y * columns + node);
}
