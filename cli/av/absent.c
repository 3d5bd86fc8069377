// A build without FFmpeg.
#include "av/av.h"

#include "message.h"

const char av_output_advice[] = "this build has no FFmpeg, and writes only .y4m";

int av_find_sequence(Input *input, UnfleckError *error) {
    (void)input, (void)error;
    return FAILED;
}

int av_input_open(Input *input, const char *start, size_t size, UnfleckError *error) {
    (void)input, (void)start, (void)size;
    return fail(error, "it is not y4m, and this build has no FFmpeg; pipe it in with "
                       "ffmpeg -i FILE -f yuv4mpegpipe -strict -1 -");
}

OutputKind av_output_kind(const char *path) {
    (void)path;
    return OUTPUT_UNKNOWN;
}

bool av_output_stores_turn(const char *path) {
    (void)path;
    return false;
}

int av_writer_open(Output *output, UnfleckError *error) {
    (void)output;
    return fail(error, "%s", av_output_advice);
}

int av_rgb_y4m_writer_open(Output *output, UnfleckError *error) {
    return av_writer_open(output, error);
}

void av_name_losses(const Output *output) {
    (void)output;
}
