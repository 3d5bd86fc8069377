// A volume is a stack of patches that follows the motion through a window of frames. A pass lays a
// lattice of volumes over one frame. `track` finds the luma volumes; other planes borrow the
// nearest. Then `measure` takes noise statistics from them, or `shrink` filters them.
#ifndef UF_MATH_VOLUME_H
#define UF_MATH_VOLUME_H

#include "math/field.h"
#include "math/plane.h"

#define UF_PASS_PLANES 6
#define UF_CURVE_POINTS 17
#define UF_PHASES 9     // Sub-pixel offsets, from -4 to 4 eighths.
#define UF_BAND_KINDS 3 // Temporal bands 0, 1 and the rest.
#define UF_POOL_TAPS 4
// Overlapping patches share their noise, which the filter would then keep as picture.
#define UF_PARTNER_SPACING 3

// Volume i starts at (i * step + origin) / 8, moved inside the plane.
typedef struct UfAxis {
    int32_t count, step, origin;
    int32_t last;  // The last position at which a patch fits.
    int32_t shift; // The plane's subsampling against luma.
} UfAxis;

typedef struct UfLattice {
    UfAxis x, y;
} UfLattice;

typedef struct UfPassPlane {
    float whitening[64]; // 1 / the noise spectrum.
    UfPlane samples;
    UfLattice lattice;
    int32_t first_group; // Of the GPU's work-groups.
    int32_t first_volume;
    int32_t is_coarse; // Then it takes no partners, and cleans only its volumes' temporal mean.
    int32_t is_chroma;
    float curve[UF_CURVE_POINTS]; // The variance, in the plane's own units.
    float spread, persistence;
    float strength;                 // Multiplies the variance.
    int32_t sum_stride, sum_offset; // Of its accumulators in a slot, in words.
    int32_t weight_offset;
    int32_t reserved[3]; // GPUs read the tables above 16 bytes at a time.
} UfPassPlane;

typedef struct UfPsy {
    int32_t enable, line_ring;
    float flat_boost, chroma_flat_boost, shadow_soften, texture_cut;
    float variance[UF_CURVE_POINTS]; // Of the noise in the means of 2x2 luma pixels.
} UfPsy;

typedef struct UfPass {
    UfPassPlane planes[UF_PASS_PLANES];
    UfPlane luma;
    uint64_t sum_slot_size; // In words.
    UfLattice lattice;      // Of the tracks.
    UfField field;
    int32_t plane_count;
    int32_t frames, centre; // Of the window.
    int32_t depth;          // The most patches in a volume.
    int32_t slot[UF_MAX_WINDOW], sum_slot[UF_MAX_WINDOW];
    int32_t refine;                       // The most one-pixel steps from the block motion.
    int32_t step_cost, fraction_damping;  // In 256ths of the SSD.
    int32_t ssd_limit[UF_CURVE_POINTS];   // By brightness: a worse match ends the volume.
    int32_t partner_radius, partner_step; // Of the search that fills a volume of one patch.
    UfPsy psy;
} UfPass;

// What does not change from pass to pass.
typedef struct UfTables {
    // [phase][frequency][pixel] and its transpose; the inverses include the aggregation window.
    float forward[UF_PHASES][64], forward_transposed[UF_PHASES][64];
    float inverse[UF_PHASES][64], inverse_transposed[UF_PHASES][64];
    float blotch_share[64]; // Of the noise in a coarse plane, what the picture's planes leave.
    // Weights of the energy in the band below, the band, the band above and the band's mean.
    float band_pooling[UF_BAND_KINDS][4];
    float context_limit, dc_context, dc_allowance;
    float temporal[UF_MAX_WINDOW + 1][UF_MAX_WINDOW * UF_MAX_WINDOW]; // [n][band * n + patch]
    float band_cosine[UF_MAX_WINDOW + 1][UF_MAX_WINDOW];              // Of each band's frequency.
    float window[UF_PATCH];
    float sum_scale;
} UfTables;

typedef struct UfOffset {
    int16_t x, y; // In eighths of a luma pixel.
} UfOffset;

// Followed by `depth` offsets. Patch i has offset (first + i) % depth. The first `length` patches
// lie in frames first + i of the window; the rest are partners in its centre frame.
typedef struct UfTrack {
    uint8_t first, length, count;
    uint8_t brightness;
    uint16_t emphasis[2]; // Luma's and chroma's threshold, in 256ths.
} UfTrack;

UF_INLINE int uf_track_size(int depth) {
    return (int)(sizeof(UfTrack) + depth * sizeof(UfOffset));
}

UF_INLINE GLOBAL UfTrack *uf_track_at(GLOBAL uint8_t *tracks, GLOBAL const UfPass *pass, int column,
                                      int row) {
    const int index = row * pass->lattice.x.count + column;
    return (GLOBAL UfTrack *)(tracks + (uint64_t)index * uf_track_size(pass->depth));
}

