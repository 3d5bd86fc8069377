#include "support/clip.h"

static size_t row_size(const UnfleckFormat *format, int plane) {
    return (size_t)unfleck_plane_width(format, plane) * unfleck_sample_size(format);
}

static uint8_t *row_of(const UnfleckPicture *picture, int plane, int y) {
    return (uint8_t *)picture->data[plane] + y * picture->stride[plane];
}

Clip clip_new(UnfleckFormat format, int count) {
    const Clip clip = {format, count, allocate(count * sizeof(UnfleckPicture))};
    for (int n = 0; n < count; n++)
        for (int p = 0; p < unfleck_plane_count(&format); p++) {
            const size_t size = row_size(&format, p);
            clip.frames[n].data[p] = allocate(size * unfleck_plane_height(&format, p));
            clip.frames[n].stride[p] = (ptrdiff_t)size;
        }
    return clip;
}

void clip_store(Clip *clip, int frame, const UnfleckPicture *picture) {
    UnfleckPicture *target = &clip->frames[frame];
    FOR_EACH_ROW (&clip->format, p, y)
        memcpy(row_of(target, p, y), row_of(picture, p, y), row_size(&clip->format, p));
    target->scene_start = picture->scene_start;
    target->number = picture->number;
    target->repeat = picture->repeat;
}

Clip clip_copy(const Clip *clip) {
    Clip copy = clip_new(clip->format, clip->count);
    for (int n = 0; n < clip->count; n++)
        clip_store(&copy, n, &clip->frames[n]);
    return copy;
}

void clip_truncate(Clip *clip, int count) {
    for (; clip->count > count; clip->count--)
        for (int p = 0; p < 3; p++)
            free(clip->frames[clip->count - 1].data[p]);
}

void clip_free(Clip *clip) {
    clip_truncate(clip, 0);
    free(clip->frames);
    clip->frames = NULL;
}

void clips_free(Clip *const *clips) {
    for (; *clips; clips++)
        clip_free(*clips);
}

// The code of a float sample of 0.
static double float_zero(const UnfleckFormat *format, int plane) {
    return plane && format->family == UNFLECK_YUV ? 128 : 0;
}

double clip_get(const Clip *clip, int frame, int plane, int x, int y) {
    const uint8_t *row = row_of(&clip->frames[frame], plane, y);
    const int depth = clip->format.depth;
    if (depth == 32)
        return ((const float *)row)[x] * 255.0 + float_zero(&clip->format, plane);
    return depth == 8 ? row[x] : ((const uint16_t *)row)[x] / (double)(1 << (depth - 8));
}

void clip_set(Clip *clip, int frame, int plane, int x, int y, double code) {
    uint8_t *row = row_of(&clip->frames[frame], plane, y);
    const int depth = clip->format.depth;
    if (depth == 32) {
        ((float *)row)[x] = (float)((code - float_zero(&clip->format, plane)) / 255);
        return;
    }
    const double sample = fmin(fmax(rint(code * (1 << (depth - 8))), 0), (1 << depth) - 1);
    if (depth == 8)
        row[x] = (uint8_t)sample;
    else
        ((uint16_t *)row)[x] = (uint16_t)sample;
}

static double lattice(uint64_t seed, double x, double y) {
    seed = seed * 0x2545f4914f6cdd1d + (int64_t)x * 0x1000193 + (int64_t)y * 0x3779b97f4a7;
    return 2 * random_unit(&seed) - 1;
}

// Smooth, from -1 to 1, with features about one unit wide.
static double blotches(uint64_t seed, double x, double y) {
    const double left = floor(x), top = floor(y), u = x - left, v = y - top;
    const double right = u * u * (3 - 2 * u), down = v * v * (3 - 2 * v);
    double sum = 0;
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 2; i++)
            sum +=
                (i ? right : 1 - right) * (j ? down : 1 - down) * lattice(seed, left + i, top + j);
    return sum;
}

// Shapes, sharp edges and fine detail, within 38 to 218.
static double texture(uint64_t seed, double x, double y) {
    const double shapes = blotches(seed, x / 23, y / 23);
    return 128 + 45 * shapes + 25 * fmin(fmax(30 * shapes, -1), 1) +
           20 * blotches(seed + 1, x / 4.3, y / 4.3);
}

