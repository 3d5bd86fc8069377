// The statements of `brightness`, `search` and `regularise`.
#include "nl4d/spy.h"

typedef struct Point {
    int x, y;
} Point;

// One direction between two frames, on one level.
typedef struct Pair {
    const UfMotionArgs *args;
    Image own, other;
    int lift; // Brings `own` to the brightness of `other`.
    const UfVector *source, *found;
} Pair;

// A contest of vectors for one block.
typedef struct Contest {
    const Pair *pair;
    Point corner, expected, best;
    int64_t cost;
} Contest;

static const void *fetch_summary(const Launch *launch, size_t offset, size_t size) {
    const UfMotionArgs *args = launch->args;
    return fetch(launch->buffers[1], sizeof(UfVector) * args->field.slot_size * args->slot + offset,
                 size);
}

static int fetch_brightening(const Launch *launch) {
    return ((const UfPairSummary *)fetch_summary(launch, 0, sizeof(UfPairSummary)))->brightening;
}

static Pair fetch_pair(const Launch *launch, int direction) {
    const UfMotionArgs *args = launch->args;
    const Image frame = fetch_image(launch->buffers[0], args->level, args->slot);
    const Image previous = fetch_image(launch->buffers[0], args->level, args->previous_slot);
    const int brightening = fetch_brightening(launch);
    Pair pair = direction == UF_BACKWARD ? (Pair){args, frame, previous, -brightening}
                                         : (Pair){args, previous, frame, brightening};
    if (args->source.columns)
        pair.source = fetch_vectors(launch->buffers[1], args->source, args->slot, direction);
    pair.found = fetch_vectors(launch->buffers[1], args->field, args->slot, direction);
    return pair;
}

void check_brightness(const Launch *launch) {
    run(launch);
    const Pair pair = fetch_pair(launch, UF_BACKWARD);
    const int pixels = pair.own.width * pair.own.height;
    double sum = 0;
    for (int i = 0; i < pixels; i++)
        sum += pair.own.samples[i] - pair.other.samples[i];
    const int change = fabs(sum / pixels) < 2 ? 0 : (int)(sum / pixels);
    REQUIRE(fetch_brightening(launch) == change, "brightness: %d, not %d",
            fetch_brightening(launch), change);
    seen.brightenings += change != 0;
}

static int sad(const Pair *pair, Point corner, Point vector, int lift) {
    const int size = pair->args->field.block_size;
    int sum = 0;
    for (int y = corner.y; y < corner.y + size; y++)
        for (int x = corner.x; x < corner.x + size; x++)
            sum += abs(clamp((int)at(pair->own, x, y) + lift, 0, 255) -
                       (int)at(pair->other, x + vector.x, y + vector.y));
    return sum;
}

static Contest open_contest(const Pair *pair, int column, int row) {
    const int step = pair->args->field.step;
    return (Contest){pair, {column * step, row * step}, .cost = INT64_MAX};
}

// A match stays within the border. The cheapest wins, and of equals the earliest.
static void enter(Contest *contest, Point vector) {
    const Pair *pair = contest->pair;
    const Point corner = contest->corner;
    const int size = pair->args->field.block_size;
    vector.x =
        clamp(corner.x + vector.x, -UF_BORDER, pair->own.width + UF_BORDER - size) - corner.x;
    vector.y =
        clamp(corner.y + vector.y, -UF_BORDER, pair->own.height + UF_BORDER - size) - corner.y;
    const bool at_rest = vector.x == 0 && vector.y == 0;
    const int deviation =
        at_rest ? 0 : abs(vector.x - contest->expected.x) + abs(vector.y - contest->expected.y);
    const int penalty = clamp(pair->args->stiffness * clamp(deviation, 0, 4), 0, 4096);
    const int64_t mismatch = sad(pair, corner, vector, pair->lift);
    const int64_t cost = mismatch + (mismatch + size) * penalty / 256;
    if (cost < contest->cost) {
        contest->cost = cost;
        contest->best = vector;
    }
}

static void enter_around(Contest *contest, Point centre, int radius) {
    for (int y = centre.y - radius; y <= centre.y + radius; y++)
        for (int x = centre.x - radius; x <= centre.x + radius; x++)
            enter(contest, (Point){x, y});
}

static void require_winner(const char *kernel, const Contest *contest, int column, int row) {
    const Pair *pair = contest->pair;
    const UfVector found = pair->found[row * pair->args->field.columns + column];
    const Point best = contest->best;
    const int mismatch = sad(pair, contest->corner, best, pair->lift);
    REQUIRE(found.x == best.x && found.y == best.y && found.sad == mismatch,
            "%s: block (%d, %d) has (%d, %d) at SAD %d, not (%d, %d) at %d", kernel, column, row,
            found.x, found.y, found.sad, best.x, best.y, mismatch);
}

