// A context has one format, but whether a frame is interlaced or of full range is known only from
// its properties, and may change within a clip. So there is a stream for each kind of frame, which
// costs nothing until it is used, and each output comes from the stream of its own kind.
#ifndef UF_VAPOURSYNTH_SWITCH_H
#define UF_VAPOURSYNTH_SWITCH_H

#include "stream.h"

// Sets the clip in `out`. Returns 0 or UNFLECK_ERR_MEMORY.
int uf_switch_create(const UfStreamSetup *setup, VSMap *out, VSCore *core, const VSAPI *vs);

#endif
