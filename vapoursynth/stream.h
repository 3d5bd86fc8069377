// Serves VapourSynth's requests, which come in any order from many threads, from one context,
// which takes frames in order from one thread at a time.
#ifndef UF_VAPOURSYNTH_STREAM_H
#define UF_VAPOURSYNTH_STREAM_H

#include "frames.h"

typedef struct UfStreamSetup {
    const char *name; // The function's, for messages.
    VSNode *source, *guide;
    VSVideoInfo output;
    UnfleckFormat format;
    UnfleckOptions options;
} UfStreamSetup;

// A node that cleans every frame as `format` says, and opens its device at the first request. It
// takes its own references to the clips. NULL when memory runs out.
VSNode *uf_stream_node(const UfStreamSetup *setup, VSCore *core, const VSAPI *vs);

#endif
