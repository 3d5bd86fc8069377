// Rewrites, without loss, a stream that a container cannot hold as it is: text subtitles, and
// uncompressed or lossless sound.
#ifndef CLI_AV_RECODER_H
#define CLI_AV_RECODER_H

#include <libswresample/swresample.h>

#include "av/compat.h"

typedef struct Recoder {
    AVCodecContext *decoder, *encoder; // NULL if the stream is copied.
    SwrContext *samples;               // Sound that waits to fill one of the encoder's frames.
    int64_t next_pts;                  // Of its first sample.
    int sample_format;                 // The decoder's.
    // Takes each rewritten packet, whose times are in its own time_base.
    int (*write)(void *cookie, AVPacket *packet);
    void *cookie;
} Recoder;

// Opens the stream's `choice`th way of being rewritten, from 0. Gives false when there are no more.
bool recoder_open(Recoder *recoder, const AVStream *stream, int choice);
void recoder_close(Recoder *recoder);

// A NULL packet ends the stream. Gives an FFmpeg code.
int recoder_run(Recoder *recoder, AVPacket *packet);

#endif