UF_INLINE GLOBAL UfOffset *uf_track_offsets(GLOBAL UfTrack *track) {
    return (GLOBAL UfOffset *)(track + 1);
}

UF_INLINE int uf_axis_position(UfAxis axis, int index) {
    return uf_clamp((index * axis.step + axis.origin) >> 3, 0, axis.last);
}

// The luma volume whose centre is nearest to that of volume `index` on another axis.
UF_INLINE int uf_axis_nearest(UfAxis luma, UfAxis axis, int index) {
    if (!axis.shift && axis.step == luma.step)
        return index;
    const int start = (((uf_axis_position(axis, index) + 4) << axis.shift) - 4) * 8;
    return uf_min(uf_max(start - luma.origin + luma.step / 2, 0) / luma.step, luma.count - 1);
}

// One volume in one plane.
typedef struct UfVolume {
    GLOBAL UfTrack *track;
    int x, y, count;
} UfVolume;

UF_INLINE UfVolume uf_volume_at(GLOBAL uint8_t *tracks, GLOBAL const UfPass *pass,
                                GLOBAL const UfPassPlane *plane, int column, int row) {
    UfVolume volume;
    volume.track =
        uf_track_at(tracks, pass, uf_axis_nearest(pass->lattice.x, plane->lattice.x, column),
                    uf_axis_nearest(pass->lattice.y, plane->lattice.y, row));
    volume.x = uf_axis_position(plane->lattice.x, column);
    volume.y = uf_axis_position(plane->lattice.y, row);
    volume.count = plane->is_coarse ? volume.track->length : volume.track->count;
    return volume;
}

typedef struct UfPatch {
    int frame; // In the window.
    int x, y;
    int phase_x, phase_y;
} UfPatch;

// Returns the whole pixel, and the rest as an index of the sub-pixel bases.
UF_INLINE int uf_place(UfAxis axis, int start, int luma_offset, int *phase) {
    const int eighths = start * 8 + ((luma_offset + (1 << axis.shift >> 1)) >> axis.shift);
    const int pixel = uf_clamp((eighths + 4) >> 3, 0, axis.last);
    *phase = uf_clamp(eighths - pixel * 8, -4, 4) + 4;
    return pixel;
}

UF_INLINE UfPatch uf_volume_patch(UfVolume volume, GLOBAL const UfPass *pass,
                                  GLOBAL const UfPassPlane *plane, int index) {
    const int entry = volume.track->first + index;
    const UfOffset offset =
        uf_track_offsets(volume.track)[entry < pass->depth ? entry : entry - pass->depth];
    UfPatch patch;
    patch.frame = index < volume.track->length ? entry : pass->centre;
    patch.x = uf_place(plane->lattice.x, volume.x, offset.x, &patch.phase_x);
    patch.y = uf_place(plane->lattice.y, volume.y, offset.y, &patch.phase_y);
    return patch;
}

UF_INLINE float uf_curve_at(GLOBAL const float *curve, int brightness) {
    const float fraction = (float)(brightness & 15) * (1.0f / 16);
    return curve[brightness >> 4] +
           (curve[(brightness >> 4) + 1] - curve[brightness >> 4]) * fraction;
}

// Energies of the 64 coefficients, in 8-bit codes squared, which `measure` writes for each volume.
typedef struct UfNoiseSample {
    float still[64]; // Temporal band 0: the picture, and noise.
    float slow[64];  // Band 1: what motion did not explain, and noise.
    float fast[64];  // The mean of the top bands: nearly all noise.
    int32_t brightness, length;
    int32_t reserved[6];
} UfNoiseSample;

// The bands from this one up are the fast ones; none if the volume has one patch.
UF_INLINE int uf_first_fast_band(int count) {
    return (count + 1) / 2;
}

// Buffers. track: pass, tracks, pyramids, fields. measure: pass, tracks, tables, frames, samples.
// shrink: pass, tracks, tables, frames, sums.
typedef struct UfPassArgs {
    int32_t tracks, groups;         // How many in all.
    float pooling[UF_POOL_TAPS][8]; // See uf_pool_tap(). As arguments, they cost a GPU no loads.
} UfPassArgs;

#define UF_TRACK_THREADS 64
#define UF_VOLUME_THREADS 64 // One per patch; a work-group holds whole volumes of one plane.

#ifndef UF_GPU
_Static_assert(sizeof(UfPassPlane) % 16 == 0, "planes must stay aligned");

static inline UfGrid uf_track_grid(const UfPassArgs *args) {
    return (UfGrid){uf_div_up(args->tracks, UF_TRACK_THREADS), 1, 1};
}

static inline UfGrid uf_measure_grid(const UfPassArgs *args) {
    return (UfGrid){args->groups, 1, 1};
}

static inline UfGrid uf_shrink_grid(const UfPassArgs *args) {
    return uf_measure_grid(args);
}
#endif

#endif
