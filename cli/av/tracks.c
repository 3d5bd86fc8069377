#include "av/tracks.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#define MP4_FAMILY "mp4,mov,ipod"

enum { LONGEST_LEAD_IN_MS = 150 };

typedef enum Way { WAY_COPY, WAY_ATTACH, WAY_RECODE } Way;

static bool is_cover(const AVStream *stream) {
    return stream->disposition & AV_DISPOSITION_ATTACHED_PIC;
}

static AVStream *add_encoded(AVFormatContext *muxer, const AVCodecContext *encoder) {
    AVStream *stream = avformat_new_stream(muxer, NULL);
    if (!stream || avcodec_parameters_from_context(stream->codecpar, encoder) < 0)
        return NULL;
    stream->time_base = encoder->time_base;
    // Apple's players take no other tag.
    if (encoder->codec_id == AV_CODEC_ID_HEVC && av_match_name(muxer->oformat->name, "mp4,mov"))
        stream->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
    stream->avg_frame_rate = encoder->framerate;
    stream->sample_aspect_ratio = encoder->sample_aspect_ratio;
    return stream;
}

static AVStream *add_copy(AVFormatContext *muxer, const AVStream *from) {
    AVStream *stream = avformat_new_stream(muxer, NULL);
    if (!stream || avcodec_parameters_copy(stream->codecpar, from->codecpar) < 0)
        return NULL;
    stream->codecpar->codec_tag = 0;
    stream->time_base = from->time_base;
    stream->avg_frame_rate = from->avg_frame_rate;
    stream->sample_aspect_ratio = from->sample_aspect_ratio;
    int count;
    const AVPacketSideData *data = stream_side_data(from, &count);
    for (int i = 0; i < count; i++)
        if (copy_side_data(stream, data[i].type, data[i].data, data[i].size) < 0)
            return NULL;
    return stream;
}

// Matroska keeps cover art as an attached file, though FFmpeg reads it as a video stream.
static AVStream *add_attachment(AVFormatContext *muxer, const AVStream *from) {
    const AVPacket *picture = &from->attached_pic;
    const AVCodecDescriptor *about = avcodec_descriptor_get(from->codecpar->codec_id);
    AVStream *stream = avformat_new_stream(muxer, NULL);
    uint8_t *data = stream ? av_mallocz(picture->size + AV_INPUT_BUFFER_PADDING_SIZE) : NULL;
    if (!data)
        return NULL;
    AVCodecParameters *codec = stream->codecpar;
    codec->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    codec->codec_id = from->codecpar->codec_id;
    codec->extradata = picture->size ? memcpy(data, picture->data, (size_t)picture->size) : data;
    codec->extradata_size = picture->size;
    const char *name = about && about->id != AV_CODEC_ID_MJPEG ? about->name : "jpg";
    av_dict_set(&stream->metadata, "filename", av_asprintf("cover.%s", name),
                AV_DICT_DONT_STRDUP_VAL);
    return stream;
}

static AVStream *add_stream(AVFormatContext *muxer, const AVStream *from, Way way,
                            const Recoder *recoder) {
    AVStream *stream = way == WAY_COPY     ? add_copy(muxer, from)
                       : way == WAY_ATTACH ? add_attachment(muxer, from)
                                           : add_encoded(muxer, recoder->encoder);
    if (!stream || av_dict_copy(&stream->metadata, from->metadata, 0) < 0)
        return NULL;
    stream->disposition = way == WAY_ATTACH ? 0 : from->disposition;
    return stream;
}

