// The transforms' bases.
#ifndef UF_VOLUME_TABLES_H
#define UF_VOLUME_TABLES_H

#include "math/volume.h"

// Fills the spatial and temporal bases, with `window` folded into the inverses.
void uf_tables_fill_bases(UfTables *tables, const float window[UF_PATCH]);

// The weight of a patch in a band of the transform along time.
float uf_temporal_basis(int count, int band, int patch);

#endif
