// The statement of `track`.
#include "nl4d/tracks.h"

enum { SHORTLIST = 32, MAX_PARTNER_RADIUS = 16 };

typedef struct Tracker {
    const UfPass *pass;
    Image frames[UF_MAX_WINDOW];
    const UfVector *motion[UF_MAX_WINDOW]; // What leads to each frame from the centre's side.
    // Of the volume in hand:
    int x, y, limit;
    int reference[UF_MATCH][UF_MATCH];
} Tracker;

typedef struct Partner {
    int ssd, x, y;
} Partner;

Tracks fetch_tracks(const Launch *launch) {
    const UfPass *pass = fetch(launch->buffers[0], 0, sizeof(*pass));
    const int count = pass->lattice.x.count * pass->lattice.y.count;
    const size_t size = sizeof(UfTrack) + sizeof(UfOffset) * pass->depth;
    const uint8_t *stored = fetch(launch->buffers[1], 0, size * count);
    Track *all = zeros(sizeof(Track) * count);
    for (int n = 0; n < count; n++) {
        const UfTrack *head = (const UfTrack *)(stored + size * n);
        all[n].head = *head;
        for (int i = 0; i < pass->depth; i++)
            all[n].offsets[i] = ((const UfOffset *)(head + 1))[(head->first + i) % pass->depth];
    }
    return (Tracks){pass, all};
}

// Returns its mean.
static int take_reference(Tracker *tracker) {
    double sum = 0;
    for (int j = 0; j < UF_MATCH; j++)
        for (int i = 0; i < UF_MATCH; i++)
            sum += tracker->reference[j][i] =
                (int)at(tracker->frames[tracker->pass->centre], tracker->x + i - UF_MATCH_MARGIN,
                        tracker->y + j - UF_MATCH_MARGIN);
    return nearest(sum / (UF_MATCH * UF_MATCH));
}

// Between the reference and the surroundings of the patch at (x, y), with their means made equal.
static int ssd(const Tracker *tracker, int frame, int x, int y) {
    int sum = 0, squares = 0;
    for (int j = 0; j < UF_MATCH; j++)
        for (int i = 0; i < UF_MATCH; i++) {
            const int difference =
                (int)at(tracker->frames[frame], x + i - UF_MATCH_MARGIN, y + j - UF_MATCH_MARGIN) -
                tracker->reference[j][i];
            sum += difference;
            squares += difference * difference;
        }
    return squares - sum * sum / UF_MATCH_AREA;
}

static bool inside(const UfPass *pass, int x, int y, int margin) {
    return x == clamp(x, -margin, pass->lattice.x.last + margin) &&
           y == clamp(y, -margin, pass->lattice.y.last + margin);
}

// A share of an SSD, in 256ths.
static int share_of(int whole, int share) {
    return whole / 16 * share / 16;
}

// The lowest point of a damped parabola, in eighths of a pixel.
static int vertex(const UfPass *pass, int before, int here, int after) {
    const double curvature =
        fmax(before - 2 * here + after, 0) + share_of(here, pass->fraction_damping) + 1;
    // The parabola stays above zero.
    int most = 0;
    while (most < 4 && floor((2 * most + 1) * (2 * most + 1) * curvature / 512) < here)
        most++;
    return (int)round(confine(4.0 * (before - after) / curvature, -most, most));
}

// Steps to the best of the four next pixels while that pays. Returns the SSD where it stops.
static int refine(const Tracker *tracker, int frame, int *x, int *y, int eighths[2]) {
    static const int across[4] = {-1, 1, 0, 0}, down[4] = {0, 0, -1, 1};
    const UfPass *pass = tracker->pass;
    for (int steps = 0;; steps++) {
        const int here = ssd(tracker, frame, *x, *y);
        int next[4], best = 0;
        for (int i = 0; i < 4; i++) {
            next[i] = ssd(tracker, frame, *x + across[i], *y + down[i]);
            best = next[i] < next[best] ? i : best;
        }
        if (steps == pass->refine || here - next[best] <= share_of(here, pass->step_cost)) {
            eighths[0] = 8 * (*x - tracker->x) + vertex(pass, next[0], here, next[1]);
            eighths[1] = 8 * (*y - tracker->y) + vertex(pass, next[2], here, next[3]);
            return here;
        }
        *x += across[best];
        *y += down[best];
    }
}

