// Encodes the video into a container, with the input's other streams between its packets.
#include "av/writers.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "av/encoder.h"
#include "av/pixels.h"
#include "av/tracks.h"

typedef struct Container {
    Writer writer;
    const Output *output;
    char *url;
    AVFormatContext *muxer;
    Encoder encoder;
    Tracks tracks;
    AVPacket *packet;
    Time end;              // In the input's time.
    int64_t last_duration; // In the encoder's time.
    bool broken;
} Container;

// In the order of preference.
static const struct {
    const char *name, *options, *field_options;
} lossless_codecs[] = {
    {"ffv1", NULL},
    // FFmpeg does not decode predicted fields back to the samples that x264 was given.
    {"libx264", "qp=0:preset=veryfast", "qp=0:preset=veryfast:g=1"},
    {"libx264rgb", "qp=0:preset=veryfast", "qp=0:preset=veryfast:g=1"},
    {"libvpx-vp9", "lossless=1:row-mt=1:cpu-used=4"},
    {"libx265", "preset=veryfast:x265-params='lossless=1:log-level=error'"},
    {"libaom-av1", "crf=0:cpu-used=6:aom-params='lossless=1'"},
};

static int try_codec(Container *container, const AVCodec *codec, const char *options,
                     UnfleckError *error) {
    const AVOutputFormat *format = container->muxer->oformat;
    encoder_close(&container->encoder);
    if (encoder_open(&container->encoder, container->output, codec, options, format, error))
        return FAILED;
    return tracks_can_hold(format, container->encoder.context)
               ? 0
               : fail(error, "%s cannot hold %s", format->name, codec->name);
}

// First one that takes the samples as they are, and then one that takes them converted.
static int open_lossless_encoder(Container *container, UnfleckError *error) {
    const Clip *clip = &container->output->clip;
    UnfleckError first = {""};
    for (int exact = 1; exact >= 0; exact--)
        for (size_t i = 0; i < FF_ARRAY_ELEMS(lossless_codecs); i++) {
            const AVCodec *codec = avcodec_find_encoder_by_name(lossless_codecs[i].name);
            if (!codec ||
                pixels_match(converter_choose(clip, codec_pixel_formats(codec)), clip) != exact)
                continue;
            const char *fields = clip->format.interlaced ? lossless_codecs[i].field_options : NULL;
            if (!try_codec(container, codec, fields ? fields : lossless_codecs[i].options, error))
                return 0;
            if (!*first.message)
                first = *error;
        }
    const bool matroska = !strcmp(container->muxer->oformat->name, "matroska");
    return fail(error, "no lossless encoder fits (%s); name one with --codec, or write %s",
                first.message, matroska ? ".y4m" : ".mkv");
}

static int open_encoder(Container *container, UnfleckError *error) {
    const OutputSettings *settings = &container->output->settings;
    if (!settings->codec && settings->codec_options)
        return fail(error, "--codec-options needs --codec");
    if (!settings->codec)
        return open_lossless_encoder(container, error);
    const AVCodec *codec = encoder_find(settings->codec, error);
    return codec ? try_codec(container, codec, NULL, error) : FAILED;
}

static int write_video_packet(Container *container) {
    AVPacket *packet = container->packet;
    const AVStream *video = container->tracks.video;
    const AVRational base = container->encoder.context->time_base;
    const int64_t dts = packet->dts != AV_NOPTS_VALUE ? packet->dts : packet->pts;
    Time limit = container->tracks.shift;
    limit.ticks = av_sat_add64(limit.ticks, av_rescale_q(dts, base, limit.base));
    const int code = tracks_write(&container->tracks, limit);
    // Muxers take durations from the next timestamp, so only the last one matters.
    if (!packet->duration)
        packet->duration = container->last_duration;
    av_packet_rescale_ts(packet, base, video->time_base);
    packet->stream_index = video->index;
    return code < 0 ? code : av_interleaved_write_frame(container->muxer, packet);
}

static int drain_encoder(Container *container) {
    int code;
    while ((code = avcodec_receive_packet(container->encoder.context, container->packet)) >= 0)
        if ((code = write_video_packet(container)) < 0)
            return code;
    return code == AVERROR(EAGAIN) || code == AVERROR_EOF ? 0 : code;
}

static int prepare_frame(Writer *writer, const Frame *frame, UnfleckError *error) {
    return encoder_prepare(&((Container *)writer)->encoder, frame, error);
}

