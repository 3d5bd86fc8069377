// Which frames start scenes or repeat the one before, and the windows that follow from that.
// A picture is a frame that is not a repeat. Every decision looks a bounded way back.
#ifndef UF_ENGINE_TIMELINE_H
#define UF_ENGINE_TIMELINE_H

#include "analysis/analysis.h"

enum {
    UF_TIMELINE_SIZE = UF_MAX_SLOTS,
    UF_MAX_REPEATS = 3,                         // Of one picture.
    UF_DECISION_REACH = 2 * UF_MAX_REPEATS + 1, // How far back a frame's decisions look.
};

typedef struct UfFrame {
    UfComparison comparison;
    bool cut;
    bool similar;  // It has the noise of the frame before.
    bool repeat;   // It is similar, and shares that frame's cleaning.
    bool boundary; // No window crosses into it: a cut, or a freeze too long for repeats.
} UfFrame;

typedef struct UfTimeline {
    int slot_count;
    bool finds_repeats;
    int64_t first, decided; // Frames first to decided - 1 are known.
    bool ended;             // And there are no more.
    UfFrame frames[UF_TIMELINE_SIZE];
} UfTimeline;

typedef struct UfWindowShape {
    int radius;  // In pictures.
    int span;    // No member is more frames than this from the centre.
    bool shifts; // At a scene's end, it takes what it lacks from the other side.
} UfWindowShape;

static inline const UfFrame *uf_timeline_frame(const UfTimeline *timeline, int64_t number) {
    return &timeline->frames[number % UF_TIMELINE_SIZE];
}

static inline int uf_timeline_slot(const UfTimeline *timeline, int64_t number) {
    return (int)(number % timeline->slot_count);
}

// Decides the next frame. The first one is always a cut.
void uf_timeline_append(UfTimeline *timeline, UfComparison comparison);

// The picture that a decided frame shows.
int64_t uf_timeline_picture(const UfTimeline *timeline, int64_t number);

// The next two return false if they depend on frames that are not decided yet.

// The frames within `distance` of `number` that no boundary parts from it.
bool uf_timeline_scene_near(const UfTimeline *timeline, int64_t number, int distance,
                            int64_t *first, int64_t *last);

bool uf_timeline_window(const UfTimeline *timeline, int64_t picture, UfWindowShape shape,
                        UfWindow *window);

#endif
