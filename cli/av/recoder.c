#include "av/recoder.h"

enum { MAX_SUBTITLE_SIZE = 1 << 16 };

static enum AVCodecID target_of(const AVCodecParameters *codec, int choice) {
    static const enum AVCodecID texts[] = {AV_CODEC_ID_ASS, AV_CODEC_ID_MOV_TEXT,
                                           AV_CODEC_ID_WEBVTT};
    const AVCodecDescriptor *about = avcodec_descriptor_get(codec->codec_id);
    if (about && about->type == AVMEDIA_TYPE_SUBTITLE && about->props & AV_CODEC_PROP_TEXT_SUB &&
        choice < (int)FF_ARRAY_ELEMS(texts))
        return texts[choice];
    if ((codec->codec_id == AV_CODEC_ID_PCM_BLURAY || codec->codec_id == AV_CODEC_ID_PCM_DVD) &&
        choice == 0)
        return codec->format == AV_SAMPLE_FMT_S16 ? AV_CODEC_ID_PCM_S16LE : AV_CODEC_ID_PCM_S24LE;
    return AV_CODEC_ID_NONE;
}

static bool start_codecs(AVCodecContext *decoder, AVCodecContext *encoder, const AVStream *stream) {
    decoder->pkt_timebase = encoder->time_base = stream->time_base;
    if (avcodec_parameters_to_context(decoder, stream->codecpar) < 0 ||
        avcodec_open2(decoder, NULL, NULL) < 0)
        return false;
    encoder->sample_fmt = stream->codecpar->format;
    encoder->sample_rate = decoder->sample_rate;
    if (decoder->subtitle_header) {
        encoder->subtitle_header = (uint8_t *)av_strndup((const char *)decoder->subtitle_header,
                                                         (size_t)decoder->subtitle_header_size);
        encoder->subtitle_header_size =
            encoder->subtitle_header ? decoder->subtitle_header_size : 0;
    }
    return av_channel_layout_copy(&encoder->ch_layout, &decoder->ch_layout) >= 0 &&
           avcodec_open2(encoder, NULL, NULL) >= 0;
}

bool recoder_open(Recoder *recoder, const AVStream *stream, int choice) {
    const AVCodec *decoder = avcodec_find_decoder(stream->codecpar->codec_id);
    const AVCodec *encoder = avcodec_find_encoder(target_of(stream->codecpar, choice));
    recoder_close(recoder);
    if (!decoder || !encoder)
        return false;
    *recoder = (Recoder){avcodec_alloc_context3(decoder), avcodec_alloc_context3(encoder)};
    if (recoder->decoder && recoder->encoder &&
        start_codecs(recoder->decoder, recoder->encoder, stream))
        return true;
    recoder_close(recoder);
    return false;
}

void recoder_close(Recoder *recoder) {
    avcodec_free_context(&recoder->decoder);
    avcodec_free_context(&recoder->encoder);
}

static int recode_text(Recoder *recoder, AVPacket *from, AVPacket *to) {
    AVSubtitle subtitle;
    int found = 0;
    int code = avcodec_decode_subtitle2(recoder->decoder, &subtitle, &found, from);
    if (code < 0 || !found)
        return code;
    if (subtitle.num_rects && (code = av_new_packet(to, MAX_SUBTITLE_SIZE)) >= 0 &&
        (code = avcodec_encode_subtitle(recoder->encoder, to->data, to->size, &subtitle)) >= 0)
        av_shrink_packet(to, code);
    avsubtitle_free(&subtitle);
    return code;
}

// PCM gives one frame for a packet and one packet for a frame, at once.
static int recode_pcm(Recoder *recoder, const AVPacket *from, AVPacket *to) {
    AVFrame *frame = av_frame_alloc();
    int code = frame ? avcodec_send_packet(recoder->decoder, from) : AVERROR(ENOMEM);
    if (code >= 0)
        code = avcodec_receive_frame(recoder->decoder, frame);
    if (code >= 0)
        code = avcodec_send_frame(recoder->encoder, frame);
    if (code >= 0)
        code = avcodec_receive_packet(recoder->encoder, to);
    av_frame_free(&frame);
    return code == AVERROR(EAGAIN) ? 0 : code;
}

int recoder_run(Recoder *recoder, AVPacket *packet) {
    AVPacket *recoded = av_packet_alloc();
    if (!recoded)
        return AVERROR(ENOMEM);
    int code = recoder->decoder->codec_type == AVMEDIA_TYPE_AUDIO
                   ? recode_pcm(recoder, packet, recoded)
                   : recode_text(recoder, packet, recoded);
    if (code >= 0)
        code = av_packet_copy_props(recoded, packet);
    av_packet_unref(packet);
    av_packet_move_ref(packet, recoded);
    av_packet_free(&recoded);
    return code;
}
