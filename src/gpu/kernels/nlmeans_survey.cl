#include "gpu/kernels/column.h"
#include "math/nlmeans_survey.h"

#define CELL_COLUMNS (UF_SURVEY_COLUMNS + 1)
#define CELL_ROWS (UF_SURVEY_ROWS + 1)

// The thread's column of the cell before node (x, y): its differences, or in the centre its luma.
UF_INLINE float sum_column(const UfNlmeansSurveyArgs *args, GLOBAL const uint8_t *values,
                           GLOBAL const uint8_t *frames, Source own, Source other, bool is_centre,
                           int x, int y) {
    const int left = is_centre ? uf_cell_luma_start(x, args->shift_x, args->luma.width)
                               : uf_cell_start(x, args->values.width);
    const int top = is_centre ? uf_cell_luma_start(y, args->shift_y, args->luma.height)
                              : uf_cell_start(y, args->values.height);
    const Column a = find_column(values, own, left + THREAD % UF_MAP_STEP, top);
    const Column b =
        find_column(is_centre ? frames : values, other, left + THREAD % UF_MAP_STEP, top);
    float sum = 0;
    UNROLL
    for (int row = 0; row < UF_MAP_STEP; row++) {
        const float base = read_column(&a, row, false), sample = read_column(&b, row, false);
        sum += is_centre ? sample - BITS_AS_FLOAT(b.excess) : fabsf(sample - base);
    }
    return sum;
}

KERNEL(UF_SURVEY_THREADS)
nlmeans_survey(UfNlmeansSurveyArgs args, GLOBAL const uint8_t *values, GLOBAL const uint8_t *frames,
               GLOBAL float *maps) {
    SHARED float columns[CELL_ROWS][UF_SURVEY_THREADS];
    SHARED float cells[UF_MAX_WINDOW][CELL_ROWS][CELL_COLUMNS];
    const int left = GROUP_X * UF_SURVEY_COLUMNS, top = GROUP_Y * UF_SURVEY_ROWS;
    const int centre = args.members.centre, i = THREAD % CELL_COLUMNS, j = THREAD / CELL_COLUMNS;
    const Source own = find_source(args.values, uf_member_slot(&args.members, centre));
    for (int m = 0; m < args.members.count; m++) {
        const Source other = m == centre
                                 ? find_source(args.luma, args.luma_slot)
                                 : find_source(args.values, uf_member_slot(&args.members, m));
        UNROLL
        for (int row = 0; row < CELL_ROWS; row++)
            columns[row][THREAD] = sum_column(&args, values, frames, own, other, m == centre,
                                              left + THREAD / UF_MAP_STEP, top + row);
        BARRIER();
        if (j < CELL_ROWS) {
            float sum = 0;
            for (int k = 0; k < UF_MAP_STEP; k++)
                sum += columns[j][i * UF_MAP_STEP + k];
            cells[m][j][i] = sum;
        }
        BARRIER();
    }

    const int nodes = uf_map_nodes(args.values.width);
    if (i == UF_SURVEY_COLUMNS || j >= UF_SURVEY_ROWS || left + i >= nodes ||
        top + j >= uf_map_nodes(args.values.height))
        return;
    float sums[UF_MAX_WINDOW];
    for (int m = 0; m < args.members.count; m++)
        sums[m] = cells[m][j][i] + cells[m][j][i + 1] + cells[m][j + 1][i] + cells[m][j + 1][i + 1];
    uf_survey_node(&args, sums, maps + (top + j) * nodes + left + i);
}
