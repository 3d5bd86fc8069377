// The transforms' bases.
#ifndef UF_VOLUME_TABLES_H
#define UF_VOLUME_TABLES_H

#include "math/volume.h"

// Fills the spatial and temporal bases, with `window` folded into the inverses.
void uf_tables_fill_bases(UfTables *tables, const float window[UF_PATCH]);

// The cosine of the frequency that a temporal band stands for.
float uf_band_cosine(int count, int band);

#endif
