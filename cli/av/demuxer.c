#include "av/demuxer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

enum { IO_SIZE = 1 << 18, FURTHEST_INTERLEAVE_SECONDS = 10, LATEST_START_SECONDS = 10 };

static int read_bytes(void *cookie, uint8_t *data, int size) {
    Demuxer *demuxer = cookie;
    const size_t held = FFMIN(demuxer->start_size - demuxer->start_used, (size_t)size);
    memcpy(data, demuxer->start + demuxer->start_used, held);
    demuxer->start_used += held;
    const int64_t count =
        held ? (int64_t)held : file_read_some(&demuxer->input->file, data, (size_t)size);
    return count < 0 ? AVERROR(errno) : count ? (int)count : AVERROR_EOF;
}

static int64_t seek_bytes(void *cookie, int64_t offset, int whence) {
    const Demuxer *demuxer = cookie;
    File *file = &demuxer->input->file;
    if (whence == AVSEEK_SIZE)
        return file->size - demuxer->origin;
    if (whence != SEEK_SET)
        return AVERROR(ENOSYS);
    file->position = demuxer->origin + offset;
    return offset;
}

static bool open_io(Demuxer *demuxer) {
    File *file = &demuxer->input->file;
    if (file->regular) {
        file->position = demuxer->origin;
        demuxer->start_used = demuxer->start_size;
    }
    uint8_t *buffer = av_malloc(IO_SIZE);
    if (buffer)
        demuxer->io = avio_alloc_context(buffer, IO_SIZE, 0, demuxer, read_bytes, NULL,
                                         file->regular ? seek_bytes : NULL);
    if (!demuxer->io)
        av_free(buffer);
    demuxer->format->pb = demuxer->io;
    return demuxer->io;
}

static int open_format(Demuxer *demuxer, UnfleckError *error) {
    const Input *input = demuxer->input;
    demuxer->format = avformat_alloc_context();
    if (!demuxer->format || (!demuxer->by_name && !open_io(demuxer)))
        return out_of_memory(error);
    // The prefix keeps any path from reading as an address, and the list does the same for
    // whatever a playlist names.
    char *url = av_asprintf("file:%s", demuxer->by_name ? input->settings.path : "");
    AVDictionary *options = NULL;
    if (!url || av_dict_set(&options, "protocol_whitelist", "file", 0) < 0) {
        av_free(url);
        return out_of_memory(error);
    }
    av_dict_set(&options, "pattern_type", input->sequence ? "sequence" : "none", 0);
    av_dict_set_int(&options, "start_number", input->first_picture, 0);
    av_dict_set(&options, "framerate", input->settings.frame_rate, 0);
    const int code = avformat_open_input(&demuxer->format, url, NULL, &options);
    const bool rate_unused = av_dict_get(options, "framerate", NULL, 0);
    av_dict_free(&options);
    av_free(url);
    if (code < 0)
        return fail(error, "it is damaged, or in no format that FFmpeg reads (%s)",
                    log_cause(code));
    return rate_unused ? fail(error, "it has timestamps of its own, so --frame-rate does not apply")
                       : 0;
}

static bool is_moving_video(const AVStream *stream) {
    return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
           !(stream->disposition & (AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS));
}

// A default stream beats the others, and then a larger one wins.
static int64_t merit(const AVStream *stream) {
    const int64_t area = (int64_t)stream->codecpar->width * stream->codecpar->height;
    return area + (stream->disposition & AV_DISPOSITION_DEFAULT ? INT64_C(1) << 40 : 0) +
           (stream->nb_frames != 1 ? INT64_C(1) << 41 : 0);
}