// A bare stream and a transport stream take anything, as data that nothing can play.
static bool is_playable(const AVOutputFormat *format, const AVCodecParameters *codec) {
    if (format->flags & AVFMT_NOTIMESTAMPS && !format->codec_tag)
        return codec->codec_id == format->video_codec;
    if (!strcmp(format->name, "mpegts"))
        return av_match_name(avcodec_get_name(codec->codec_id),
                             "h264,hevc,vvc,mpeg1video,mpeg2video,mpeg4,vc1,aac,aac_latm,ac3,eac3,"
                             "mp2,mp3,opus,dts,truehd,dvb_subtitle,dvb_teletext,klv,timed_id3");
    return codec->codec_type != AVMEDIA_TYPE_DATA ||
           avformat_query_codec(format, codec->codec_id, FF_COMPLIANCE_NORMAL) == 1;
}

// Only writing a header tells: avformat_query_codec() is wrong both ways for common formats.
static bool try_header(const AVOutputFormat *format, const AVCodecContext *video,
                       const AVStream *from, Way way, const Recoder *recoder) {
    AVFormatContext *muxer;
    if (avformat_alloc_output_context2(&muxer, format, NULL, NULL) < 0)
        return false;
    const AVStream *last = add_encoded(muxer, video);
    if (last && from)
        last = add_stream(muxer, from, way, recoder);
    const bool held = last && is_playable(format, last->codecpar) &&
                      avio_open_dyn_buf(&muxer->pb) >= 0 && avformat_write_header(muxer, NULL) >= 0;
    AVIOContext *io = muxer->pb;
    uint8_t *written = NULL;
    avformat_free_context(muxer);
    if (io)
        avio_close_dyn_buf(io, &written);
    av_free(written);
    return held;
}

bool tracks_can_hold(const AVOutputFormat *format, const AVCodecContext *video) {
    return try_header(format, video, NULL, WAY_COPY, NULL);
}

static bool find_way(const AVOutputFormat *format, const AVCodecContext *video,
                     const AVStream *from, Way *way, Recoder *recoder) {
    *way = is_cover(from) && !av_match_name(format->name, "mp4,ipod") ? WAY_ATTACH : WAY_COPY;
    const bool attachment =
        *way == WAY_ATTACH || from->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT;
    if (attachment && strcmp(format->name, "matroska") != 0)
        return false;
    if (try_header(format, video, from, *way, NULL))
        return true;
    *way = WAY_RECODE;
    for (int choice = 0; recoder_open(recoder, from, choice); choice++)
        if (try_header(format, video, from, *way, recoder))
            return true;
    return false;
}

// An MP4's chapters and its timecode also show as streams.
static bool is_made_again(const Tracks *tracks, const AVStream *stream) {
    const AVCodecParameters *codec = stream->codecpar;
    if (codec->codec_type == AVMEDIA_TYPE_DATA && codec->codec_tag == MKTAG('t', 'e', 'x', 't'))
        return tracks->demuxer->format->nb_chapters;
    return codec->codec_tag == MKTAG('t', 'm', 'c', 'd') &&
           av_match_name(tracks->muxer->oformat->name, "mp4,mov") &&
           av_dict_get(tracks->demuxer->video->metadata, "timecode", NULL, 0);
}

static int carry(Tracks *tracks, const AVCodecContext *video, const AVStream *from,
                 const char *target) {
    Track *track = &tracks->tracks[from->index];
    char name[96] = "";
    Way way;
    if (is_made_again(tracks, from))
        return 0;
    append_stream_name(name, sizeof(name), from);
    if (!find_way(tracks->muxer->oformat, video, from, &way, &track->recoder)) {
        say("%s cannot hold %s; leaving it out", target, name);
        return 0;
    }
    if (way == WAY_RECODE)
        say("%s cannot hold %s; rewriting it as %s", target, name,
            avcodec_get_name(track->recoder.encoder->codec_id));
    AVStream *stream = add_stream(tracks->muxer, from, way, &track->recoder);
    if (stream && stream->codecpar->codec_type != AVMEDIA_TYPE_ATTACHMENT) {
        track->all = tracks;
        track->stream = stream;
        track->last_dts = AV_NOPTS_VALUE;
        tracks->carried++;
    }
    return stream ? 0 : AVERROR(ENOMEM);
}

