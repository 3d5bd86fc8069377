// Writes each frame as a picture file. An image encoder's packet is the whole file.
#include "av/writers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "av/encoder.h"
#include "av/tracks.h"

enum { PATH_SIZE = 4096 };

typedef struct Pictures {
    Writer writer;
    Output *output;
    Encoder encoder;
    bool broken;
} Pictures;

// A sequence keeps the numbers of the input's files.
static int name_picture(const Output *output, int64_t frame, char *path, UnfleckError *error) {
    const int64_t number = output->input->first_picture + frame;
    if (number > INT_MAX ||
        av_get_frame_filename(path, PATH_SIZE, output->settings.path, (int)number) < 0)
        return fail(error, "the name is too long");
    return 0;
}

// Any of an input sequence's files may be in the way, not only its first.
static int check_not_input(const Output *output, int64_t frame, const char *path,
                           UnfleckError *error) {
    const Input *input = output->input;
    char source[PATH_SIZE];
    File file;
    if (!input->sequence ||
        av_get_frame_filename(source, PATH_SIZE, input->settings.path,
                              (int)(input->first_picture + frame)) < 0 ||
        !file_open(&file, source, O_RDONLY))
        return 0;
    const bool same = path_is_file(path, &file);
    file_close(&file);
    return same ? fail(error, "%s is the input; write to another file", path) : 0;
}

static int save(Output *output, int64_t frame, const AVPacket *packet, UnfleckError *error) {
    char path[PATH_SIZE];
    if (output->kind == OUTPUT_PICTURE)
        return file_write(&output->target.file, packet->data, (size_t)packet->size)
                   ? 0
                   : fail(error, "%s", strerror(errno));
    if (name_picture(output, frame, path, error) || check_not_input(output, frame, path, error))
        return FAILED;
    return target_save(path, output->settings.overwrite, output->input, packet->data,
                       (size_t)packet->size, error);
}

// The encoder works on several pictures at once, and gives them back in order.
static int save_encoded(Pictures *pictures, int code, UnfleckError *error) {
    Output *output = pictures->output;
    Writer *writer = &pictures->writer;
    AVPacket *packet = av_packet_alloc();
    int status = packet ? 0 : out_of_memory(error);
    while (!status && code >= 0 &&
           (code = avcodec_receive_packet(pictures->encoder.context, packet)) >= 0) {
        status = save(output, output->start + writer->frames, packet, error);
        writer->frames += !status;
    }
    av_packet_free(&packet);
    if (!status && code != AVERROR(EAGAIN) && code != AVERROR_EOF)
        status = fail_av(error, code);
    pictures->broken = status;
    return status;
}

static int prepare_frame(Writer *writer, const Frame *frame, UnfleckError *error) {
    Pictures *pictures = (Pictures *)writer;
    if (pictures->output->kind == OUTPUT_PICTURE && frame->number > pictures->output->start)
        return fail(error, "a picture holds one frame, and there are more; pick one with --start "
                           "and --end, or number the files as in %%04d.png");
    return encoder_prepare(&pictures->encoder, frame, error);
}

static int write_frame(Writer *writer, const Frame *frame, UnfleckError *error) {
    Pictures *pictures = (Pictures *)writer;
    log_reset();
    return save_encoded(pictures, encoder_send(&pictures->encoder, frame, 0), error);
}

static int finish(Writer *writer, UnfleckError *error) {
    Pictures *pictures = (Pictures *)writer;
    if (!pictures->broken &&
        save_encoded(pictures, avcodec_send_frame(pictures->encoder.context, NULL), error))
        return FAILED;
    return writer->frames ? 0 : fail(error, "the input has no frames");
}

static void free_writer(Writer *writer) {
    encoder_close(&((Pictures *)writer)->encoder);
    free(writer);
}

static const AVCodec *find_codec(const Output *output, const AVOutputFormat *format,
                                 UnfleckError *error) {
    const char *extension = path_extension(output->settings.path);
    if (output->settings.codec)
        return encoder_find(output->settings.codec, error);
    const AVCodec *codec = av_strcasecmp(extension, ".webp")
                               ? avcodec_find_encoder(av_guess_codec(format, NULL, extension, NULL,
                                                                     AVMEDIA_TYPE_VIDEO))
                               : avcodec_find_encoder_by_name("libwebp");
    if (!codec)
        set_error(error, "FFmpeg has no encoder for %s", extension);
    return codec;
}

int picture_writer_open(Output *output, const AVOutputFormat *format, UnfleckError *error) {
    Pictures *pictures = malloc(sizeof(*pictures));
    if (!pictures)
        return out_of_memory(error);
    *pictures = (Pictures){{write_frame, finish, free_writer, prepare_frame}, output};
    output->writer = &pictures->writer;
    const AVCodec *codec = find_codec(output, format, error);
    if (!codec || encoder_open(&pictures->encoder, output, codec,
                               codec->id == AV_CODEC_ID_WEBP ? "lossless=1" : NULL, NULL, error))
        return FAILED;
    encoder_name_losses(&pictures->encoder);
    name_frame_losses(av_reader_of(output->input), codec, output->name);
    return 0;
}
