// The streams of an output container: the new video, and everything carried over from the input.
#ifndef CLI_AV_TRACKS_H
#define CLI_AV_TRACKS_H

#include "av/reader.h"
#include "av/recoder.h"
#include "output.h"

// Where one of the input's streams goes.
typedef struct Track {
    struct Tracks *all;
    AVStream *stream; // NULL if it takes no packets.
    Recoder recoder;
    int64_t last_dts;
} Track;

typedef struct Tracks {
    AVFormatContext *muxer;
    Demuxer *demuxer; // NULL for y4m.
    AVStream *video;
    Track *tracks;
    int count, carried;
    Time shift; // The moment of the input that becomes the output's 0.
} Tracks;

// Whether the format can hold what the encoder makes.
bool tracks_can_hold(const AVOutputFormat *format, const AVCodecContext *video);

// Adds the streams and tags to the muxer, and names on stderr what it cannot hold. Call
// tracks_close() even if it fails. These functions give FFmpeg's codes.
int tracks_open(Tracks *tracks, AVFormatContext *muxer, const AVCodecContext *video,
                const Output *output);
void tracks_close(Tracks *tracks);

// Follows the header.
int tracks_write_covers(Tracks *tracks);

// Writes the packets that start before `limit`.
int tracks_write(Tracks *tracks, Time limit);
// Writes what the rewritten streams still hold.
int tracks_flush(Tracks *tracks);

// Adds the chapters between the shift and `end`.
int tracks_add_chapters(Tracks *tracks, Time end);

// Gives the video the input's tags and side data.
int copy_video_tags(AVStream *to, const AvReader *reader, const Output *output);
int copy_side_data(AVStream *to, enum AVPacketSideDataType type, const uint8_t *data, size_t size);

// Such as "stream 2 (subtitle, ass)".
void append_stream_name(char *text, size_t size, const AVStream *stream);

// Says what the first frame carries that the encoder will not.
void name_frame_losses(const AvReader *reader, const AVCodec *codec, const char *target);

#endif
