#include "av/recoder.h"

enum { MAX_SUBTITLE_SIZE = 1 << 16, PCM_FRAME_SIZE = 1024, SHORTEST_GAP_MS = 20 };

// 16 or 24, or 0 if that would not hold the samples exactly.
static int sound_depth(const AVCodecParameters *codec) {
    const enum AVSampleFormat format = av_get_packed_sample_fmt(codec->format);
    if (format == AV_SAMPLE_FMT_U8 || format == AV_SAMPLE_FMT_S16)
        return 16;
    const int bits = codec->bits_per_raw_sample;
    return format == AV_SAMPLE_FMT_S32 && bits && bits <= 24 ? 24 : 0;
}

static enum AVCodecID target_of(const AVCodecParameters *codec, int choice) {
    const AVCodecDescriptor *about = avcodec_descriptor_get(codec->codec_id);
    const int properties = about ? about->props : 0, depth = sound_depth(codec);
    const enum AVCodecID texts[] = {AV_CODEC_ID_ASS, AV_CODEC_ID_MOV_TEXT, AV_CODEC_ID_WEBVTT};
    const enum AVCodecID sounds[] = {depth == 16 ? AV_CODEC_ID_PCM_S16LE : AV_CODEC_ID_PCM_S24LE,
                                     AV_CODEC_ID_ALAC};
    if (properties & AV_CODEC_PROP_TEXT_SUB && choice < (int)FF_ARRAY_ELEMS(texts))
        return texts[choice];
    if (codec->codec_type == AVMEDIA_TYPE_AUDIO && properties & AV_CODEC_PROP_LOSSLESS && depth &&
        choice < (int)FF_ARRAY_ELEMS(sounds))
        return sounds[choice];
    return AV_CODEC_ID_NONE;
}

static bool prepare_text(Recoder *recoder) {
    const AVCodecContext *decoder = recoder->decoder;
    AVCodecContext *encoder = recoder->encoder;
    encoder->time_base = decoder->pkt_timebase;
    encoder->subtitle_header = (uint8_t *)av_strndup((const char *)decoder->subtitle_header,
                                                     (size_t)decoder->subtitle_header_size);
    encoder->subtitle_header_size = encoder->subtitle_header ? decoder->subtitle_header_size : 0;
    return encoder->subtitle_header;
}

static bool prepare_sound(Recoder *recoder, const AVCodecParameters *codec) {
    AVCodecContext *encoder = recoder->encoder;
    const int rate = encoder->sample_rate = codec->sample_rate;
    encoder->time_base = (AVRational){1, rate};
    encoder->bits_per_raw_sample = sound_depth(codec);
    encoder->sample_fmt =
        av_get_alt_sample_fmt(sound_depth(codec) == 16 ? AV_SAMPLE_FMT_S16 : AV_SAMPLE_FMT_S32,
                              encoder->codec_id == AV_CODEC_ID_ALAC);
    // ALAC has one layout for each number of channels, and keeps their order.
    if (encoder->codec_id == AV_CODEC_ID_ALAC || codec->ch_layout.order != AV_CHANNEL_ORDER_NATIVE)
        av_channel_layout_default(&encoder->ch_layout, codec->ch_layout.nb_channels);
    else
        encoder->ch_layout = codec->ch_layout;
    return swr_alloc_set_opts2(&recoder->samples, &encoder->ch_layout, encoder->sample_fmt, rate,
                               &encoder->ch_layout, codec->format, rate, 0, NULL) >= 0 &&
           swr_init(recoder->samples) >= 0;
}

static bool start_codecs(Recoder *recoder, const AVStream *stream) {
    AVCodecContext *decoder = recoder->decoder;
    decoder->pkt_timebase = stream->time_base;
    return avcodec_parameters_to_context(decoder, stream->codecpar) >= 0 &&
           avcodec_open2(decoder, NULL, NULL) >= 0 &&
           (decoder->codec_type == AVMEDIA_TYPE_AUDIO ? prepare_sound(recoder, stream->codecpar)
                                                      : prepare_text(recoder)) &&
           avcodec_open2(recoder->encoder, NULL, NULL) >= 0;
}

bool recoder_open(Recoder *recoder, const AVStream *stream, int choice) {
    const AVCodec *decoder = avcodec_find_decoder(stream->codecpar->codec_id);
    const AVCodec *encoder = avcodec_find_encoder(target_of(stream->codecpar, choice));
    recoder_close(recoder);
    if (!decoder || !encoder)
        return false;
    *recoder = (Recoder){avcodec_alloc_context3(decoder), avcodec_alloc_context3(encoder),
                         .sample_format = stream->codecpar->format, .next_pts = AV_NOPTS_VALUE};
    if (recoder->decoder && recoder->encoder && start_codecs(recoder, stream))
        return true;
    recoder_close(recoder);
    return false;
}