static int write_frame(Writer *writer, const Frame *frame, UnfleckError *error) {
    Container *container = (Container *)writer;
    const AvBaggage *baggage = av_baggage_of(frame);
    if (!writer->frames && (frame->number || counts_frames(container->muxer->oformat))) {
        container->tracks.shift.ticks = baggage ? baggage->frame->pts : frame->number;
        if (baggage)
            demuxer_drop_others(container->tracks.demuxer, container->tracks.shift);
    }
    container->end.ticks = baggage ? baggage->end_pts : INT64_MAX;
    container->last_duration =
        av_rescale_q(baggage ? FRAME_DURATION(baggage->frame) : 1, container->end.base,
                     container->encoder.context->time_base);
    log_reset();
    int code = encoder_send(&container->encoder, frame, container->tracks.shift.ticks);
    if (code >= 0)
        code = drain_encoder(container);
    container->broken = code < 0;
    writer->frames++;
    if (code == AVERROR_INVALIDDATA && container->tracks.carried)
        return fail(error,
                    "another stream of the input is damaged (%s); --allow-damage goes on "
                    "regardless",
                    log_cause(code));
    return code < 0 ? fail_av(error, code) : 0;
}

static bool is_excerpt(const Output *output) {
    return output->start > 0 || output->end >= 0;
}

static int write_tail(Container *container) {
    Tracks *tracks = &container->tracks;
    int code = avcodec_send_frame(container->encoder.context, NULL);
    if (code >= 0)
        code = drain_encoder(container);
    if (code < 0 || !container->writer.frames)
        return code;
    if (tracks->carried)
        demuxer_read_past(tracks->demuxer, container->end);
    code = tracks_write(tracks, container->end);
    if (code >= 0)
        code = tracks_flush(tracks);
    // Only now is it known where the excerpt ends.
    if (code >= 0 && is_excerpt(container->output))
        code = tracks_add_chapters(tracks, container->end);
    return code;
}

// After a failed write, only the file knows how many frames reached it.
static int64_t count_frames(const Container *container) {
    AVFormatContext *file = NULL;
    AVPacket *packet = container->packet;
    int64_t count = 0;
    av_packet_unref(packet);
    if (!container->output->target.partial ||
        avformat_open_input(&file, container->url, NULL, NULL) < 0)
        return 0;
    for (; av_read_frame(file, packet) >= 0; av_packet_unref(packet))
        count += file->streams[packet->stream_index]->codecpar->codec_id ==
                     container->encoder.context->codec_id &&
                 !(packet->flags & AV_PKT_FLAG_CORRUPT);
    avformat_close_input(&file);
    return count;
}

static int finish(Writer *writer, UnfleckError *error) {
    Container *container = (Container *)writer;
    log_reset();
    const int tail = container->broken ? 0 : write_tail(container);
    const int trailer = av_write_trailer(container->muxer);
    const int closing = avio_closep(&container->muxer->pb);
    const int code = tail < 0 ? tail : trailer < 0 ? trailer : closing;
    const int status = code < 0 ? fail_av(error, code) : 0;
    if (status || container->broken)
        writer->frames = count_frames(container);
    return status;
}

static void free_writer(Writer *writer) {
    Container *container = (Container *)writer;
    tracks_close(&container->tracks);
    encoder_close(&container->encoder);
    if (container->muxer)
        avio_closep(&container->muxer->pb);
    avformat_free_context(container->muxer);
    av_packet_free(&container->packet);
    av_free(container->url);
    free(container);
}

static int write_head(Container *container) {
    AVFormatContext *muxer = container->muxer;
    // Packets arrive in order, so the muxer need not hold ten seconds of video for a subtitle.
    muxer->max_interleave_delta = AV_TIME_BASE / 2;
    // Or an audio encoder's lead-in would move the video's timestamps.
    if (av_match_name(muxer->oformat->name, "matroska,webm"))
        muxer->avoid_negative_ts = AVFMT_AVOID_NEG_TS_DISABLED;
    int code =
        tracks_open(&container->tracks, muxer, container->encoder.context, container->output);
    container->tracks.shift = (Time){0, container->encoder.input_base};
    if (code >= 0 && !is_excerpt(container->output))
        code = tracks_add_chapters(&container->tracks, container->end);
    log_reset();
    if (code >= 0)
        code = avio_open(&muxer->pb, container->url, AVIO_FLAG_WRITE);
    if (code >= 0)
        code = avformat_write_header(muxer, NULL);
    return code < 0 ? code : tracks_write_covers(&container->tracks);
}

int container_writer_open(Output *output, const AVOutputFormat *format, UnfleckError *error) {
    const Target *target = &output->target;
    Container *container = malloc(sizeof(*container));
    if (!container)
        return out_of_memory(error);
    *container = (Container){
        .writer = {write_frame, finish, free_writer, prepare_frame},
        .output = output,
        .url = av_asprintf("file:%s", target->partial ? target->partial : target->path),
        .packet = av_packet_alloc(),
    };
    output->writer = &container->writer;
    if (!container->url || !container->packet ||
        avformat_alloc_output_context2(&container->muxer, format, NULL, container->url) < 0)
        return out_of_memory(error);
    if (open_encoder(container, error))
        return FAILED;
    encoder_name_losses(&container->encoder);
    container->end = (Time){INT64_MAX, container->encoder.input_base};
    const int code = write_head(container);
    return code < 0 ? fail_av(error, code) : 0;
}
