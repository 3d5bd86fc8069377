// Between VapourSynth's clips, frames and properties and the library's formats and pictures.
#ifndef UF_VAPOURSYNTH_FRAMES_H
#define UF_VAPOURSYNTH_FRAMES_H

#include <VapourSynth4.h>

#include "unfleck/unfleck.h"

#define UF_PROP_SIGMA "UnfleckSigma"
#define UF_PROP_SCENE_START "UnfleckSceneStart"

// A failure as a script reports it.
UnfleckError uf_vs_message(const char *function, const char *cause);

// A progressive, limited-range format. Only frames say otherwise: see uf_vs_interlaced() and
// uf_vs_full_range().
int uf_vs_format(const VSVideoInfo *clip, UnfleckFormat *format, UnfleckError *error,
                 const VSAPI *vs);

bool uf_vs_flag(const VSMap *properties, const char *key, const VSAPI *vs);
bool uf_vs_interlaced(const VSMap *properties, const VSAPI *vs);
bool uf_vs_full_range(const VSMap *properties, const VSAPI *vs);

// The frame's own planes, to be read only.
UnfleckPicture uf_vs_view(const VSFrame *frame, const VSAPI *vs);

void uf_vs_copy_in(UnfleckPicture *picture, const VSFrame *frame, const VSAPI *vs);

// A frame with a pulled picture's samples and measurements, and the given properties.
VSFrame *uf_vs_copy_out(const UnfleckPicture *picture, const VSMap *properties,
                        const VSVideoInfo *clip, VSCore *core, const VSAPI *vs);

#endif
