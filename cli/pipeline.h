// Runs frames from an input through the denoiser into sinks, all at the same time.
#ifndef CLI_PIPELINE_H
#define CLI_PIPELINE_H

#include "input.h"
#include "scenes.h"

enum { MAX_SINKS = 4 };

typedef struct Pipeline {
    Input *input;
    UnfleckContext *context;
    const Scenes *scenes;
    int64_t start, end; // Inclusive. An end of -1, or one past the clip's, is the last frame.
    // Each runs on a thread of its own, and gets a frame after the one before it. NULL ends them.
    Sink *sinks[MAX_SINKS + 1];
} Pipeline;

// Moves the context and the input to the first frame that output `start` depends on.
int pipeline_seek(const Pipeline *pipeline, UnfleckError *error);

// Follows pipeline_seek(). If the input fails, the sinks still get the frames that it had.
int pipeline_run(const Pipeline *pipeline, UnfleckError *error);

#endif