static int pick_video(Demuxer *demuxer, UnfleckError *error) {
    const int64_t wanted = demuxer->input->settings.stream;
    AVStream *const *streams = demuxer->format->streams;
    if (wanted >= demuxer->stream_count)
        return fail(error, "there is no stream %" PRId64 "; it has %d, from 0", wanted,
                    demuxer->stream_count);
    if (wanted >= 0 && streams[wanted]->codecpar->codec_type != AVMEDIA_TYPE_VIDEO)
        return fail(error, "stream %" PRId64 " is not video", wanted);
    demuxer->video = wanted >= 0 ? streams[wanted] : NULL;
    for (int i = 0; wanted < 0 && i < demuxer->stream_count; i++)
        if (is_moving_video(streams[i]) &&
            (!demuxer->video || merit(streams[i]) > merit(demuxer->video)))
            demuxer->video = streams[i];
    if (!demuxer->video)
        return fail(error, "it has no video stream");
    if (wanted < 0 && is_tile(demuxer->format, demuxer->video))
        return fail(error, "its picture is stored as tiles; join them first, as with ffmpeg");
    for (int i = 0; !demuxer->input->settings.keep_streams && i < demuxer->stream_count; i++)
        if (streams[i] != demuxer->video)
            streams[i]->discard = AVDISCARD_ALL;
    return 0;
}

static int start_reading(Demuxer *demuxer, UnfleckError *error) {
    log_reset();
    if (open_format(demuxer, error))
        return FAILED;
    AVFormatContext *format = demuxer->format;
    // Probing reads ahead, so the packets from before any damage that it meets are still to come.
    format->opaque = &demuxer->early_complaint;
    const int code = avformat_find_stream_info(format, NULL);
    format->opaque = &demuxer->complaint;
    if (code < 0)
        return fail(error, "it is damaged before frame 0 (%s)", log_cause(code));
    demuxer->stream_count = (int)format->nb_streams;
    demuxer->clocks = calloc(format->nb_streams + 1, sizeof(*demuxer->clocks));
    if (!demuxer->clocks)
        return out_of_memory(error);
    // A broadcast's clock may stand at any hour, which players would take for a blank lead-in.
    const bool late = format->start_time > (int64_t)LATEST_START_SECONDS * AV_TIME_BASE;
    demuxer->latest_offset = late ? -format->start_time : 0;
    for (int i = 0; i < demuxer->stream_count; i++)
        demuxer->clocks[i].offset = demuxer->latest_offset;
    return pick_video(demuxer, error);
}

static void empty(AVFifo *packets) {
    for (AVPacket *packet; packets && av_fifo_read(packets, &packet, 1) >= 0;)
        av_packet_free(&packet);
}

static void stop_reading(Demuxer *demuxer) {
    empty(demuxer->backlog);
    empty(demuxer->others);
    avformat_close_input(&demuxer->format);
    if (demuxer->io)
        av_free(demuxer->io->buffer);
    avio_context_free(&demuxer->io);
    free(demuxer->clocks);
    demuxer->clocks = NULL;
}

static AVFifo *new_packet_queue(void) {
    AVFifo *queue = av_fifo_alloc2(64, sizeof(AVPacket *), AV_FIFO_FLAG_AUTO_GROW);
    if (queue)
        av_fifo_auto_grow_limit(queue, INT_MAX / sizeof(AVPacket *));
    return queue;
}

int demuxer_open(Demuxer *demuxer, Input *input, const char *start, size_t size,
                 UnfleckError *error) {
    *demuxer = (Demuxer){.input = input,
                         .by_name = !start,
                         .start_size = size,
                         .origin = input->file.position - (int64_t)size,
                         .backlog = new_packet_queue(),
                         .others = new_packet_queue()};
    pthread_mutex_init(&demuxer->lock, NULL);
    if (start)
        memcpy(demuxer->start, start, size);
    return demuxer->backlog && demuxer->others ? start_reading(demuxer, error)
                                               : out_of_memory(error);
}

int demuxer_rewind(Demuxer *demuxer, UnfleckError *error) {
    stop_reading(demuxer);
    demuxer->status = demuxer->skipped = 0;
    demuxer->video_packets = 0;
    demuxer->seen_keyframe = false;
    demuxer->complaint.made = false;
    return start_reading(demuxer, error);
}

void demuxer_close(Demuxer *demuxer) {
    stop_reading(demuxer);
    av_fifo_freep2(&demuxer->backlog);
    av_fifo_freep2(&demuxer->others);
    pthread_mutex_destroy(&demuxer->lock);
}

