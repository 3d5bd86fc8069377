// Scene cuts, judged from two frames alone, so that no scene can affect another's bounds.
#ifndef UF_ANALYSIS_CUT_H
#define UF_ANALYSIS_CUT_H

#include "math/pyramid.h"

#define UF_THUMBNAIL_SIZE 64 // The most that a thumbnail measures either way.

// Both point at the first pixel of a pyramid level laid out as `level`.
bool uf_thumbnails_unrelated(const uint8_t *frame, const uint8_t *previous, UfPlane level);

#endif
