// Options as scripts give them, in VapourSynth or with numpy. They follow av-denoise's plugin:
// names have underscores, and sigma runs from 0 to 1.
#ifndef UF_VAPOURSYNTH_NAMES_H
#define UF_VAPOURSYNTH_NAMES_H

#include "unfleck/options.h"

typedef struct UfName {
    char text[64];
} UfName;

UfName uf_script_name(const UnfleckOption *option);

int uf_script_set_text(UnfleckOptions *options, const char *name, const char *value,
                       UnfleckError *error);
int uf_script_set_number(UnfleckOptions *options, const char *name, double value,
                         UnfleckError *error);

// Makes a message from the library name options as a script does.
void uf_script_reword(UnfleckError *error);

#endif
