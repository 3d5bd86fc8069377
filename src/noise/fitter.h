// Fits the planes of one measurement, on a thread of its own: a GPU cleans several frames in the
// time that takes.
#ifndef UF_NOISE_FITTER_H
#define UF_NOISE_FITTER_H

#include <pthread.h>
#include <stdatomic.h>

#include "engine/filter.h"
#include "noise/fit.h"

typedef struct UfFitter {
    UfFit *fit;
    const UfNoiseSample *samples;
    int frames;                                     // In the samples' window.
    int first[UF_MAX_PLANES], count[UF_MAX_PLANES]; // Each plane's samples.
    UfNoiseModel *models;                           // Written for the planes that have samples.
    pthread_t thread;
    bool running;
    atomic_bool finished;
} UfFitter;

// Does the work itself unless `threaded`, or if no thread starts.
void uf_fitter_start(UfFitter *fitter, bool threaded);

// Whether the models are written; with `block`, waits for that.
bool uf_fitter_finished(UfFitter *fitter, bool block);

#endif