static Point source_vector(const Pair *pair, int column, int row, int scale) {
    const UfField field = pair->args->source;
    const UfVector vector = pair->source[clamp(row, 0, field.rows - 1) * field.columns +
                                         clamp(column, 0, field.columns - 1)];
    return (Point){scale * vector.x, scale * vector.y};
}

// Starts from the parent under the block's centre, the three parents next nearest and no motion,
// then walks downhill.
static void search_from_parents(Contest *contest) {
    const Pair *pair = contest->pair;
    const UfField parents = pair->args->source;
    const int half = pair->args->field.block_size / 2, step = parents.step;
    const Point centre = {(contest->corner.x + half) / 2, (contest->corner.y + half) / 2};
    const int column = clamp(centre.x / step, 0, parents.columns - 1);
    const int row = clamp(centre.y / step, 0, parents.rows - 1);
    const int next_column = column + (centre.x % step < step / 2.0 ? -1 : 1);
    const int next_row = row + (centre.y % step < step / 2.0 ? -1 : 1);
    contest->expected = source_vector(pair, column, row, 2);
    enter(contest, contest->expected);
    enter(contest, source_vector(pair, next_column, row, 2));
    enter(contest, source_vector(pair, column, next_row, 2));
    enter(contest, source_vector(pair, next_column, next_row, 2));
    enter(contest, (Point){0, 0});
    int64_t before = INT64_MAX;
    for (int i = 0; i < pair->args->range && contest->cost < before; i++) {
        before = contest->cost;
        enter_around(contest, contest->best, 1);
    }
}

static Contest search(const Pair *pair, int column, int row) {
    Contest contest = open_contest(pair, column, row);
    if (pair->source)
        search_from_parents(&contest);
    else
        enter_around(&contest, (Point){0, 0}, pair->args->range);
    return contest;
}

static void require_winners(const char *kernel, const Pair *pair,
                            Contest (*hold)(const Pair *pair, int column, int row)) {
    for (int row = 0; row < pair->args->field.rows; row++)
        for (int column = 0; column < pair->args->field.columns; column++) {
            const Contest contest = hold(pair, column, row);
            require_winner(kernel, &contest, column, row);
        }
}

void check_search(const Launch *launch) {
    run(launch);
    for (int direction = UF_BACKWARD; direction <= UF_FORWARD; direction++) {
        const Pair pair = fetch_pair(launch, direction);
        require_winners("search", &pair, search);
    }
}

static Point median(Point a, Point b, Point c) {
    return (Point){a.x < b.x ? clamp(c.x, a.x, b.x) : clamp(c.x, b.x, a.x),
                   a.y < b.y ? clamp(c.y, a.y, b.y) : clamp(c.y, b.y, a.y)};
}

static Contest regularise(const Pair *pair, int column, int row) {
    REQUIRE(pair->source, "regularise has no field to smooth");
    Point around[3][3], medians[3];
    for (int j = 0; j < 3; j++) {
        for (int i = 0; i < 3; i++)
            around[j][i] = source_vector(pair, column + i - 1, row + j - 1, 1);
        medians[j] = median(around[j][0], around[j][1], around[j][2]);
    }
    Contest contest = open_contest(pair, column, row);
    contest.expected = median(medians[0], medians[1], medians[2]);
    enter(&contest, around[1][1]);
    const Point rivals[] = {contest.expected, around[1][0], around[1][2],
                            around[0][1],     around[2][1], {0, 0}};
    for (int i = 0; i < LENGTH(rivals) && pair->args->stiffness; i++)
        enter(&contest, rivals[i]);
    return contest;
}

static void require_segments(const Launch *launch, const Pair *pair) {
    const UfField field = pair->args->field;
    const int per_row = (field.columns - 1) / UF_MOTION_THREADS + 1;
    const size_t size = sizeof(UfSegment) * per_row * field.rows;
    UfSegment *segments = zeros(size);
    for (int row = 0; row < field.rows; row++)
        for (int column = 0; column < field.columns; column++) {
            UfSegment *segment = &segments[row * per_row + column / UF_MOTION_THREADS];
            segment->matched += pair->found[row * field.columns + column].sad;
            segment->unmoved +=
                sad(pair, (Point){column * field.step, row * field.step}, (Point){0, 0}, 0);
        }
    REQUIRE(memcmp(fetch_summary(launch, sizeof(UfPairSummary), size), segments, size) == 0,
            "regularise: the segments' sums are wrong");
}

void check_regularise(const Launch *launch) {
    run(launch);
    for (int direction = UF_BACKWARD; direction <= UF_FORWARD; direction++) {
        const Pair pair = fetch_pair(launch, direction);
        require_winners("regularise", &pair, regularise);
        if (direction == UF_BACKWARD)
            require_segments(launch, &pair);
    }
}