static int nearest_block(UfField field, int count, int pixel) {
    return clamp(nearest((pixel + 0.5 - field.block_size / 2.0) / field.step), 0, count - 1);
}

// Fills `offsets`, by frame, from the centre to `end`. Returns the last frame that matches.
static int follow(const Tracker *tracker, int end, UfOffset *offsets) {
    const UfPass *pass = tracker->pass;
    const UfField field = pass->field;
    int x = tracker->x, y = tracker->y, frame = pass->centre;
    while (frame != end) {
        const int next = end < frame ? frame - 1 : frame + 1;
        const UfVector *vectors = tracker->motion[next];
        const UfVector vector =
            vectors[nearest_block(field, field.rows, y + UF_PATCH / 2) * field.columns +
                    nearest_block(field, field.columns, x + UF_PATCH / 2)];
        x += vector.x;
        y += vector.y;
        int eighths[2];
        if (!inside(pass, x, y, 4) || refine(tracker, next, &x, &y, eighths) > tracker->limit ||
            !inside(pass, x, y, 1))
            break;
        offsets[next] = (UfOffset){(int16_t)eighths[0], (int16_t)eighths[1]};
        frame = next;
    }
    return frame;
}

static int compare_partners(const void *first, const void *second) {
    const Partner *a = first, *b = second;
    return a->ssd != b->ssd ? a->ssd - b->ssd : a->y != b->y ? a->y - b->y : a->x - b->x;
}

static bool crowds(UfOffset offset, int x, int y) {
    return abs(offset.x / 8 - x) < UF_PARTNER_SPACING && abs(offset.y / 8 - y) < UF_PARTNER_SPACING;
}

// Of the best matches nearby, takes each in turn that keeps its distance from those taken.
static void add_partners(const Tracker *tracker, Track *track) {
    const UfPass *pass = tracker->pass;
    const int radius = pass->partner_radius;
    REQUIRE(radius <= MAX_PARTNER_RADIUS, "the statement has no room for radius %d", radius);
    Partner partners[(2 * MAX_PARTNER_RADIUS + 1) * (2 * MAX_PARTNER_RADIUS + 1)];
    int count = 0;
    for (int y = -radius; y <= radius; y++)
        for (int x = -radius; x <= radius; x++) {
            if (x % pass->partner_step || y % pass->partner_step ||
                crowds(track->offsets[0], x, y) || !inside(pass, tracker->x + x, tracker->y + y, 0))
                continue;
            const int mismatch = ssd(tracker, pass->centre, tracker->x + x, tracker->y + y);
            if (mismatch <= tracker->limit)
                partners[count++] = (Partner){clamp(mismatch, 0, (1 << 20) - 1), x, y};
        }
    qsort(partners, count, sizeof(*partners), compare_partners);
    for (int n = 0; n < count && n < SHORTLIST && track->head.count < pass->depth; n++) {
        bool crowded = false;
        for (int i = 0; i < track->head.count; i++)
            crowded |= crowds(track->offsets[i], partners[n].x, partners[n].y);
        if (!crowded)
            track->offsets[track->head.count++] =
                (UfOffset){(int16_t)(8 * partners[n].x), (int16_t)(8 * partners[n].y)};
    }
    seen.partners += track->head.count - 1;
}

static Track track_volume(Tracker *tracker) {
    const UfPass *pass = tracker->pass;
    const int brightness = take_reference(tracker);
    tracker->limit = pass->ssd_limit[nearest(brightness / 16.0)];
    UfOffset by_frame[UF_MAX_WINDOW] = {0};
    const int first = follow(tracker, 0, by_frame);
    const int length = follow(tracker, pass->frames - 1, by_frame) - first + 1;
    Track track = {{first, length, length, brightness}};
    memcpy(track.offsets, by_frame + first, sizeof(UfOffset) * length);
    if (length == 1 && pass->partner_radius)
        add_partners(tracker, &track);
    return track;
}

typedef struct Gradients {
    double xx, yy, xy;
} Gradients;

// Sums over cells of 4x4 pixels, two apart. A gradient is one half of a cell less the other.
static Gradients gradients(Image luma, int left, int top, int cells) {
    Gradients sums = {0};
    for (int cell = 0; cell < cells * cells; cell++) {
        double across = 0, down = 0;
        for (int j = 0; j < 4; j++)
            for (int i = 0; i < 4; i++) {
                const double code =
                    at(luma, left + cell % cells * 2 + i, top + cell / cells * 2 + j);
                across += i < 2 ? -code : code;
                down += j < 2 ? -code : code;
            }
        sums.xx += across * across;
        sums.yy += down * down;
        sums.xy += across * down;
    }
    return sums;
}