static void keep_time_running(Demuxer *demuxer, AVPacket *packet) {
    Clock *clock = &demuxer->clocks[packet->stream_index];
    if (packet->dts != AV_NOPTS_VALUE) {
        const int64_t dts = av_rescale_q(packet->dts, packet->time_base, AV_TIME_BASE_Q);
        if (clock->running && dts + clock->offset < clock->last_dts - AV_TIME_BASE / 4) {
            // The first stream to jump sets the offset, and the others follow it if they can.
            if (dts + demuxer->latest_offset < clock->last_dts)
                demuxer->latest_offset = clock->next_dts - dts;
            clock->offset = demuxer->latest_offset;
        }
        clock->running = true;
        clock->last_dts = dts + clock->offset;
        clock->next_dts =
            clock->last_dts + av_rescale_q(packet->duration, packet->time_base, AV_TIME_BASE_Q);
    }
    const int64_t offset = av_rescale_q(clock->offset, AV_TIME_BASE_Q, packet->time_base);
    packet->dts += packet->dts == AV_NOPTS_VALUE ? 0 : offset;
    packet->pts += packet->pts == AV_NOPTS_VALUE ? 0 : offset;
}

static void hold_other(Demuxer *demuxer, AVPacket *packet) {
    pthread_mutex_lock(&demuxer->lock);
    if (av_fifo_write(demuxer->others, &packet, 1) < 0) {
        demuxer->status = out_of_memory(&demuxer->error);
        av_packet_free(&packet);
    }
    pthread_mutex_unlock(&demuxer->lock);
}

// FFmpeg takes a file that is cut between two frames for a whole one, though it knows better.
static bool ends_early(const Demuxer *demuxer) {
    const AVFormatContext *format = demuxer->format;
    const AVStream *video = demuxer->video;
    if (!strcmp(format->iformat->name, "mxf"))
        return demuxer->video_packets < video->duration;
    // The duration is the header's count of frames, scaled down to the size of the file.
    if (!strcmp(format->iformat->name, "avi"))
        return demuxer->input->file.regular && video->duration > 0 &&
               video->duration < video->nb_frames && demuxer->video_packets < video->nb_frames;
    const int64_t size = demuxer->input->file.regular && format->pb ? avio_size(format->pb) : -1;
    for (int i = 0;
         size > 0 && av_match_name("mov", format->iformat->name) && i < demuxer->stream_count;
         i++) {
        AVStream *stream = format->streams[i];
        const AVIndexEntry *last =
            avformat_index_get_entry(stream, avformat_index_get_entries_count(stream) - 1);
        if (last && stream->discard != AVDISCARD_ALL && last->pos + last->size > size)
            return true;
    }
    return false;
}

static int check_read(Demuxer *demuxer, int code, const AVPacket *packet) {
    UnfleckError *error = &demuxer->error;
    const AVIOContext *io = demuxer->format->pb;
    if (code < 0 && io && io->error < 0 && io->error != AVERROR_EOF)
        return fail_av(error, io->error);
    if (demuxer->input->settings.allow_damage)
        return code < 0 ? UNFLECK_END : 0;
    if (demuxer->complaint.made)
        return fail(error, "%s", demuxer->complaint.text);
    if (code == AVERROR_EOF && demuxer->early_complaint.made)
        return fail(error, "%s", demuxer->early_complaint.text);
    if (code == AVERROR_EOF && ends_early(demuxer))
        return fail(error, "it is shorter than its header says");
    if (code < 0)
        return code == AVERROR_EOF ? UNFLECK_END : fail_av(error, code);
    if (packet->stream_index == demuxer->video->index && packet->flags & AV_PKT_FLAG_CORRUPT &&
        demuxer->seen_keyframe)
        return fail(error, "a packet is incomplete");
    return 0;
}

