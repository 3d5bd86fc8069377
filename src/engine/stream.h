// Takes the frames of a progressive clip, or one field of an interlaced one, through the stages:
// upload, analysis, decisions, noise, passes, output, download.
#ifndef UF_ENGINE_STREAM_H
#define UF_ENGINE_STREAM_H

#include "engine/canvas.h"
#include "engine/plan.h"
#include "noise/meter.h"

typedef struct UfSlot {
    UfFence *arrived; // Its frame is uploaded and analysed.
    UfFence *vacated; // The filter is done with its last frame.
    bool marked;      // The caller said that a scene starts here.
} UfSlot;

typedef struct UfStream {
    const UfPlan *plan;
    int field;
    UfStore store;
    UfAnalysis analysis;
    UfTimeline timeline;
    UfMeter meter;
    UfFilter *filter;
    UfSlot slots[UF_TIMELINE_SIZE];
    UfFence *handover; // From one queue to the next.
    int output_slots;

    // Frame numbers.
    int64_t pushed;    // The next input.
    int64_t next_pass; // Passes centred before this are done or not needed.
    int64_t next;      // The next output.
    int64_t wanted;    // Outputs before this are only context, after a seek.
    int64_t retained;  // Frames before this have given up their slots.
    bool flushed;

    // Of the next output, once it is prepared.
    bool prepared;
    UfWindow window;
    UfNoiseModel noise[UF_MAX_PLANES];
} UfStream;

// `stream` starts zeroed. False if host memory runs out; the device reports its own failures.
bool uf_stream_open(UfStream *stream, const UfPlan *plan, UfDevice *device, int field);
void uf_stream_close(UfStream *stream);

// Input starts again at `first`, and output at `wanted`. The device must be idle.
void uf_stream_restart(UfStream *stream, int64_t first, int64_t wanted);

bool uf_stream_has_room(const UfStream *stream);

// The canvases must stay as they are until the timeline has decided the frame.
void uf_stream_push(UfStream *stream, const UfCanvas *frame, const UfCanvas *guide, bool marked);

// Does all that can be done toward the next output without waiting; true if it can be emitted.
bool uf_stream_prepare(UfStream *stream);

// Waits for one result from the device. False if none is due.
bool uf_stream_wait(UfStream *stream);

// Queues the prepared output's download into `canvas`, and its vectors' into `vectors` if given.
// At most `output_slots` downloads may be unfinished.
void uf_stream_emit(UfStream *stream, UfCanvas *canvas, void *vectors);

#endif