int tracks_open(Tracks *tracks, AVFormatContext *muxer, const AVCodecContext *video,
                const Output *output) {
    AvReader *reader = av_reader_of(output->input);
    *tracks = (Tracks){.muxer = muxer};
    if (!reader)
        return (tracks->video = add_encoded(muxer, video)) ? 0 : AVERROR(ENOMEM);
    const Demuxer *demuxer = tracks->demuxer = &reader->demuxer;
    tracks->tracks = calloc((size_t)demuxer->stream_count, sizeof(*tracks->tracks));
    if (!tracks->tracks)
        return AVERROR(ENOMEM);
    tracks->count = demuxer->stream_count;
    int code = av_dict_copy(&muxer->metadata, demuxer->format->metadata, 0);
    for (int i = 0; code >= 0 && i < tracks->count; i++) {
        const AVStream *from = demuxer->format->streams[i];
        if (from != demuxer->video)
            code = carry(tracks, video, from, output->name);
        else if ((tracks->video = add_encoded(muxer, video)))
            code = copy_video_tags(tracks->video, reader, output);
        else
            code = AVERROR(ENOMEM);
    }
    if (demuxer->format->nb_chapters &&
        !av_match_name(muxer->oformat->name, "matroska,webm,mp4,mov,ipod,nut,ogg,ogv,asf"))
        say("%s cannot hold chapters; leaving them out", output->name);
    name_frame_losses(reader, video->codec, output->name);
    return code;
}

void tracks_close(Tracks *tracks) {
    for (int i = 0; i < tracks->count; i++)
        recoder_close(&tracks->tracks[i].recoder);
    free(tracks->tracks);
}

int tracks_write_covers(Tracks *tracks) {
    int code = 0;
    for (int i = 0; code >= 0 && i < tracks->count; i++) {
        Track *track = &tracks->tracks[i];
        if (!track->stream || !is_cover(track->stream))
            continue;
        AVPacket *packet = av_packet_clone(&tracks->demuxer->format->streams[i]->attached_pic);
        if (!packet)
            return AVERROR(ENOMEM);
        packet->stream_index = track->stream->index;
        packet->pts = packet->dts = 0;
        code = av_interleaved_write_frame(tracks->muxer, packet);
        av_packet_free(&packet);
        track->stream = NULL;
    }
    return code;
}

// Matroska's times include Opus's delay, which FFmpeg 5 takes off but does not put back.
static int64_t opus_delay(const Track *track, AVRational base) {
    const AVCodecParameters *codec = track->stream->codecpar;
    if (LIBAVFORMAT_VERSION_MAJOR > 59 || codec->codec_id != AV_CODEC_ID_OPUS ||
        !av_match_name(track->all->muxer->oformat->name, "matroska,webm"))
        return 0;
    return av_rescale_q(codec->initial_padding, (AVRational){1, 48000}, base);
}

static void retime(const Track *track, AVPacket *packet) {
    const Time shift = track->all->shift;
    const int64_t ticks = av_rescale_q(shift.ticks, shift.base, packet->time_base) -
                          opus_delay(track, packet->time_base);
    if (packet->pts != AV_NOPTS_VALUE)
        packet->pts = av_sat_sub64(packet->pts, ticks);
    if (packet->dts != AV_NOPTS_VALUE)
        packet->dts = av_sat_sub64(packet->dts, ticks);
    av_packet_rescale_ts(packet, packet->time_base, track->stream->time_base);
    packet->time_base = track->stream->time_base;
}

