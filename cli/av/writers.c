// Which writer a name stands for.
#include "av/writers.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "av/av.h"
#include "av/log.h"

const char av_output_advice[] = "end it in .mkv, .mp4, .y4m, .png or the like";

// By the extension alone. WebP is a picture, though it has a muxer of its own.
static const AVOutputFormat *format_of(const char *path) {
    const char *extension = path_extension(path);
    log_reset();
    return av_guess_format(av_strcasecmp(extension, ".webp") ? NULL : "image2", extension, NULL);
}

OutputKind av_output_kind(const char *path) {
    const AVOutputFormat *format = format_of(path);
    if (format && !strcmp(format->name, "image2"))
        return av_filename_number_test(path) ? OUTPUT_SEQUENCE : OUTPUT_PICTURE;
    // A format that opens files of its own, such as HLS, could not be renamed when whole.
    return format && format->video_codec && !(format->flags & AVFMT_NOFILE) ? OUTPUT_CONTAINER
                                                                            : OUTPUT_UNKNOWN;
}

bool av_output_stores_turn(const char *path) {
    return av_match_name(format_of(path)->name,
                         FFMPEG_6_1 ? "mp4,mov,ipod,3gp,matroska,webm" : "mp4,mov,ipod,3gp");
}

int av_writer_open(Output *output, UnfleckError *error) {
    const AVOutputFormat *format = format_of(output->settings.path);
    return output->kind == OUTPUT_CONTAINER ? container_writer_open(output, format, error)
                                            : picture_writer_open(output, format, error);
}
