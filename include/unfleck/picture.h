/** Formats, pictures and what is measured about them. */
#ifndef UNFLECK_PICTURE_H
#define UNFLECK_PICTURE_H

#include "unfleck/common.h"

#define UNFLECK_MAX_SIZE 16384 ///< The largest width or height.
#define UNFLECK_CURVE_POINTS 17

typedef enum UnfleckFamily {
    UNFLECK_GRAY, ///< One plane.
    UNFLECK_YUV,
    UNFLECK_RGB, ///< Planes R, G and B, not subsampled; cleaned in an opponent colour space.
} UnfleckFamily;

typedef struct UnfleckFormat {
    int width, height;
    UnfleckFamily family;
    int chroma_shift_x, chroma_shift_y; ///< 0 to 2; 1 and 1 for 4:2:0. Plane sizes round up.
    /**
     * 8: uint8_t. 9 to 16: uint16_t, in native byte order and the low bits. 32: float, 0 to 1,
     * with U and V from -0.5 to 0.5.
     */
    int depth;
    bool full_range; ///< A change of depth then rescales instead of shifting. RGB always does.
    bool interlaced; ///< Even and odd rows are cleaned apart.
} UnfleckFormat;

/** The noise in one plane. Deviations are in 8-bit codes at every depth. */
typedef struct UnfleckNoise {
    float sigma;                       ///< Over the whole plane.
    float spectrum[64];                ///< Variance per 8x8 DCT coefficient, by rows; mean 1.
    float curve[UNFLECK_CURVE_POINTS]; ///< Deviation where luma is 16 times the index.
} UnfleckNoise;

typedef struct UnfleckVector {
    int16_t x, y;     ///< From a block to its match in the previous frame, in luma pixels.
    float confidence; ///< 0 (no match) to 1.
} UnfleckVector;

/** Block motion; of the even rows, in their own coordinates, when the format is interlaced. */
typedef struct UnfleckMotion {
    int columns, rows;
    int block_size, step;         ///< Block (i, j) starts at pixel (i * step, j * step).
    const UnfleckVector *vectors; ///< By rows. All zero in the first frame of a scene.
} UnfleckMotion;

/** Zero it before you fill in your own planes. */
typedef struct UnfleckPicture {
    void *data[3];
    ptrdiff_t stride[3]; ///< In bytes; may be negative in your own planes.
    /** Pushed: a scene starts here, whatever is detected. Pulled: a scene starts here. */
    bool scene_start;
    /** Pushed, with UnfleckOptions.nlmeans.guide: the picture to match on. Always copied. */
    const struct UnfleckPicture *guide;

    // Set in pulled pictures, and valid until they are released:
    int64_t number;
    bool repeat;                         ///< The input repeated the frame before it.
    const UnfleckNoise *noise;           ///< One per plane, or NULL if no noise model is in use.
    const UnfleckMotion *motion;         ///< With UnfleckOptions.export_motion.
    const struct UnfleckPicture *source; ///< The input frame, with UnfleckOptions.export_source.

    void *lender; ///< Private; NULL in your own pictures.
} UnfleckPicture;

static inline int unfleck_plane_count(const UnfleckFormat *format) {
    return format->family == UNFLECK_GRAY ? 1 : 3;
}

static inline int unfleck_plane_width(const UnfleckFormat *format, int plane) {
    return ((format->width - 1) >> (plane ? format->chroma_shift_x : 0)) + 1;
}

static inline int unfleck_plane_height(const UnfleckFormat *format, int plane) {
    return ((format->height - 1) >> (plane ? format->chroma_shift_y : 0)) + 1;
}

static inline int unfleck_sample_size(const UnfleckFormat *format) {
    return format->depth == 8 ? 1 : format->depth <= 16 ? 2 : 4;
}

#endif