// A muxer stops at a time that is missing or steps back, and real files have both.
static void keep_in_order(const AVOutputFormat *format, Track *track, AVPacket *packet) {
    const bool first = track->last_dts == AV_NOPTS_VALUE;
    if (first && packet->dts == AV_NOPTS_VALUE && packet->pts == AV_NOPTS_VALUE)
        packet->dts = 0;
    if (!first && (packet->dts != AV_NOPTS_VALUE || packet->pts == AV_NOPTS_VALUE))
        packet->dts = FFMAX(packet->dts,
                            av_sat_add64(track->last_dts, !(format->flags & AVFMT_TS_NONSTRICT)));
    // A missing time is less than any other.
    packet->pts = FFMAX(packet->pts, packet->dts);
    if (packet->dts != AV_NOPTS_VALUE)
        track->last_dts = packet->dts;
}

// A trimmed MP4 keeps the sound from before its start, and hides it. Other formats would play it,
// so they get only what a decoder needs to warm up.
static bool is_trimmed_off(const AVOutputFormat *format, const AVPacket *packet) {
    return packet->flags & AV_PKT_FLAG_DISCARD && !av_match_name(format->name, MP4_FAMILY) &&
           av_compare_ts(packet->pts, packet->time_base, -LONGEST_LEAD_IN_MS,
                         (AVRational){1, 1000}) < 0;
}

static int write_packet(void *cookie, AVPacket *packet) {
    Track *track = cookie;
    AVFormatContext *muxer = track->all->muxer;
    retime(track, packet);
    keep_in_order(muxer->oformat, track, packet);
    packet->stream_index = track->stream->index;
    packet->pos = -1;
    return av_interleaved_write_frame(muxer, packet);
}

static int recode(Track *track, AVPacket *packet) {
    track->recoder.write = write_packet;
    track->recoder.cookie = track;
    return recoder_run(&track->recoder, packet);
}

int tracks_write(Tracks *tracks, Time limit) {
    int code = 0;
    for (AVPacket *packet;
         code >= 0 && tracks->demuxer && (packet = demuxer_take_other(tracks->demuxer, limit));) {
        Track *track = &tracks->tracks[packet->stream_index];
        if (track->stream && !is_trimmed_off(tracks->muxer->oformat, packet))
            code = track->recoder.encoder ? recode(track, packet) : write_packet(track, packet);
        if (code == AVERROR_INVALIDDATA && tracks->demuxer->input->settings.allow_damage)
            code = 0;
        av_packet_free(&packet);
    }
    return code;
}

int tracks_flush(Tracks *tracks) {
    int code = 0;
    for (int i = 0; code >= 0 && i < tracks->count; i++)
        if (tracks->tracks[i].recoder.encoder)
            code = recode(&tracks->tracks[i], NULL);
    return code;
}

int tracks_add_chapters(Tracks *tracks, Time end) {
    const Time start = tracks->shift;
    const AVFormatContext *input = tracks->demuxer ? tracks->demuxer->format : NULL;
    AVFormatContext *muxer = tracks->muxer;
    if (!input || !input->nb_chapters)
        return 0;
    muxer->chapters = av_calloc(input->nb_chapters, sizeof(AVChapter *));
    for (unsigned i = 0; muxer->chapters && i < input->nb_chapters; i++) {
        const AVChapter *from = input->chapters[i];
        const int64_t first = av_rescale_q(start.ticks, start.base, from->time_base);
        const int64_t last = av_rescale_q_rnd(end.ticks, end.base, from->time_base,
                                              AV_ROUND_NEAR_INF | AV_ROUND_PASS_MINMAX);
        if (from->start >= last || (from->start < first && from->end <= first))
            continue;
        AVChapter *chapter = av_malloc(sizeof(*chapter));
        if (!chapter)
            return AVERROR(ENOMEM);
        muxer->chapters[muxer->nb_chapters++] = chapter;
        *chapter = (AVChapter){from->id, from->time_base, FFMAX(from->start, first) - first,
                               FFMAX(FFMIN(from->end, last), first) - first, NULL};
        if (av_dict_copy(&chapter->metadata, from->metadata, 0) < 0)
            return AVERROR(ENOMEM);
    }
    return muxer->chapters ? 0 : AVERROR(ENOMEM);
}
