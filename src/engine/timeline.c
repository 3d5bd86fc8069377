#include "engine/timeline.h"

// An encoder rarely repeats a frame exactly. A near repeat differs far less than the frames just
// before it did, even along their motion, and little in any case.
static bool is_similar(const UfTimeline *timeline, int64_t number) {
    const float change = uf_timeline_frame(timeline, number)->comparison.unmoved;
    if (change == 0)
        return true;
    for (int back = 1; back <= UF_MAX_REPEATS && change < 1.5f; back++) {
        const UfFrame *earlier = uf_timeline_frame(timeline, number - back);
        if (earlier->cut)
            break;
        if (earlier->comparison.matched > 4 * change)
            return true;
    }
    return false;
}

void uf_timeline_append(UfTimeline *timeline, UfComparison comparison) {
    const int64_t number = timeline->decided++;
    UfFrame *frame = &timeline->frames[number % UF_TIMELINE_SIZE];
    *frame = (UfFrame){.comparison = comparison};
    frame->cut = frame->boundary = comparison.unrelated || number == timeline->first;
    frame->similar = timeline->finds_repeats && !frame->cut && is_similar(timeline, number);
    for (int back = 1; back <= UF_MAX_REPEATS && frame->similar && !frame->repeat; back++)
        frame->repeat = !uf_timeline_frame(timeline, number - back)->similar;
    if (frame->similar && !frame->repeat && comparison.unmoved == 0)
        frame->boundary = true;
}

int64_t uf_timeline_picture(const UfTimeline *timeline, int64_t number) {
    while (uf_timeline_frame(timeline, number)->repeat)
        number--;
    return number;
}

// The pictures to one side of a centre, nearest first.
typedef struct Side {
    int count;
    bool scene_ends;
    int64_t farthest; // Frame.
    int64_t pictures[UF_MAX_WINDOW];
} Side;

static bool walk(const UfTimeline *timeline, int64_t centre, int direction, int span, int wanted,
                 Side *side) {
    *side = (Side){.farthest = centre};
    for (int distance = 1; distance <= span && side->count < wanted; distance++) {
        const int64_t next = side->farthest + direction;
        if (next >= timeline->decided && !timeline->ended)
            return false;
        side->scene_ends = next >= timeline->decided ||
                           uf_timeline_frame(timeline, direction > 0 ? next : next + 1)->boundary;
        if (side->scene_ends)
            break;
        side->farthest = next;
        if (!uf_timeline_frame(timeline, next)->repeat)
            side->pictures[side->count++] = next;
    }
    return true;
}

bool uf_timeline_scene_near(const UfTimeline *timeline, int64_t number, int distance,
                            int64_t *first, int64_t *last) {
    Side before, after;
    if (!walk(timeline, number, 1, distance, distance, &after))
        return false;
    walk(timeline, number, -1, distance, distance, &before);
    *first = before.farthest;
    *last = after.farthest;
    return true;
}

static int wanted_beside(UfWindowShape shape, const Side *other) {
    return shape.shifts && other->scene_ends ? 2 * shape.radius - other->count : shape.radius;
}

bool uf_timeline_window(const UfTimeline *timeline, int64_t picture, UfWindowShape shape,
                        UfWindow *window) {
    Side before, after;
    walk(timeline, picture, -1, shape.span, shape.radius, &before);
    if (!walk(timeline, picture, 1, shape.span, wanted_beside(shape, &before), &after))
        return false;
    if (after.count < shape.radius)
        walk(timeline, picture, -1, shape.span, wanted_beside(shape, &after), &before);
    window->centre = before.count;
    window->count = before.count + 1 + after.count;
    for (int i = 0; i < window->count; i++) {
        const int place = i - window->centre;
        window->number[i] = place < 0 ? before.pictures[-place - 1]
                            : place   ? after.pictures[place - 1]
                                      : picture;
        window->slot[i] = uf_timeline_slot(timeline, window->number[i]);
    }
    return true;
}
