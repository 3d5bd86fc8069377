// FFmpeg's decoders as an Input.
#ifndef CLI_AV_READER_H
#define CLI_AV_READER_H

#include "av/demuxer.h"

typedef struct AvReader {
    Demuxer demuxer;
    AVCodecContext *decoder;
    Complaint complaint;
    AVFrame *first; // Frame 0's properties, with no picture.
    // Decoding stays a frame ahead, so that each frame knows when the next one starts.
    AVFrame *ahead;
    int status; // Of decoding `ahead`.
    UnfleckError error;
    int64_t last_pts, last_duration;
    bool named_pages, named_aspect, named_fields; // Each notice is given once.
} AvReader;

typedef struct AvBaggage {
    Baggage baggage;
    AVFrame *frame;  // Its pts always rises. Once the Frame is filled, it has no picture.
    int64_t end_pts; // The next frame's pts; INT64_MAX for the clip's last.
} AvBaggage;

// Both give NULL if the input is y4m.
static inline AvReader *av_reader_of(const Input *input) {
    return input->clip.y4m_header ? NULL : input->reader;
}

static inline const AvBaggage *av_baggage_of(const Frame *frame) {
    return (const AvBaggage *)frame->baggage;
}

// Fills in the clip from its stream and its first frame.
int av_describe_clip(Clip *clip, const Demuxer *demuxer, AVFrame *first, AVRational rate,
                     UnfleckError *error);

#endif