static double scene_code(const UnfleckFormat *format, Scene scene, int n, int plane, int x, int y) {
    const double luma_x = x << (plane ? format->chroma_shift_x : 0);
    const double luma_y = y << (plane ? format->chroma_shift_y : 0);
    const double disc_x = luma_x - (format->width * 0.7 - n * scene.pan_x);
    const double disc_y = luma_y - format->height * 0.5;
    const double radius = fmin(format->width, format->height) / 6;
    const uint64_t seed = scene.seed * 16 + (uint64_t)plane * 4;
    const double code = disc_x * disc_x + disc_y * disc_y < radius * radius
                            ? texture(seed + 2, disc_x, disc_y)
                            : texture(seed, luma_x - n * scene.pan_x, luma_y - n * scene.pan_y);
    return plane && format->family == UNFLECK_YUV ? 128 + (code - 128) * 0.4 : code;
}

void clip_paint(Clip *clip, int first, int end, Scene scene) {
    for (int n = first; n < end; n++)
        FOR_EACH_SAMPLE (&clip->format, p, x, y)
            clip_set(clip, n, p, x, y, scene_code(&clip->format, scene, n - first, p, x, y));
}

void clip_fill(Clip *clip, int first, int end, double code) {
    for (int n = first; n < end; n++)
        FOR_EACH_SAMPLE (&clip->format, p, x, y)
            clip_set(clip, n, p, x, y, code);
}

void clip_add_noise(Clip *clip, int first, int end, uint64_t seed, double sigma) {
    for (int n = first; n < end; n++)
        FOR_EACH_SAMPLE (&clip->format, p, x, y)
            clip_set(clip, n, p, x, y, clip_get(clip, n, p, x, y) + sigma * random_normal(&seed));
}

Clip clip_moving(UnfleckFormat format, int count, uint64_t seed, double sigma) {
    Clip clip = clip_new(format, count);
    clip_paint(&clip, 0, count, (Scene){seed, 1.5, -0.75});
    if (sigma > 0)
        clip_add_noise(&clip, 0, count, seed, sigma);
    return clip;
}

bool frame_equals(const Clip *clip, int frame, const UnfleckPicture *picture) {
    FOR_EACH_ROW (&clip->format, p, y)
        if (memcmp(row_of(&clip->frames[frame], p, y), row_of(picture, p, y),
                   row_size(&clip->format, p)) != 0)
            return false;
    return true;
}

bool clip_equals(const Clip *a, const Clip *b) {
    bool equal = a->count == b->count;
    for (int n = 0; equal && n < a->count; n++)
        equal = frame_equals(a, n, &b->frames[n]);
    return equal;
}

double clip_psnr(const Clip *a, const Clip *b, int plane) {
    assert_int_equal(a->count, b->count);
    double sum = 0, samples = 0;
    for (int n = 0; n < a->count; n++)
        FOR_EACH_SAMPLE (&a->format, p, x, y)
            if (p == plane) {
                const double difference = clip_get(a, n, p, x, y) - clip_get(b, n, p, x, y);
                sum += difference * difference;
                samples++;
            }
    return 10 * log10(255 * 255 * samples / sum);
}

double clip_max_difference(const Clip *a, const Clip *b) {
    assert_int_equal(a->count, b->count);
    double largest = 0;
    for (int n = 0; n < a->count; n++)
        FOR_EACH_SAMPLE (&a->format, p, x, y) {
            const double difference = fabs(clip_get(a, n, p, x, y) - clip_get(b, n, p, x, y));
            largest = isnan(difference) ? INFINITY : fmax(largest, difference);
        }
    return largest;
}

static double worst_line(const Clip *a, const Clip *b, int plane, bool columns) {
    const int width = unfleck_plane_width(&a->format, plane);
    const int height = unfleck_plane_height(&a->format, plane);
    const int lines = columns ? width : height, length = columns ? height : width;
    double worst = 0;
    for (int line = 0; line < lines; line++) {
        double sum = 0;
        for (int i = 0; i < length * a->count; i++) {
            const int x = columns ? line : i % length, y = columns ? i % length : line;
            sum +=
                fabs(clip_get(a, i / length, plane, x, y) - clip_get(b, i / length, plane, x, y));
        }
        worst = sum > worst ? sum : worst; // fmax() here crashes GCC 12 for aarch64.
    }
    return worst / (length * a->count);
}

double clip_worst_line(const Clip *a, const Clip *b) {
    double worst = 0;
    for (int p = 0; p < unfleck_plane_count(&a->format); p++)
        worst = fmax(worst, fmax(worst_line(a, b, p, false), worst_line(a, b, p, true)));
    return worst;
}

static int read_frame(void *cookie, int64_t number, UnfleckPicture *picture) {
    *picture = ((const Clip *)cookie)->frames[number];
    return UNFLECK_OK;
}

UnfleckSource clip_source(const Clip *clip) {
    return (UnfleckSource){clip->count, read_frame, (void *)clip};
}
