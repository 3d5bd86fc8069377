// Finds a late frame exactly, by counting packets. Seeking by time could not: the rate may vary.
#include "av/demuxer.h"

enum { MAX_BACKLOG_BYTES = 512 << 20 };

typedef struct Skim {
    Demuxer *demuxer;
    AVCodecParserContext *parser; // For H.264, where a packet may be one field.
    AVCodecContext *parsed;
    Anchor anchor;
    size_t anchor_place; // In the backlog.
    int64_t shown, last_pts, backlog_bytes;
} Skim;

bool demuxer_can_skim(const Demuxer *demuxer) {
    const enum AVCodecID id = demuxer->video->codecpar->codec_id;
    const AVCodecDescriptor *codec = avcodec_descriptor_get(id);
    // Past damage, only the decoder knows how many frames there are.
    if (!demuxer->input->file.regular || demuxer->input->settings.allow_damage)
        return false;
    return (codec && codec->props & AV_CODEC_PROP_INTRA_ONLY) || id == AV_CODEC_ID_H264 ||
           id == AV_CODEC_ID_HEVC || id == AV_CODEC_ID_AV1 || id == AV_CODEC_ID_VP9 ||
           id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_MPEG2VIDEO || id == AV_CODEC_ID_FFV1;
}

static bool open_parser(Skim *skim) {
    const AVCodecParameters *codec = skim->demuxer->video->codecpar;
    if (codec->codec_id != AV_CODEC_ID_H264)
        return true;
    skim->parser = av_parser_init(codec->codec_id);
    skim->parsed = avcodec_alloc_context3(NULL);
    if (!skim->parser || !skim->parsed)
        return false;
    skim->parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    return avcodec_parameters_to_context(skim->parsed, codec) >= 0;
}

static bool is_countable(const Skim *skim, const AVPacket *packet) {
    if (packet->pts == AV_NOPTS_VALUE)
        return false;
    if (!skim->parser)
        return true;
    uint8_t *data;
    int size;
    av_parser_parse2(skim->parser, skim->parsed, &data, &size, packet->data, packet->size,
                     packet->pts, packet->dts, packet->pos);
    return skim->parser->picture_structure == AV_PICTURE_STRUCTURE_FRAME;
}

static bool is_shown(const Skim *skim, const AVPacket *packet, int64_t first_pts) {
    const bool vp8 = skim->demuxer->video->codecpar->codec_id == AV_CODEC_ID_VP8;
    const int vp8_show_frame = 0x10;
    return packet->pts >= first_pts && !(packet->flags & AV_PKT_FLAG_DISCARD) &&
           (!vp8 || packet->data[0] & vp8_show_frame);
}

// The old anchor's packets stay: frames that lead an open GOP refer to them.
static void move_anchor(Skim *skim) {
    Demuxer *demuxer = skim->demuxer;
    for (size_t i = 0; i < skim->anchor_place; i++) {
        AVPacket *packet;
        av_fifo_read(demuxer->backlog, &packet, 1);
        skim->backlog_bytes -= packet->size;
        av_packet_free(&packet);
    }
    skim->anchor_place = av_fifo_can_read(demuxer->backlog) - 1;
    skim->anchor = (Anchor){skim->shown, skim->last_pts};
    demuxer_drop_others(demuxer, (Time){skim->last_pts, demuxer->video->time_base});
}

Anchor demuxer_skim(Demuxer *demuxer, int64_t number, int64_t first_pts) {
    Skim skim = {.demuxer = demuxer, .last_pts = INT64_MIN};
    bool countable = open_parser(&skim);
    while (countable && skim.shown <= number && skim.backlog_bytes < MAX_BACKLOG_BYTES) {
        const AVPacket *packet = demuxer_read_ahead(demuxer);
        if (!packet)
            break;
        skim.backlog_bytes += packet->size;
        countable = is_countable(&skim, packet);
        if (!countable || !is_shown(&skim, packet, first_pts))
            continue;
        if (packet->flags & AV_PKT_FLAG_KEY && skim.shown && packet->pts > skim.last_pts)
            move_anchor(&skim);
        skim.last_pts = FFMAX(skim.last_pts, packet->pts);
        skim.shown++;
    }
    av_parser_close(skim.parser);
    avcodec_free_context(&skim.parsed);
    return skim.anchor;
}
