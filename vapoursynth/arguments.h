// The functions' arguments, which come from the library's table of options.
#ifndef UF_VAPOURSYNTH_ARGUMENTS_H
#define UF_VAPOURSYNTH_ARGUMENTS_H

#include <VapourSynth4.h>

#include "unfleck/options.h"

typedef struct UfSignature {
    char text[4096];
} UfSignature;

UfSignature uf_vs_signature(UnfleckAlgorithm algorithm);

int uf_vs_read_options(const VSMap *in, UnfleckOptions *options, UnfleckError *error, VSCore *core,
                       const VSAPI *vs);

#endif