// Gives the packet back if it is for the decoder; otherwise holds or frees it.
static AVPacket *sort_packet(Demuxer *demuxer, AVPacket *packet) {
    const AVStream *stream = demuxer->format->streams[packet->stream_index];
    const bool keep = demuxer->input->settings.keep_streams;
    const bool known = packet->stream_index < demuxer->stream_count;
    packet->time_base = stream->time_base;
    if (known && demuxer->format->iformat->flags & AVFMT_TS_DISCONT)
        keep_time_running(demuxer, packet);
    if (stream == demuxer->video) {
        demuxer->video_packets++;
        demuxer->seen_keyframe |= packet->flags & AV_PKT_FLAG_KEY;
        demuxer->skipped += !demuxer->seen_keyframe;
        // To a decoder, an empty packet means the end.
        if (demuxer->seen_keyframe && packet->size)
            return packet;
    } else if (keep && known) {
        hold_other(demuxer, packet);
        return NULL;
    } else if (keep && !demuxer->named_late_stream) {
        say("stream %d starts too late to have been seen; leaving it out", stream->index);
        demuxer->named_late_stream = true;
    }
    av_packet_free(&packet);
    return NULL;
}

// Reads one packet of any stream.
static AVPacket *read_any(Demuxer *demuxer) {
    AVPacket *packet = av_packet_alloc();
    log_reset();
    const int code = packet ? av_read_frame(demuxer->format, packet) : 0;
    demuxer->status = packet ? check_read(demuxer, code, packet) : out_of_memory(&demuxer->error);
    if (!demuxer->status)
        return sort_packet(demuxer, packet);
    av_packet_free(&packet);
    return NULL;
}

static AVPacket *read_video(Demuxer *demuxer) {
    AVPacket *packet = NULL;
    while (!packet && !demuxer->status)
        packet = read_any(demuxer);
    return packet;
}

AVPacket *demuxer_next(Demuxer *demuxer) {
    AVPacket *packet;
    return av_fifo_read(demuxer->backlog, &packet, 1) >= 0 ? packet : read_video(demuxer);
}

const AVPacket *demuxer_read_ahead(Demuxer *demuxer) {
    AVPacket *packet = read_video(demuxer);
    if (packet && av_fifo_write(demuxer->backlog, &packet, 1) < 0) {
        demuxer->status = out_of_memory(&demuxer->error);
        av_packet_free(&packet);
    }
    return packet;
}

// By decoding time, so that a copied video stream stays in order.
static bool starts_before(const AVPacket *packet, Time limit) {
    const int64_t ticks = packet->dts != AV_NOPTS_VALUE ? packet->dts : packet->pts;
    return limit.ticks == INT64_MAX || ticks == AV_NOPTS_VALUE ||
           av_compare_ts(ticks, packet->time_base, limit.ticks, limit.base) < 0;
}

AVPacket *demuxer_take_other(Demuxer *demuxer, Time limit) {
    AVPacket *found = NULL, *packet;
    pthread_mutex_lock(&demuxer->lock);
    if (av_fifo_peek(demuxer->others, &packet, 1, 0) >= 0 && starts_before(packet, limit))
        av_fifo_read(demuxer->others, &found, 1);
    // Otherwise once round the queue, which keeps its order.
    for (size_t left = found ? 0 : av_fifo_can_read(demuxer->others); left; left--) {
        av_fifo_read(demuxer->others, &packet, 1);
        if (!found && starts_before(packet, limit))
            found = packet;
        else
            av_fifo_write(demuxer->others, &packet, 1);
    }
    pthread_mutex_unlock(&demuxer->lock);
    return found;
}

void demuxer_drop_others(Demuxer *demuxer, Time limit) {
    for (AVPacket *packet; (packet = demuxer_take_other(demuxer, limit));)
        av_packet_free(&packet);
}

void demuxer_read_past(Demuxer *demuxer, Time limit) {
    limit.ticks = av_sat_add64(
        limit.ticks, av_rescale_q(FURTHEST_INTERLEAVE_SECONDS, (AVRational){1, 1}, limit.base));
    bool before = true;
    for (AVPacket *packet; before && (packet = read_video(demuxer));) {
        before = starts_before(packet, limit);
        av_packet_free(&packet);
    }
}
