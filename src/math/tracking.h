// The `track` kernel for one volume, for every back end. Include the back end's matching.h first,
// for UfTemplate.
#ifndef UF_MATH_TRACKING_H
#define UF_MATH_TRACKING_H

#include "math/psy.h"
#include "math/volume.h"

typedef struct UfTracker {
    UfTemplate reference;
    GLOBAL const UfPass *pass;
    GLOBAL const uint8_t *pyramids;
    GLOBAL UfOffset *offsets;
    int x, y, stride;
    int ssd_limit;
} UfTracker;

UF_INLINE GLOBAL const uint8_t *uf_tracker_frame(const UfTracker *tracker, int frame) {
    return tracker->pyramids + uf_plane_start(tracker->pass->luma, tracker->pass->slot[frame]);
}

// The corner of what is matched for the patch at (x, y).
UF_INLINE GLOBAL const uint8_t *uf_surroundings(const UfTracker *tracker,
                                                GLOBAL const uint8_t *luma, int x, int y) {
    return luma + ((y - UF_MATCH_MARGIN) * tracker->stride + x - UF_MATCH_MARGIN);
}

// The minimum of a parabola through three SSDs, in eighths, drawn toward 0 where noise is high.
// No SSD is negative, so a nearly perfect match is nearly in place, however lopsided its sides.
UF_INLINE int uf_fraction(int before, int here, int after, int damping) {
    const int curvature = uf_max(before + after - 2 * here, 0) + (here >> 4) * damping / 16 + 1;
    const int slope = before - after;
    // Counts the thresholds passed, which is cheaper than a division.
    int eighths = 0;
    UNROLL
    for (int i = 1; i < 8; i += 2)
        eighths += 8 * uf_abs(slope) >= i * curvature && i * i * curvature / 512 < here;
    return slope < 0 ? -eighths : eighths;
}

// Moves (x, y) downhill in `frame` and stores its offset. False if the match is too poor.
UF_INLINE bool uf_refine(const UfTracker *tracker, int frame, int *x, int *y) {
    GLOBAL const UfPass *pass = tracker->pass;
    GLOBAL const uint8_t *luma = uf_tracker_frame(tracker, frame);
    int ssd[5]; // Here, left, right, up, down.
    for (int step = 0;; step++) {
        uf_template_cross(&tracker->reference, uf_surroundings(tracker, luma, *x, *y),
                          tracker->stride, ssd);
        const int goal = ssd[0] - (ssd[0] >> 4) * pass->step_cost / 16;
        const int across = uf_min(ssd[1], ssd[2]), down = uf_min(ssd[3], ssd[4]);
        if (step == pass->refine || uf_min(across, down) >= goal)
            break;
        if (across <= down)
            *x += ssd[1] <= ssd[2] ? -1 : 1;
        else
            *y += ssd[3] <= ssd[4] ? -1 : 1;
    }
    const int offset_x =
        (*x - tracker->x) * 8 + uf_fraction(ssd[1], ssd[0], ssd[2], pass->fraction_damping);
    const int offset_y =
        (*y - tracker->y) * 8 + uf_fraction(ssd[3], ssd[0], ssd[4], pass->fraction_damping);
    tracker->offsets[frame].x = (int16_t)offset_x;
    tracker->offsets[frame].y = (int16_t)offset_y;
    return ssd[0] <= tracker->ssd_limit && uf_max(uf_abs(offset_x), uf_abs(offset_y)) < 32768;
}

UF_INLINE bool uf_patch_inside(GLOBAL const UfPass *pass, int x, int y, int margin) {
    return x >= -margin && y >= -margin && x <= pass->lattice.x.last + margin &&
           y <= pass->lattice.y.last + margin;
}

// Chains the block motion away from the centre, by `direction`, and returns the last frame reached.
UF_INLINE int uf_follow(const UfTracker *tracker, GLOBAL uint8_t *fields, int direction) {
    GLOBAL const UfPass *pass = tracker->pass;
    int x = tracker->x, y = tracker->y, frame = pass->centre;
    for (; frame + direction >= 0 && frame + direction < pass->frames; frame += direction) {
        const UfVector vector = uf_field_vectors(
            fields, pass->field, pass->slot[direction < 0 ? frame : frame + 1],
            direction < 0 ? UF_BACKWARD : UF_FORWARD)[uf_field_block(pass->field, x + 4, y + 4)];
        x += vector.x;
        y += vector.y;
        if (!uf_patch_inside(pass, x, y, 4) || !uf_refine(tracker, frame + direction, &x, &y) ||
            !uf_patch_inside(pass, x, y, 1))
            break;
    }
    return frame;
}

