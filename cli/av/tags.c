// The video's tags and side data: carrying them over, and naming what cannot be.
#include "av/tracks.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "av/av.h"
#include "reshape.h"

// What describes the picture, not its coding. A stream's own copy beats its first frame's.
static const struct {
    enum AVPacketSideDataType outer;
    enum AVFrameSideDataType inner;
} lasting_data[] = {
    {AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA},
    {AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL},
    {AV_PKT_DATA_DISPLAYMATRIX, AV_FRAME_DATA_DISPLAYMATRIX},
    {AV_PKT_DATA_STEREO3D, AV_FRAME_DATA_STEREO3D},
    {AV_PKT_DATA_SPHERICAL, AV_FRAME_DATA_SPHERICAL},
    {AV_PKT_DATA_ICC_PROFILE, AV_FRAME_DATA_ICC_PROFILE},
#if FFMPEG_7_1
    {AV_PKT_DATA_AMBIENT_VIEWING_ENVIRONMENT, AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT},
    {AV_PKT_DATA_FRAME_CROPPING, (enum AVFrameSideDataType) - 1},
#endif
};

int copy_side_data(AVStream *to, enum AVPacketSideDataType type, const uint8_t *data, size_t size) {
    uint8_t *copy = stream_new_side_data(to, type, size);
    if (!copy)
        return AVERROR(ENOMEM);
    memcpy(copy, data, size);
    return 0;
}

// Those of the old encoder and of mkvmerge's statistics are no longer true.
static void remove_stale_tags(AVDictionary **tags) {
    static const char *const prefixes[] = {"encoder",  "BPS",          "NUMBER_OF_",
                                           "DURATION", "_STATISTICS_", "alpha_mode"};
    for (size_t i = 0; i < FF_ARRAY_ELEMS(prefixes); i++)
        for (const AVDictionaryEntry *tag;
             (tag = av_dict_get(*tags, prefixes[i], NULL, AV_DICT_IGNORE_SUFFIX));)
            if (av_dict_set(tags, tag->key, NULL, 0) < 0)
                break;
}

int copy_video_tags(AVStream *to, const AvReader *reader, const Output *output) {
    const AVStream *from = reader->demuxer.video;
    to->disposition = from->disposition & ~AV_DISPOSITION_ATTACHED_PIC;
    int code = av_dict_copy(&to->metadata, from->metadata, 0);
    remove_stale_tags(&to->metadata);
    for (size_t i = 0; code >= 0 && i < FF_ARRAY_ELEMS(lasting_data); i++) {
        const enum AVPacketSideDataType type = lasting_data[i].outer;
        const AVPacketSideData *outer = stream_find_side_data(from, type);
        const AVFrameSideData *inner = av_frame_get_side_data(reader->first, lasting_data[i].inner);
        if (type == AV_PKT_DATA_DISPLAYMATRIX && is_turned(output->turn))
            continue;
        if (outer || inner)
            code = copy_side_data(to, type, outer ? outer->data : inner->data,
                                  outer ? outer->size : inner->size);
    }
    return code;
}

void append_stream_name(char *text, size_t size, const AVStream *stream) {
    const AVCodecParameters *codec = stream->codecpar;
    const char *type = stream->disposition & AV_DISPOSITION_ATTACHED_PIC
                           ? "cover art"
                           : av_get_media_type_string(codec->codec_type);
    append(text, size, "stream %d (%s, %s)", stream->index, type ? type : "unknown",
           codec->codec_id ? avcodec_get_name(codec->codec_id) : av_fourcc2str(codec->codec_tag));
}

void name_frame_losses(const AvReader *reader, const AVCodec *codec, const char *target) {
    static const struct {
        enum AVFrameSideDataType type;
        const char *name, *kept_by;
    } kinds[] = {
        {AV_FRAME_DATA_A53_CC, "closed captions", "libx264,mpeg2video,h264_nvenc,hevc_nvenc"},
        {AV_FRAME_DATA_ICC_PROFILE, "ICC profile", "png,apng,mjpeg"},
        {AV_FRAME_DATA_DYNAMIC_HDR_PLUS, "HDR10+ metadata", ""},
        {AV_FRAME_DATA_DOVI_RPU_BUFFER, "Dolby Vision metadata", ""},
    };
    for (size_t i = 0; reader && i < FF_ARRAY_ELEMS(kinds); i++)
        if (av_frame_get_side_data(reader->first, kinds[i].type) &&
            !(codec && av_match_name(codec->name, kinds[i].kept_by)))
            say("%s cannot hold the frames' %s; leaving that out", target, kinds[i].name);
}

static bool has_side_data(const AvReader *reader, int kind) {
    return stream_find_side_data(reader->demuxer.video, lasting_data[kind].outer) ||
           av_frame_get_side_data(reader->first, lasting_data[kind].inner);
}

void av_name_losses(const Output *output) {
    const AvReader *reader = av_reader_of(output->input);
    if (!reader)
        return;
    const AVFormatContext *format = reader->demuxer.format;
    const Clip *clip = &output->clip;
    const char *target = output->kind == OUTPUT_Y4M ? "y4m" : output->name;
    char lost[2048] = "";
    for (int i = 0; i < reader->demuxer.stream_count; i++)
        if (format->streams[i] != reader->demuxer.video) {
            append(lost, sizeof(lost), ", ");
            append_stream_name(lost, sizeof(lost), format->streams[i]);
        }
    if (format->nb_chapters)
        append(lost, sizeof(lost), ", chapters");
    if (output->kind == OUTPUT_Y4M &&
        (clip->matrix != COLOUR_UNSPECIFIED || clip->transfer != COLOUR_UNSPECIFIED ||
         clip->primaries != COLOUR_UNSPECIFIED))
        append(lost, sizeof(lost), ", colour tags");
    if (has_side_data(reader, 0) || has_side_data(reader, 1))
        append(lost, sizeof(lost), ", HDR metadata");
    if (output->kind != OUTPUT_Y4M && av_dict_get(reader->first->metadata, "Model", NULL, 0))
        append(lost, sizeof(lost), ", EXIF tags");
    if (*lost)
        say("%s cannot hold, and leaves out: %s", target, lost + strlen(", "));
    if (output->kind == OUTPUT_Y4M)
        name_frame_losses(reader, NULL, target);
}