void recoder_close(Recoder *recoder) {
    avcodec_free_context(&recoder->decoder);
    avcodec_free_context(&recoder->encoder);
    swr_free(&recoder->samples);
}

static int recode_text(Recoder *recoder, AVPacket *from, AVPacket *to) {
    AVSubtitle subtitle;
    int found = 0;
    int code = from ? avcodec_decode_subtitle2(recoder->decoder, &subtitle, &found, from) : 0;
    if (code < 0 || !found)
        return code;
    if (subtitle.num_rects && (code = av_new_packet(to, MAX_SUBTITLE_SIZE)) >= 0 &&
        (code = avcodec_encode_subtitle(recoder->encoder, to->data, to->size, &subtitle)) > 0) {
        av_shrink_packet(to, code);
        if ((code = av_packet_copy_props(to, from)) >= 0)
            code = recoder->write(recoder->cookie, to);
    }
    avsubtitle_free(&subtitle);
    return code;
}

static int waiting_samples(const Recoder *recoder) {
    return (int)swr_get_delay(recoder->samples, recoder->encoder->sample_rate);
}

// Samples are counted, since timestamps are coarser. Only a real gap moves the count.
static int hold_samples(Recoder *recoder, const AVFrame *frame) {
    const AVCodecContext *encoder = recoder->encoder;
    if (frame->ch_layout.nb_channels != encoder->ch_layout.nb_channels ||
        frame->sample_rate != encoder->sample_rate || frame->format != recoder->sample_format)
        return AVERROR_INPUT_CHANGED;
    if (frame->pts != AV_NOPTS_VALUE) {
        const int64_t pts = av_sat_sub64(
            av_rescale_q(frame->pts, recoder->decoder->pkt_timebase, encoder->time_base),
            waiting_samples(recoder));
        if (av_sat_sub64(pts, recoder->next_pts) > encoder->sample_rate / 1000 * SHORTEST_GAP_MS)
            recoder->next_pts = pts;
    }
    return swr_convert(recoder->samples, NULL, 0, (const uint8_t **)frame->extended_data,
                       frame->nb_samples);
}

// Both encoders give a frame's packet at once.
static int encode_samples(Recoder *recoder, int count, AVFrame *frame, AVPacket *to) {
    AVCodecContext *encoder = recoder->encoder;
    av_frame_unref(frame);
    frame->nb_samples = count;
    frame->format = encoder->sample_fmt;
    frame->ch_layout = encoder->ch_layout;
    frame->pts = recoder->next_pts == AV_NOPTS_VALUE ? 0 : recoder->next_pts;
    recoder->next_pts = av_sat_add64(frame->pts, count);
    // No input would end the conversion, so an empty one is given.
    const uint8_t *nothing[64] = {0};
    int code = av_frame_get_buffer(frame, 0);
    if (code >= 0)
        code = swr_convert(recoder->samples, frame->extended_data, count, nothing, 0);
    if (code >= 0)
        code = avcodec_send_frame(encoder, frame);
    if (code >= 0)
        code = avcodec_receive_packet(encoder, to);
    to->time_base = encoder->time_base;
    return code < 0 ? code : recoder->write(recoder->cookie, to);
}

static int recode_sound(Recoder *recoder, const AVPacket *from, AVPacket *to) {
    AVFrame *frame = av_frame_alloc();
    int code = frame ? avcodec_send_packet(recoder->decoder, from) : AVERROR(ENOMEM);
    while (code >= 0 && (code = avcodec_receive_frame(recoder->decoder, frame)) >= 0)
        code = hold_samples(recoder, frame);
    if (code == AVERROR(EAGAIN) || code == AVERROR_EOF)
        code = 0;
    const int size = recoder->encoder->frame_size ? recoder->encoder->frame_size : PCM_FRAME_SIZE;
    while (code >= 0 && waiting_samples(recoder) >= (from ? size : 1))
        code = encode_samples(recoder, FFMIN(waiting_samples(recoder), size), frame, to);
    av_frame_free(&frame);
    return code;
}

int recoder_run(Recoder *recoder, AVPacket *packet) {
    AVPacket *recoded = av_packet_alloc();
    if (!recoded)
        return AVERROR(ENOMEM);
    const int code = recoder->samples ? recode_sound(recoder, packet, recoded)
                                      : recode_text(recoder, packet, recoded);
    av_packet_free(&recoded);
    return code;
}
