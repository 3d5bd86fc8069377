// The frame rate that a stream really has.
#include "av/demuxer.h"

#include <stdlib.h>

// Four frames span a whole cadence of 2:3 pulldown.
enum { SPAN = 4, MAX_PACKETS = 48, MAX_BYTES = 16 << 20 };

static int compare_spans(const void *a, const void *b) {
    return FFDIFFSIGN(*(const int64_t *)a, *(const int64_t *)b);
}

// The median time of SPAN frames at the start, or 0.
static int64_t usual_span(Demuxer *demuxer) {
    int64_t times[MAX_PACKETS], spans[MAX_PACKETS];
    int count = 0, span_count = 0;
    for (int64_t bytes = 0; count < MAX_PACKETS && bytes < MAX_BYTES; count++) {
        const AVPacket *packet = demuxer_read_ahead(demuxer);
        if (!packet)
            break;
        bytes += packet->size;
        times[count] = packet->dts;
        if (count >= SPAN && times[count] != AV_NOPTS_VALUE &&
            times[count - SPAN] != AV_NOPTS_VALUE)
            spans[span_count++] = av_sat_sub64(times[count], times[count - SPAN]);
    }
    qsort(spans, (size_t)span_count, sizeof(*spans), compare_spans);
    return span_count >= SPAN ? spans[span_count / 2] : 0;
}

// FFmpeg's guess is a rate at which every frame falls on a tick. For a film on DVD, or behind a
// careless muxer, most ticks have no frame.
AVRational demuxer_frame_rate(Demuxer *demuxer) {
    const AVRational guess = av_guess_frame_rate(demuxer->format, demuxer->video, NULL);
    if (guess.num <= 0 || guess.den <= 0)
        return (AVRational){25, 1};
    const int64_t ticks =
        av_rescale_q(usual_span(demuxer), demuxer->video->time_base, av_inv_q(guess));
    return ticks > SPAN && ticks < INT_MAX ? av_mul_q(guess, (AVRational){SPAN, (int)ticks})
                                           : guess;
}
