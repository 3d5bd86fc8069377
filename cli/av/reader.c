#include "av/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "av/av.h"
#include "av/pixels.h"

enum { SHORT_SEEK = 24 }; // Frames that are quicker to decode than to skim to.

static uint32_t tiff_number(const AVPacket *file, int64_t offset, int size) {
    uint32_t number = 0;
    for (int i = 0; i < size && offset + size <= file->size; i++)
        number |= (uint32_t)file->data[offset + i] << 8 * (file->data[0] == 'I' ? i : size - 1 - i);
    return number;
}

// FFmpeg reads the first page of a TIFF, and says nothing of the others.
static bool has_more_pages(const AVPacket *file) {
    const int64_t directory = tiff_number(file, 4, 4), entry_size = 12;
    return tiff_number(file, directory + 2 + entry_size * tiff_number(file, directory, 2), 4);
}

static int feed_decoder(AvReader *reader) {
    AVPacket *packet = demuxer_next(&reader->demuxer);
    if (packet && reader->decoder->codec_id == AV_CODEC_ID_TIFF && !reader->named_pages &&
        (reader->named_pages = has_more_pages(packet)))
        say("%s: only the first page of a TIFF is read; split a stack into numbered files",
            reader->demuxer.input->name);
    const int code = avcodec_send_packet(reader->decoder, packet);
    av_packet_free(&packet);
    return code;
}

// Gives a frame, AVERROR_EOF or, unless `lenient`, the decoder's first error.
static int receive(AvReader *reader, AVFrame *frame, bool lenient) {
    for (;;) {
        int code = avcodec_receive_frame(reader->decoder, frame);
        if (code >= 0 || code == AVERROR_EOF)
            return code;
        if (code == AVERROR(EAGAIN) || lenient)
            code = feed_decoder(reader);
        if (code == AVERROR_EOF && lenient && reader->demuxer.status)
            return code;
        if (code < 0 && (!lenient || code == AVERROR(ENOMEM)))
            return code;
    }
}

static int check_shape(const AvReader *reader, int64_t number, UnfleckError *error) {
    const AVFrame *frame = reader->ahead, *first = reader->first;
    const char *advice = "convert it to one size and format first, as with ffmpeg -vf scale";
    if (frame->width != first->width || frame->height != first->height)
        return fail(error, "the size changes from %dx%d to %dx%d at frame %" PRId64 "; %s",
                    first->width, first->height, frame->width, frame->height, number, advice);
    if (frame->format != first->format)
        return fail(error, "the pixel format changes from %s to %s at frame %" PRId64 "; %s",
                    av_get_pix_fmt_name(first->format), av_get_pix_fmt_name(frame->format), number,
                    advice);
    return 0;
}

// Decoders run ahead on threads, so damage can show a few frames before it is due.
static int fail_damaged(int64_t number, const char *cause, UnfleckError *error) {
    return fail(error,
                "it is damaged or truncated at about frame %" PRId64 " (%s); "
                "--allow-damage goes on regardless",
                number, cause);
}

static int check_frame(AvReader *reader, int code, int64_t number, UnfleckError *error) {
    const Demuxer *demuxer = &reader->demuxer;
    const AVFrame *frame = reader->ahead;
    const bool strict = !demuxer->input->settings.allow_damage;
    if (code == AVERROR_EOF && demuxer->status == FAILED)
        return fail_damaged(number, demuxer->error.message, error);
    if (strict && reader->complaint.made)
        return fail_damaged(number, reader->complaint.text, error);
    if (code < 0)
        return code == AVERROR_EOF ? UNFLECK_END : fail_damaged(number, log_cause(code), error);
    if (strict && (frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT))
        return fail_damaged(number, "the decoder had to guess at the picture", error);
    return reader->first->width ? check_shape(reader, number, error) : 0;
}

// Gives the frame a timestamp after the one before it, and a duration.
static void keep_time(AvReader *reader, AVFrame *frame) {
    int64_t pts = frame->best_effort_timestamp;
    if (reader->last_pts == AV_NOPTS_VALUE)
        pts = pts == AV_NOPTS_VALUE ? 0 : pts;
    else if (pts == AV_NOPTS_VALUE)
        pts = av_sat_add64(reader->last_pts, reader->last_duration);
    else if (pts <= reader->last_pts)
        pts = av_sat_add64(reader->last_pts, 1);
    if (FRAME_DURATION(frame) > 0)
        reader->last_duration = FRAME_DURATION(frame);
    FRAME_DURATION(frame) = reader->last_duration;
    frame->pts = reader->last_pts = pts;
}