#define UF_PARTNER_SHORTLIST 32

UF_INLINE bool uf_offset_crowded(const UfTracker *tracker, UfTrack track, int x, int y) {
    for (int i = track.length; i < track.count; i++) {
        const UfOffset taken = tracker->offsets[(track.first + i) % tracker->pass->depth];
        if (uf_abs(taken.x / 8 - x) < UF_PARTNER_SPACING &&
            uf_abs(taken.y / 8 - y) < UF_PARTNER_SPACING)
            return true;
    }
    return false;
}

// Lists the best matches in the centre frame, ascending, each as SSD << 12 | y << 6 | x, with the
// offsets biased by 32. Returns how many.
UF_INLINE int uf_shortlist_partners(const UfTracker *tracker, uint32_t *keys) {
    GLOBAL const UfPass *pass = tracker->pass;
    GLOBAL const uint8_t *luma = uf_tracker_frame(tracker, pass->centre);
    int count = 0;
    const int step = pass->partner_step, radius = pass->partner_radius / step * step;
    for (int y = -radius; y <= radius; y += step) {
        for (int x = -radius; x <= radius; x += step) {
            if (uf_max(uf_abs(x), uf_abs(y)) < UF_PARTNER_SPACING ||
                !uf_patch_inside(pass, tracker->x + x, tracker->y + y, 0))
                continue;
            const int ssd = uf_template_ssd(
                &tracker->reference, uf_surroundings(tracker, luma, tracker->x + x, tracker->y + y),
                tracker->stride);
            const uint32_t key = (uint32_t)uf_min(ssd, 0xfffff) << 12 | (y + 32) << 6 | (x + 32);
            if (ssd > tracker->ssd_limit ||
                (count == UF_PARTNER_SHORTLIST && key > keys[count - 1]))
                continue;
            count = uf_min(count + 1, UF_PARTNER_SHORTLIST);
            int place = count - 1;
            for (; place > 0 && keys[place - 1] > key; place--)
                keys[place] = keys[place - 1];
            keys[place] = key;
        }
    }
    return count;
}

// Fills the track with similar patches from the centre frame, and returns its new count.
UF_INLINE int uf_add_partners(const UfTracker *tracker, UfTrack track) {
    uint32_t keys[UF_PARTNER_SHORTLIST];
    const int listed = uf_shortlist_partners(tracker, keys);
    for (int i = 0; i < listed && track.count < tracker->pass->depth; i++) {
        const int x = (int)(keys[i] & 63) - 32, y = (int)(keys[i] >> 6 & 63) - 32;
        if (uf_offset_crowded(tracker, track, x, y))
            continue;
        GLOBAL UfOffset *offset =
            tracker->offsets + (track.first + track.count++) % tracker->pass->depth;
        offset->x = (int16_t)(x * 8);
        offset->y = (int16_t)(y * 8);
    }
    return track.count;
}

UF_INLINE void uf_track_volume(GLOBAL const UfPass *pass, GLOBAL uint8_t *tracks,
                               GLOBAL const uint8_t *pyramids, GLOBAL uint8_t *fields, int column,
                               int row) {
    GLOBAL UfTrack *result = uf_track_at(tracks, pass, column, row);
    UfTracker tracker;
    tracker.pass = pass;
    tracker.pyramids = pyramids;
    tracker.offsets = uf_track_offsets(result);
    tracker.x = uf_axis_position(pass->lattice.x, column);
    tracker.y = uf_axis_position(pass->lattice.y, row);
    tracker.stride = pass->luma.stride;
    GLOBAL const uint8_t *luma = uf_tracker_frame(&tracker, pass->centre);

    UfTrack track;
    track.brightness = (uint8_t)uf_template_load(
        &tracker.reference, uf_surroundings(&tracker, luma, tracker.x, tracker.y), tracker.stride);
    tracker.ssd_limit = pass->ssd_limit[(track.brightness + 8) >> 4];
    tracker.offsets[pass->centre].x = tracker.offsets[pass->centre].y = 0;
    track.first = (uint8_t)uf_follow(&tracker, fields, -1);
    track.count = track.length = (uint8_t)(uf_follow(&tracker, fields, 1) - track.first + 1);
    if (track.length == 1 && pass->partner_radius)
        track.count = (uint8_t)uf_add_partners(&tracker, track);
    track.emphasis[0] = track.emphasis[1] = 256;
    if (pass->psy.enable)
        uf_emphasise(&track, pass, luma, tracker.x, tracker.y);
    *result = track;
}

#endif
