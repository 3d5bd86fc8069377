// Our frames as FFmpeg's, in the pixel format that an encoder wants.
#ifndef CLI_AV_CONVERTER_H
#define CLI_AV_CONVERTER_H

#include <libswscale/swscale.h>

#include "av/compat.h"

typedef struct Converter {
    Clip from;
    Clip to; // With the colour tags of the converted frames.
    enum AVPixelFormat planar, format;
    struct SwsContext *scaler; // NULL if the samples are only rearranged.
} Converter;

// The format of the list, which may be NULL for any, that loses least of the clip.
enum AVPixelFormat converter_choose(const Clip *clip, const enum AVPixelFormat *formats);

// With `jpeg`, YUV comes out in JPEG's matrix and range. Call converter_close() even if it fails.
int converter_open(Converter *converter, const Clip *clip, enum AVPixelFormat format, bool jpeg,
                   UnfleckError *error);
void converter_close(Converter *converter);

// Gives a new frame with the picture and no properties, or NULL if memory runs out.
AVFrame *converter_run(Converter *converter, const Frame *frame);

#endif