// The output has one of each for the whole clip.
static void name_changes(AvReader *reader, int64_t number) {
    const Input *input = reader->demuxer.input;
    const AVFrame *frame = reader->ahead, *first = reader->first;
    if (!reader->named_aspect && first->sample_aspect_ratio.num && frame->sample_aspect_ratio.num &&
        av_cmp_q(frame->sample_aspect_ratio, first->sample_aspect_ratio)) {
        say("%s: the aspect changes at frame %" PRId64 "; that of frame 0 is kept", input->name,
            number);
        reader->named_aspect = true;
    }
    if (!reader->named_fields && frame_field_order(frame) != PROGRESSIVE &&
        !input->clip.format.interlaced && !input->settings.field_order) {
        say("%s: it turns interlaced at frame %" PRId64 "; give --field-order %s to clean and tag "
            "it as fields",
            input->name, number, frame_field_order(frame) == TOP_FIRST ? "tff" : "bff");
        reader->named_fields = true;
    }
}

static void accept_frame(AvReader *reader, int code, int64_t number) {
    reader->status = check_frame(reader, code, number, &reader->error);
    if (reader->status)
        return;
    keep_time(reader, reader->ahead);
    if (number)
        name_changes(reader, number);
}

static void decode_ahead(AvReader *reader, int64_t number) {
    const bool lenient = reader->demuxer.input->settings.allow_damage;
    accept_frame(reader, receive(reader, reader->ahead, lenient), number);
}

static int pass_on_status(const AvReader *reader, UnfleckError *error) {
    *error = reader->error;
    return reader->status;
}

static void free_baggage(Baggage *baggage) {
    av_frame_free(&((AvBaggage *)baggage)->frame);
    free(baggage);
}

static int next(Input *input, Frame *frame, UnfleckError *error) {
    AvReader *reader = input->reader;
    if (reader->status)
        return pass_on_status(reader, error);
    AvBaggage *baggage = malloc(sizeof(*baggage));
    if (!baggage)
        return out_of_memory(error);
    *baggage = (AvBaggage){{free_baggage}, av_frame_alloc()};
    frame->baggage = &baggage->baggage;
    AVFrame *decoded = baggage->frame;
    if (!decoded)
        return out_of_memory(error);
    av_frame_move_ref(decoded, reader->ahead);
    frame->seconds = ((double)decoded->pts - (double)reader->first->pts) *
                     av_q2d(reader->demuxer.video->time_base);

    decode_ahead(reader, frame->number + 1);
    baggage->end_pts = reader->status == UNFLECK_END ? INT64_MAX
                       : reader->status ? av_sat_add64(decoded->pts, FRAME_DURATION(decoded))
                                        : reader->ahead->pts;
    if (!reader->status)
        FRAME_DURATION(decoded) = av_sat_sub64(reader->ahead->pts, decoded->pts);
    return 0;
}

// Gives the decoder its picture back, and keeps the properties.
static void drop_picture(AVFrame *frame) {
    for (int i = 0; i < AV_NUM_DATA_POINTERS; i++) {
        av_buffer_unref(&frame->buf[i]);
        frame->data[i] = NULL;
    }
}

static int fill(const Input *input, Frame *frame, UnfleckError *error) {
    AVFrame *decoded = av_baggage_of(frame)->frame;
    if (!pixels_unpack(decoded, &input->clip, frame))
        return out_of_memory(error);
    drop_picture(decoded);
    return 0;
}

static int restart(AvReader *reader, UnfleckError *error) {
    avcodec_flush_buffers(reader->decoder);
    reader->complaint.made = false;
    reader->last_pts = AV_NOPTS_VALUE;
    return demuxer_rewind(&reader->demuxer, error);
}

// Gives false unless the decoder shows frames before the anchor, and so has found its feet.
static bool decode_to_anchor(AvReader *reader, Anchor anchor) {
    bool settled = false;
    int code;
    while ((code = receive(reader, reader->ahead, !settled)) >= 0 &&
           reader->ahead->pts <= anchor.last_pts) {
        settled = true;
        // Frames that lead the first keyframe lack what they refer to.
        reader->complaint.made = false;
    }
    accept_frame(reader, code, anchor.number);
    return settled && code >= 0;
}

// Starts again from as near before frame `number` as can be reached without decoding.
static int approach(Input *input, int64_t number, UnfleckError *error) {
    AvReader *reader = input->reader;
    Anchor anchor = {0};
    if (restart(reader, error))
        return FAILED;
    if (demuxer_can_skim(&reader->demuxer))
        anchor = demuxer_skim(&reader->demuxer, number, reader->first->pts);
    if (anchor.number && !decode_to_anchor(reader, anchor)) {
        anchor.number = 0;
        if (restart(reader, error))
            return FAILED;
    }
    if (!anchor.number)
        decode_ahead(reader, 0);
    input->next_number = anchor.number;
    return 0;
}

