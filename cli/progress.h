// The progress bar and the closing line.
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "pipeline.h"

typedef struct Progress {
    Sink sink;
    const UnfleckInfo *info;
    bool visible, terminal;
    int64_t frames, expected; // An expected count of 0 is unknown.
    double started, shown;
    double sigma_sums[3];
    int64_t measured_frames;
} Progress;

// Starts the clock. The bar shows if `asked`, or if it cannot clash with a piped encoder's.
void progress_start(Progress *progress, const Pipeline *pipeline, bool asked, bool quiet);

// Says how many frames were cleaned, how fast, on what, and how much noise they had.
void progress_report(const Progress *progress);

#endif
