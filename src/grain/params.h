// One entry's film grain parameters, as section 7.18.3 of the AV1 specification uses them.
#ifndef UF_GRAIN_PARAMS_H
#define UF_GRAIN_PARAMS_H

#include "grain/statistics.h"

enum {
    UF_GRAIN_TAPS = 2 * UF_GRAIN_LAG * (UF_GRAIN_LAG + 1),
    UF_GRAIN_LUMA_POINTS = 14,
    UF_GRAIN_CHROMA_POINTS = 10,
};

typedef struct UfGrainPoint {
    uint8_t luma, scaling;
} UfGrainPoint;

typedef struct UfGrainParams {
    int ar_shift, grain_scale_shift, scaling_shift;
    int point_count[3]; // All zero for no grain.
    UfGrainPoint points[3][UF_GRAIN_LUMA_POINTS];
    int8_t taps[3][UF_GRAIN_TAPS + 1]; // In raster order. The last is chroma's weight on luma.
} UfGrainParams;

// The result is within AV1's limits, whatever the statistics hold.
void uf_grain_fit(const UfGrainStatistics *statistics, const UnfleckFormat *format,
                  UfGrainParams *params);

// Sets stable taps and their shift for the planes that have grain. A plane's filter multiplies the
// deviation of white noise by its gain.
void uf_grain_fit_taps(const UfGrainStatistics *statistics, const UnfleckFormat *format,
                       const bool grainy[3], UfGrainParams *params, double gains[3]);

#endif
