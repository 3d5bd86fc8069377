// y4m has no RGB, so RGB goes out as YUV 4:4:4.
#include "av/av.h"

#include <stdlib.h>

#include "av/converter.h"
#include "av/pixels.h"
#include "message.h"
#include "y4m/y4m.h"

typedef struct RgbWriter {
    Writer writer;
    Writer *y4m;
    Converter converter;
} RgbWriter;

static int write_frame(Writer *writer, const Frame *frame, UnfleckError *error) {
    RgbWriter *rgb = (RgbWriter *)writer;
    AVFrame *converted = converter_run(&rgb->converter, frame);
    if (!converted)
        return out_of_memory(error);
    Frame yuv = *frame;
    for (int i = 0; i < 3; i++) {
        yuv.picture.data[i] = converted->data[i];
        yuv.picture.stride[i] = converted->linesize[i];
    }
    const int status = rgb->y4m->write(rgb->y4m, &yuv, error);
    writer->frames = rgb->y4m->frames;
    av_frame_free(&converted);
    return status;
}

static int finish(Writer *writer, UnfleckError *error) {
    Writer *y4m = ((RgbWriter *)writer)->y4m;
    return y4m->finish(y4m, error);
}

static void free_writer(Writer *writer) {
    RgbWriter *rgb = (RgbWriter *)writer;
    if (rgb->y4m)
        rgb->y4m->free(rgb->y4m);
    converter_close(&rgb->converter);
    free(rgb);
}

int av_rgb_y4m_writer_open(Output *output, UnfleckError *error) {
    RgbWriter *rgb = malloc(sizeof(*rgb));
    if (!rgb)
        return out_of_memory(error);
    *rgb = (RgbWriter){{write_frame, finish, free_writer}};
    output->writer = &rgb->writer;
    // The alpha plane goes round the conversion.
    Clip colour = output->clip;
    colour.alpha = false;
    Clip yuv = colour;
    yuv.format.family = UNFLECK_YUV;
    yuv.format.depth = FFMIN(yuv.format.depth, 16);
    if (converter_open(&rgb->converter, &colour, pixels_planar(&yuv), false, error))
        return FAILED;
    yuv = rgb->converter.to;
    yuv.alpha = output->clip.alpha;
    say("y4m cannot hold RGB; converting to limited-range %s, matrix %s",
        av_get_pix_fmt_name(rgb->converter.format), av_color_space_name(yuv.matrix));
    return y4m_writer_open(&rgb->y4m, &yuv, &output->target.file, error);
}
