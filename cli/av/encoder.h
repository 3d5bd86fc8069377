// One of FFmpeg's video encoders, set up for an output's clip and tags.
#ifndef CLI_AV_ENCODER_H
#define CLI_AV_ENCODER_H

#include <libavutil/threadmessage.h>

#include "av/converter.h"
#include "output.h"

typedef struct Encoder {
    const Output *output;
    AVCodecContext *context;
    Converter converter;
    AVThreadMessageQueue *prepared; // Of AVFrame pointers.
    AVRational input_base;          // Of the frames' timestamps.
    int64_t last_pts;
} Encoder;

// `defaults` may be NULL, and --codec-options overrides them. `muxer` is NULL for pictures. Call
// encoder_close() even if it fails.
int encoder_open(Encoder *encoder, const Output *output, const AVCodec *codec, const char *defaults,
                 const AVOutputFormat *muxer, UnfleckError *error);
void encoder_close(Encoder *encoder);

// The encoder that --codec names, by its own name, with or without "lib", or by its format's.
const AVCodec *encoder_find(const char *name, UnfleckError *error);

// Whether the container numbers its frames from 0, in place of timestamps.
bool counts_frames(const AVOutputFormat *muxer);

// Says what the encoder's pixel format loses, if anything.
void encoder_name_losses(const Encoder *encoder);

// Puts the samples in the encoder's form. It may run a few frames ahead of encoder_send(), on
// another thread.
int encoder_prepare(Encoder *encoder, const Frame *frame, UnfleckError *error);

// Sends a prepared frame, with `shift` taken from its timestamp. Gives an FFmpeg code.
int encoder_send(Encoder *encoder, const Frame *frame, int64_t shift);

#endif
