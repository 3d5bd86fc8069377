// A stream's tags in our terms.
#include "av/reader.h"

#include <math.h>
#include <stdlib.h>

#include <libavutil/display.h>

#include "av/pixels.h"

// The matrix takes (x, y) to (a x + c y, b x + d y).
static Turn turn_of(const int32_t *matrix) {
    const int64_t a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
    const double angle = av_display_rotation_get(matrix);
    if (fabs(remainder(angle, 90)) > 1)
        say("a rotation by %.0f degrees is kept only by a container that can store it", angle);
    if (llabs(b) > llabs(a))
        return (Turn){true, c < 0, b < 0};
    return (Turn){false, a < 0, d < 0};
}

static Turn find_turn(const AVStream *stream, const AVFrame *frame) {
    const size_t size = sizeof(int32_t[9]);
    const AVPacketSideData *outer = stream_find_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX);
    const AVFrameSideData *inner = av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    if (outer && outer->size >= size)
        return turn_of((const int32_t *)outer->data);
    return inner && inner->size >= size ? turn_of((const int32_t *)inner->data) : (Turn){0};
}

static FieldOrder find_field_order(const AVStream *stream, const AVFrame *frame) {
    const enum AVFieldOrder order = stream->codecpar->field_order;
    if (frame_field_order(frame) != PROGRESSIVE || order <= AV_FIELD_PROGRESSIVE)
        return frame_field_order(frame);
    // As FFmpeg writes them, TB is top first, whatever its header says of the display order.
    return order == AV_FIELD_TT || order == AV_FIELD_TB ? TOP_FIRST : BOTTOM_FIRST;
}

static int tag_or(int tag, int fallback, int unspecified) {
    return tag != unspecified ? tag : fallback;
}

// Some decoders pass on only what their own bitstream says, and not the container's tags.
static void complete_colour(AVFrame *frame, const AVCodecParameters *codec) {
    frame->colorspace = tag_or(frame->colorspace, codec->color_space, AVCOL_SPC_UNSPECIFIED);
    frame->color_primaries =
        tag_or(frame->color_primaries, codec->color_primaries, AVCOL_PRI_UNSPECIFIED);
    frame->color_trc = tag_or(frame->color_trc, codec->color_trc, AVCOL_TRC_UNSPECIFIED);
    frame->color_range = tag_or(frame->color_range, codec->color_range, AVCOL_RANGE_UNSPECIFIED);
    frame->chroma_location =
        tag_or(frame->chroma_location, codec->chroma_location, AVCHROMA_LOC_UNSPECIFIED);
}

static void describe_colour(Clip *clip, const AVFrame *frame) {
    clip->matrix = frame->colorspace;
    clip->primaries = frame->color_primaries;
    clip->transfer = frame->color_trc;
    clip->range_known = frame->color_range != AVCOL_RANGE_UNSPECIFIED;
    clip->format.full_range = frame->color_range == AVCOL_RANGE_JPEG;
    clip->siting = frame->chroma_location == AVCHROMA_LOC_LEFT      ? SITING_LEFT
                   : frame->chroma_location == AVCHROMA_LOC_CENTER  ? SITING_CENTRE
                   : frame->chroma_location == AVCHROMA_LOC_TOPLEFT ? SITING_TOP_LEFT
                                                                    : SITING_UNKNOWN;
}

static void describe_timing(Clip *clip, const Demuxer *demuxer, AVRational rate) {
    clip->rate = (Ratio){rate.num, rate.den};
    clip->estimated_frames = demuxer->video->nb_frames;
    if (clip->estimated_frames <= 0 && demuxer->format->duration > 0)
        clip->estimated_frames =
            av_rescale_q(demuxer->format->duration, AV_TIME_BASE_Q, av_inv_q(rate));
}

static bool is_opaque_palette(const AVFrame *frame) {
    const uint32_t *palette = (const uint32_t *)frame->data[1];
    for (int i = 0; i < AVPALETTE_COUNT; i++)
        if (palette[i] >> 24 != 255)
            return false;
    return true;
}

int av_describe_clip(Clip *clip, const Demuxer *demuxer, AVFrame *first, AVRational rate,
                     UnfleckError *error) {
    *clip = (Clip){.format = {.width = first->width, .height = first->height}};
    if (!pixels_describe(first->format, clip))
        return fail(error, "the pixel format of frame 0, %s, is not supported",
                    av_get_pix_fmt_name(first->format));
    if (first->format == AV_PIX_FMT_PAL8)
        clip->alpha = !is_opaque_palette(first);
    complete_colour(first, demuxer->video->codecpar);
    describe_colour(clip, first);
    describe_timing(clip, demuxer, rate);
    const AVRational aspect = av_guess_sample_aspect_ratio(demuxer->format, demuxer->video, first);
    clip->aspect = aspect.num ? (Ratio){aspect.num, aspect.den} : (Ratio){0, 0};
    clip->field_order = find_field_order(demuxer->video, first);
    clip->format.interlaced = clip->field_order > PROGRESSIVE;
    clip->turn = find_turn(demuxer->video, first);
    return 0;
}
