// Exact changes to a picture on its way out: turning it upright, and its alpha plane's depth.
#ifndef CLI_RESHAPE_H
#define CLI_RESHAPE_H

#include "clip.h"

static inline bool is_turned(Turn turn) {
    return turn.transpose || turn.flip_x || turn.flip_y;
}

// Describes the clip as it is once its turn has been made.
void turn_clip(Clip *clip);
void turn_plane(Plane from, Plane to, Turn turn);

// Maps the whole range of one depth to that of another. `to` has no padding.
void rescale_plane(Plane from, int from_depth, void *to, int to_depth);

#endif
