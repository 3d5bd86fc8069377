// Rewrites a stream that a container cannot hold as it is: text subtitles, and disc PCM.
#ifndef CLI_AV_RECODER_H
#define CLI_AV_RECODER_H

#include "av/compat.h"

typedef struct Recoder {
    AVCodecContext *decoder, *encoder; // NULL if the stream is copied.
} Recoder;

// Opens the stream's `choice`th way of being rewritten, from 0. Gives false when there are no more.
bool recoder_open(Recoder *recoder, const AVStream *stream, int choice);
void recoder_close(Recoder *recoder);

// Replaces the packet's data, and keeps its times. It may be left empty. Gives an FFmpeg code.
int recoder_run(Recoder *recoder, AVPacket *packet);

#endif