static bool near_strong_line(Image luma, int x, int y, int ring) {
    if (!ring)
        return false;
    for (int j = y > ring ? y - ring : 0; j < y + UF_PATCH + ring && j < luma.height; j += 2)
        for (int i = x > ring ? x - ring : 0; i < x + UF_PATCH + ring && i < luma.width; i += 2) {
            const Gradients cell = gradients(luma, i, j, 1);
            if (sqrt(cell.xx + cell.yy) / 8 > 48)
                return true;
        }
    return false;
}

// What multiplies luma's threshold and chroma's.
static void emphasise(const Tracker *tracker, int brightness, double emphasis[2]) {
    const UfPsy *psy = &tracker->pass->psy;
    const Image luma = tracker->frames[tracker->pass->centre];
    const Gradients inner = gradients(luma, tracker->x - 2, tracker->y - 2, 5);
    const Gradients outer = gradients(luma, tracker->x - 8, tracker->y - 8, 11);
    const double variance = (inner.xx + inner.yy) / (2 * 5 * 5) / 64;
    const bool flat = variance < 1.5 * curve_at(psy->variance, brightness);
    const bool aligned =
        hypot(outer.xx - outer.yy, 2 * outer.xy) > psy->texture_cut * (outer.xx + outer.yy);
    const bool lined = near_strong_line(luma, tracker->x, tracker->y, psy->line_ring);
    const double shade = confine((160 - brightness) / 32.0, 0, 1);
    emphasis[0] = flat && (lined || !aligned) ? psy->flat_boost
                  : lined                     ? 1
                                              : 1 - shade * (1 - psy->shadow_soften);
    emphasis[1] = flat ? psy->chroma_flat_boost : 1;
    seen.emphases++;
}

static void require_track(Tracker *tracker, const Track *found) {
    const Track track = track_volume(tracker);
    const UfTrack a = found->head, b = track.head;
    REQUIRE(a.first == b.first && a.length == b.length && a.count == b.count &&
                a.brightness == b.brightness,
            "track: (%d, %d) has first, length, count and brightness %d %d %d %d, not %d %d %d %d",
            tracker->x, tracker->y, a.first, a.length, a.count, a.brightness, b.first, b.length,
            b.count, b.brightness);
    for (int i = 0; i < b.count; i++)
        REQUIRE(
            found->offsets[i].x == track.offsets[i].x && found->offsets[i].y == track.offsets[i].y,
            "track: patch %d of (%d, %d) is at (%d, %d), not (%d, %d)", i, tracker->x, tracker->y,
            found->offsets[i].x, found->offsets[i].y, track.offsets[i].x, track.offsets[i].y);
    double emphasis[2] = {1, 1};
    if (tracker->pass->psy.enable)
        emphasise(tracker, b.brightness, emphasis);
    for (int i = 0; i < 2; i++)
        REQUIRE(fabs(a.emphasis[i] - 256 * emphasis[i]) < 0.501,
                "track: (%d, %d) has emphasis %d, not %g", tracker->x, tracker->y, a.emphasis[i],
                256 * emphasis[i]);
}

void check_track(const Launch *launch) {
    run(launch);
    const Tracks tracks = fetch_tracks(launch);
    const UfPass *pass = tracks.pass;
    REQUIRE(pass->frames > 0, "track has an empty window");
    Tracker tracker = {pass};
    for (int n = 0; n < pass->frames; n++) {
        tracker.frames[n] = fetch_image(launch->buffers[2], pass->luma, pass->slot[n]);
        tracker.motion[n] =
            n < pass->centre
                ? fetch_vectors(launch->buffers[3], pass->field, pass->slot[n + 1], UF_BACKWARD)
                : fetch_vectors(launch->buffers[3], pass->field, pass->slot[n], UF_FORWARD);
    }
    for (int row = 0; row < pass->lattice.y.count; row++)
        for (int column = 0; column < pass->lattice.x.count; column++) {
            tracker.x = volume_start(pass->lattice.x, column);
            tracker.y = volume_start(pass->lattice.y, row);
            require_track(&tracker, &tracks.all[row * pass->lattice.x.count + column]);
        }
}
