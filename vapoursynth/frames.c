#include "frames.h"

#include <VSHelper4.h>

#include "error.h"
#include "names.h"

UnfleckError uf_vs_message(const char *function, const char *cause) {
    UnfleckError error;
    uf_fail(&error, UNFLECK_ERR_ARGUMENT, "unfleck.%s: %s", function, cause);
    uf_script_reword(&error);
    return error;
}

int uf_vs_format(const VSVideoInfo *clip, UnfleckFormat *format, UnfleckError *error,
                 const VSAPI *vs) {
    const VSVideoFormat *given = &clip->format;
    if (!vsh_isConstantVideoFormat(clip))
        return uf_fail(error, UNFLECK_ERR_ARGUMENT, "the clip must have one format and one size");
    if (given->sampleType == stFloat ? given->bitsPerSample != 32 : given->bitsPerSample > 16) {
        char name[32];
        vs->getVideoFormatName(given, name);
        return uf_fail(error, UNFLECK_ERR_ARGUMENT,
                       "samples must be 8 to 16-bit integers or 32-bit floats, not %s", name);
    }
    *format = (UnfleckFormat){
        .width = clip->width,
        .height = clip->height,
        .family = given->colorFamily == cfGray  ? UNFLECK_GRAY
                  : given->colorFamily == cfRGB ? UNFLECK_RGB
                                                : UNFLECK_YUV,
        .chroma_shift_x = given->subSamplingW,
        .chroma_shift_y = given->subSamplingH,
        .depth = given->bitsPerSample,
    };
    return UNFLECK_OK;
}

bool uf_vs_flag(const VSMap *properties, const char *key, const VSAPI *vs) {
    int missing;
    return vs->mapGetInt(properties, key, 0, &missing) > 0;
}

bool uf_vs_interlaced(const VSMap *properties, const VSAPI *vs) {
    return uf_vs_flag(properties, "_FieldBased", vs);
}

// _Range replaced _ColorRange in R74, with the meanings of 0 and 1 swapped.
bool uf_vs_full_range(const VSMap *properties, const VSAPI *vs) {
    int missing;
    const bool limited = vs->mapGetInt(properties, "_ColorRange", 0, &missing);
    return missing ? uf_vs_flag(properties, "_Range", vs) : !limited;
}

UnfleckPicture uf_vs_view(const VSFrame *frame, const VSAPI *vs) {
    UnfleckPicture view = {0};
    for (int plane = 0; plane < vs->getVideoFrameFormat(frame)->numPlanes; plane++) {
        view.data[plane] = (void *)vs->getReadPtr(frame, plane);
        view.stride[plane] = vs->getStride(frame, plane);
    }
    return view;
}

static size_t row_bytes(const VSFrame *frame, int plane, const VSAPI *vs) {
    return (size_t)vs->getFrameWidth(frame, plane) * vs->getVideoFrameFormat(frame)->bytesPerSample;
}

void uf_vs_copy_in(UnfleckPicture *picture, const VSFrame *frame, const VSAPI *vs) {
    for (int plane = 0; plane < vs->getVideoFrameFormat(frame)->numPlanes; plane++)
        vsh_bitblt(picture->data[plane], picture->stride[plane], vs->getReadPtr(frame, plane),
                   vs->getStride(frame, plane), row_bytes(frame, plane, vs),
                   vs->getFrameHeight(frame, plane));
}

VSFrame *uf_vs_copy_out(const UnfleckPicture *picture, const VSMap *properties,
                        const VSVideoInfo *clip, VSCore *core, const VSAPI *vs) {
    VSFrame *frame = vs->newVideoFrame(&clip->format, clip->width, clip->height, NULL, core);
    VSMap *kept = vs->getFramePropertiesRW(frame);
    vs->copyMap(properties, kept);
    vs->mapSetInt(kept, UF_PROP_SCENE_START, picture->scene_start, maReplace);
    vs->mapDeleteKey(kept, UF_PROP_SIGMA);
    for (int plane = 0; plane < clip->format.numPlanes; plane++) {
        vsh_bitblt(vs->getWritePtr(frame, plane), vs->getStride(frame, plane), picture->data[plane],
                   picture->stride[plane], row_bytes(frame, plane, vs),
                   vs->getFrameHeight(frame, plane));
        if (picture->noise)
            vs->mapSetFloat(kept, UF_PROP_SIGMA, picture->noise[plane].sigma / 255.0, maAppend);
    }
    return frame;
}