static int seek(Input *input, int64_t number, UnfleckError *error) {
    AvReader *reader = input->reader;
    Demuxer *demuxer = &reader->demuxer;
    const bool far = number > input->next_number + SHORT_SEEK && demuxer_can_skim(demuxer);
    if ((far || number < input->next_number) && approach(input, number, error))
        return FAILED;
    while (input->next_number < number && !reader->status) {
        demuxer_drop_others(demuxer, (Time){reader->ahead->pts, demuxer->video->time_base});
        decode_ahead(reader, ++input->next_number);
    }
    return reader->status == FAILED ? pass_on_status(reader, error) : 0;
}

static void close_reader(Input *input) {
    AvReader *reader = input->reader;
    avcodec_free_context(&reader->decoder);
    av_frame_free(&reader->first);
    av_frame_free(&reader->ahead);
    demuxer_close(&reader->demuxer);
    free(reader);
}

static const AVCodec *find_decoder(const AVStream *video) {
    const enum AVCodecID id = video->codecpar->codec_id;
    const AVCodec *codec = NULL;
    // Only libvpx reads the alpha plane that WebM keeps beside the picture.
    if (av_dict_get(video->metadata, "alpha_mode", NULL, 0) &&
        (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9))
        codec = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    return codec ? codec : avcodec_find_decoder(id);
}

static int open_decoder(AvReader *reader, UnfleckError *error) {
    const AVStream *video = reader->demuxer.video;
    const AVCodec *codec = find_decoder(video);
    if (!codec)
        return fail(error, "FFmpeg has no decoder for its video (%s), so frame 0 cannot be read",
                    avcodec_get_name(video->codecpar->codec_id));
    AVCodecContext *decoder = reader->decoder = avcodec_alloc_context3(codec);
    if (!decoder || avcodec_parameters_to_context(decoder, video->codecpar) < 0)
        return out_of_memory(error);
    decoder->opaque = &reader->complaint;
    decoder->pkt_timebase = video->time_base;
    decoder->thread_count = 0;
    decoder->flags |= AV_CODEC_FLAG_UNALIGNED; // Or a crop on the left is not exact.
    // These two hide damage unless told to stop. Others would stop at sound files too: H.264 at
    // an open GOP, and TIFF at any tag that it does not know.
    if (!reader->demuxer.input->settings.allow_damage &&
        (codec->id == AV_CODEC_ID_HEVC || codec->id == AV_CODEC_ID_MJPEG))
        decoder->err_recognition = AV_EF_EXPLODE;
    log_reset();
    const int code = avcodec_open2(decoder, codec, NULL);
    return code < 0 ? fail(error, "cannot decode frame 0: %s", log_cause(code)) : 0;
}

static int read_first_frame(Input *input, UnfleckError *error) {
    AvReader *reader = input->reader;
    const AVRational rate = demuxer_frame_rate(&reader->demuxer);
    decode_ahead(reader, 0);
    if (reader->status == UNFLECK_END)
        return fail(error, "its video stream has no frame that can be decoded");
    if (reader->status)
        return pass_on_status(reader, error);
    if (reader->demuxer.skipped)
        say("%s: the %d frames before its first keyframe cannot be decoded", input->name,
            reader->demuxer.skipped);
    if (av_describe_clip(&input->clip, &reader->demuxer, reader->ahead, rate, error))
        return FAILED;
    if (FRAME_DURATION(reader->ahead) <= 0) {
        reader->last_duration =
            FFMAX(av_rescale_q(1, av_inv_q(rate), reader->demuxer.video->time_base), 1);
        FRAME_DURATION(reader->ahead) = reader->last_duration;
    }
    if (av_frame_ref(reader->first, reader->ahead) < 0)
        return out_of_memory(error);
    drop_picture(reader->first);
    return 0;
}

int av_input_open(Input *input, const char *start, size_t size, UnfleckError *error) {
    static const InputOps ops = {next, fill, seek, close_reader};
    AvReader *reader = input->reader = calloc(1, sizeof(*reader));
    if (!reader)
        return out_of_memory(error);
    input->ops = &ops;
    reader->last_pts = AV_NOPTS_VALUE;
    if (demuxer_open(&reader->demuxer, input, start, size, error) || open_decoder(reader, error))
        return FAILED;
    reader->first = av_frame_alloc();
    reader->ahead = av_frame_alloc();
    return reader->first && reader->ahead ? read_first_frame(input, error) : out_of_memory(error);
}
