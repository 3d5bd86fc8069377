// Reads a container once: the video's packets for the decoder, and the others for the muxer.
#ifndef CLI_AV_DEMUXER_H
#define CLI_AV_DEMUXER_H

#include <pthread.h>

#include <libavutil/fifo.h>

#include "av/compat.h"
#include "av/log.h"
#include "input.h"

// A moment of the input.
typedef struct Time {
    int64_t ticks; // INT64_MAX is after everything.
    AVRational base;
} Time;

// What keeps a stream's time running on where a broadcast's or a DVD's starts again. Microseconds.
typedef struct Clock {
    int64_t offset, last_dts, next_dts;
    bool running;
} Clock;

typedef struct Demuxer {
    Input *input;
    bool by_name;
    char start[16]; // Otherwise, the bytes that were read to tell the format.
    size_t start_size, start_used;
    int64_t origin; // Where they lie in the file.
    AVIOContext *io;

    AVFormatContext *format;
    AVStream *video;
    int stream_count; // Those known at the start.
    Clock *clocks;
    int64_t latest_offset;
    Complaint complaint, early_complaint;
    bool seen_keyframe, named_late_stream;
    int64_t video_packets;
    int skipped; // Video packets before the first keyframe.
    int status;  // Once it is not 0, it stays.
    UnfleckError error;

    AVFifo *backlog; // Video packets, from demuxer_read_ahead().
    pthread_mutex_t lock;
    AVFifo *others; // Guarded by the lock.
} Demuxer;

// The arguments are those of av_input_open(). Call demuxer_close() even if it fails.
int demuxer_open(Demuxer *demuxer, Input *input, const char *start, size_t size,
                 UnfleckError *error);
int demuxer_rewind(Demuxer *demuxer, UnfleckError *error);
void demuxer_close(Demuxer *demuxer);

// Both give a video packet, or NULL with demuxer->status set. The first takes from the backlog
// before it reads. The second adds to the backlog, which keeps the packet.
AVPacket *demuxer_next(Demuxer *demuxer);
const AVPacket *demuxer_read_ahead(Demuxer *demuxer);

// Before any packet is taken.
AVRational demuxer_frame_rate(Demuxer *demuxer);

// Gives the oldest packet of another stream that starts before `limit`, or NULL. Thread-safe.
AVPacket *demuxer_take_other(Demuxer *demuxer, Time limit);
void demuxer_drop_others(Demuxer *demuxer, Time limit);
// Reads on until every other stream has passed `limit`. The video is of no use afterwards.
void demuxer_read_past(Demuxer *demuxer, Time limit);

// A frame that decoding can start from: the first one after `last_pts` has this number.
typedef struct Anchor {
    int64_t number, last_pts;
} Anchor;

// Whether each packet of the codec is one frame, so that counting packets counts frames.
bool demuxer_can_skim(const Demuxer *demuxer);

// Counts packets from the start, without decoding, to the last keyframe at or before frame
// `number`. The backlog is left at the keyframe before that one. `first_pts` is frame 0's.
Anchor demuxer_skim(Demuxer *demuxer, int64_t number, int64_t first_pts);

#endif
