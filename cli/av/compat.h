// FFmpeg 5.1 and later behind one set of names.
#ifndef CLI_AV_COMPAT_H
#define CLI_AV_COMPAT_H

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

#include "clip.h"

#define FFMPEG_6_1 (LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 16, 100))
#define FFMPEG_7_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100))

#if FFMPEG_6_1
#define FRAME_DURATION(frame) ((frame)->duration)

static inline const AVPacketSideData *stream_side_data(const AVStream *stream, int *count) {
    *count = stream->codecpar->nb_coded_side_data;
    return stream->codecpar->coded_side_data;
}

static inline uint8_t *stream_new_side_data(AVStream *stream, enum AVPacketSideDataType type,
                                            size_t size) {
    AVCodecParameters *codec = stream->codecpar;
    const AVPacketSideData *data =
        av_packet_side_data_new(&codec->coded_side_data, &codec->nb_coded_side_data, type, size, 0);
    return data ? data->data : NULL;
}

static inline FieldOrder frame_field_order(const AVFrame *frame) {
    return !(frame->flags & AV_FRAME_FLAG_INTERLACED)     ? PROGRESSIVE
           : frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST ? TOP_FIRST
                                                          : BOTTOM_FIRST;
}

// Clears the frame's other flags.
static inline void frame_set_field_order(AVFrame *frame, FieldOrder order) {
    frame->flags = (order > PROGRESSIVE ? AV_FRAME_FLAG_INTERLACED : 0) |
                   (order == TOP_FIRST ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
}
#else
#define FRAME_DURATION(frame) ((frame)->pkt_duration)

static inline const AVPacketSideData *stream_side_data(const AVStream *stream, int *count) {
    *count = stream->nb_side_data;
    return stream->side_data;
}

static inline uint8_t *stream_new_side_data(AVStream *stream, enum AVPacketSideDataType type,
                                            size_t size) {
    return av_stream_new_side_data(stream, type, size);
}

static inline FieldOrder frame_field_order(const AVFrame *frame) {
    return !frame->interlaced_frame ? PROGRESSIVE
           : frame->top_field_first ? TOP_FIRST
                                    : BOTTOM_FIRST;
}

static inline void frame_set_field_order(AVFrame *frame, FieldOrder order) {
    frame->flags = 0;
    frame->interlaced_frame = order > PROGRESSIVE;
    frame->top_field_first = order == TOP_FIRST;
}
#endif

// NULL if the encoder takes any.
static inline const enum AVPixelFormat *codec_pixel_formats(const AVCodec *codec) {
#if FFMPEG_7_1
    const void *formats = NULL;
    avcodec_get_supported_config(NULL, codec, AV_CODEC_CONFIG_PIX_FORMAT, 0, &formats, NULL);
    return formats;
#else
    return codec->pix_fmts;
#endif
}

// Whether the stream is one piece of a picture, as in a phone's HEIC.
static inline bool is_tile(const AVFormatContext *format, const AVStream *stream) {
#if FFMPEG_7_1
    for (unsigned i = 0; i < format->nb_stream_groups; i++) {
        const AVStreamGroup *group = format->stream_groups[i];
        for (unsigned j = 0; j < group->nb_streams; j++)
            if (group->type == AV_STREAM_GROUP_PARAMS_TILE_GRID && group->streams[j] == stream)
                return true;
    }
#else
    (void)format, (void)stream;
#endif
    return false;
}

static inline const AVPacketSideData *stream_find_side_data(const AVStream *stream,
                                                            enum AVPacketSideDataType type) {
    int count;
    const AVPacketSideData *data = stream_side_data(stream, &count);
    for (int i = 0; i < count; i++)
        if (data[i].type == type)
            return &data[i];
    return NULL;
}

#endif
