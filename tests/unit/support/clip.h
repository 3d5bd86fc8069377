// Clips in memory: made from a seed, compared, and cleaned. Samples are read and written in 8-bit
// codes, whatever the depth.
#ifndef TEST_SUPPORT_CLIP_H
#define TEST_SUPPORT_CLIP_H

#include "support/test.h"
#include "unfleck/unfleck.h"

typedef struct Clip {
    UnfleckFormat format;
    int count;
    UnfleckPicture *frames; // Each plane is an allocation of its own, with no padding.
} Clip;

// A textured background that pans, crossed by a disc that moves against it.
typedef struct Scene {
    uint64_t seed;
    double pan_x, pan_y; // Luma pixels a frame.
} Scene;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments name variables.
#define FOR_EACH_ROW(format, plane, y)                                                             \
    for (int plane = 0; plane < unfleck_plane_count(format); plane++)                              \
        for (int y = 0; y < unfleck_plane_height(format, plane); y++)

#define FOR_EACH_SAMPLE(format, plane, x, y)                                                       \
    FOR_EACH_ROW (format, plane, y)                                                                \
        for (int x = 0; x < unfleck_plane_width(format, plane); x++)
// NOLINTEND(bugprone-macro-parentheses)

static inline UnfleckFormat format_420(int width, int height, int depth) {
    return (UnfleckFormat){width, height, UNFLECK_YUV, 1, 1, depth};
}

static inline UnfleckFormat format_gray(int width, int height, int depth) {
    return (UnfleckFormat){width, height, UNFLECK_GRAY, 0, 0, depth};
}

Clip clip_new(UnfleckFormat format, int count); // All bytes are zero.
Clip clip_copy(const Clip *clip);
void clip_truncate(Clip *clip, int count);
void clip_free(Clip *clip);
#define CLIPS_FREE(...) clips_free((Clip *[]){__VA_ARGS__, NULL})
void clips_free(Clip *const *clips);

// One scene from `seed`, panning by (1.5, -0.75), with white noise of deviation `sigma`. The same
// seed with no noise gives the clean clip.
Clip clip_moving(UnfleckFormat format, int count, uint64_t seed, double sigma);

// These change frames `first` to `end` - 1.
void clip_paint(Clip *clip, int first, int end, Scene scene);
void clip_fill(Clip *clip, int first, int end, double code);
void clip_add_noise(Clip *clip, int first, int end, uint64_t seed, double sigma);

double clip_get(const Clip *clip, int frame, int plane, int x, int y);
void clip_set(Clip *clip, int frame, int plane, int x, int y, double code); // Rounds and clips.
void clip_store(Clip *clip, int frame, const UnfleckPicture *picture);

bool frame_equals(const Clip *clip, int frame, const UnfleckPicture *picture);
bool clip_equals(const Clip *a, const Clip *b);
double clip_psnr(const Clip *a, const Clip *b, int plane);
double clip_max_difference(const Clip *a, const Clip *b);
// The largest mean absolute difference of any row or column, taken over all frames.
double clip_worst_line(const Clip *a, const Clip *b);

UnfleckSource clip_source(const Clip *clip);

// Streams the clip through the library, and fails the test on any error. Each output keeps its
// scene_start, number and repeat.
Clip clip_denoise(const Clip *input, const UnfleckOptions *options);
// The same without failing: returns a status, and leaves in `output` the frames that came out.
int clip_try_denoise(const Clip *input, const UnfleckOptions *options, Clip *output,
                     UnfleckError *error);

#endif
