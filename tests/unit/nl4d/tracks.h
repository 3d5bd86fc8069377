// A pass and its tracks, as the statements of `track`, `measure` and `shrink` read them.
#ifndef TEST_NL4D_TRACKS_H
#define TEST_NL4D_TRACKS_H

#include "nl4d/spy.h"

typedef struct Track {
    UfTrack head;
    UfOffset offsets[UF_MAX_WINDOW]; // By patch.
} Track;

typedef struct Tracks {
    const UfPass *pass;
    const Track *all; // By rows.
} Tracks;

Tracks fetch_tracks(const Launch *launch);

static inline int volume_start(UfAxis axis, int index) {
    return clamp((int)floor((index * axis.step + axis.origin) / 8.0), 0, axis.last);
}

// A curve has a point for every 16 codes.
static inline double curve_at(const float *curve, int brightness) {
    const int below = brightness / 16;
    const double part = brightness / 16.0 - below;
    return (1 - part) * curve[below] + part * curve[below + 1];
}

#endif
