// The cuts that --scenes gives.
#ifndef CLI_SCENES_H
#define CLI_SCENES_H

#include "unfleck/options.h"

typedef struct Scenes {
    int64_t *cuts; // The first frames of scenes, ascending.
    size_t count;
} Scenes;

// Takes off, auto, a list of frames or a file, and sets options->detect_scenes to match. NULL
// changes nothing. Call scenes_free() even if it fails.
int scenes_load(Scenes *scenes, const char *argument, UnfleckOptions *options, UnfleckError *error);
void scenes_free(Scenes *scenes);

bool scenes_cut_at(const Scenes *scenes, int64_t number);

#endif
