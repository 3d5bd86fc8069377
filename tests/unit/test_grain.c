// Grain tables, read back and synthesised as the AV1 specification says.
#include "support/test.h"
#include "unfleck/grain.h"

enum { SIZE = 96, TAPS = 24 };

typedef float Plane[SIZE][SIZE];

typedef struct Entry {
    int64_t start, end;
    bool apply;
    int ar_shift, grain_scale_shift, scaling_shift;
    int point_count[3], points[3][14][2], taps[3][TAPS + 1];
} Entry;

// Grain over a ramp from black to white.
typedef struct Grain {
    float deviation[3]; // At mid grey.
    float slope;        // Black has 1 + slope times that, and white 1 - slope.
    float smear;        // Each sample takes this share of the one to its left.
    float tint;         // Chroma's correlation with luma, in 4:4:4.
    float kept;         // The share that the denoiser leaves in.
    bool striped;       // The right half and all bright rows have stripes, and keep half the grain.
} Grain;

static const UnfleckFormat yuv420 = {SIZE, SIZE, UNFLECK_YUV, 1, 1, 8};

static void store(const UnfleckFormat *format, Plane plane, bool chroma, int x, int y, float code) {
    const int depth = format->depth;
    if (depth == 32) {
        plane[y][x] = chroma ? (code - 128) / 224 : (code - 16) / 219;
        return;
    }
    const long sample = lrintf(ldexpf(fminf(fmaxf(code, 0), 255), depth - 8));
    if (depth == 8)
        ((uint8_t *)plane[y])[x] = (uint8_t)sample;
    else
        memcpy((uint16_t *)(void *)plane[y] + x, &(uint16_t){(uint16_t)sample}, sizeof(uint16_t));
}

static void add_scene(UnfleckGrain *fit, const UnfleckFormat formats[2], Grain grain, int start,
                      int frames) {
    Plane planes[2][3], luma_noise;
    uint64_t seed = 1;
    for (int n = 0; n < frames; n++) {
        UnfleckPicture pictures[2] = {{.scene_start = !n}, {.scene_start = !n}};
        for (int p = 0; p < unfleck_plane_count(formats); p++) {
            const int height = unfleck_plane_height(formats, p);
            for (int y = 0; y < height; y++) {
                const float luma = 255 * (float)y / (float)height;
                float noise = random_normal(&seed);
                for (int x = 0; x < unfleck_plane_width(formats, p); x++) {
                    const float shared = p ? grain.tint : 0;
                    const float own = sqrtf(1 - grain.smear * grain.smear) * random_normal(&seed);
                    noise = grain.smear * noise + own;
                    luma_noise[y][x] = p ? luma_noise[y][x] : noise;
                    const float added =
                        (shared * luma_noise[y][x] + sqrtf(1 - shared * shared) * noise) *
                        grain.deviation[p] * (1 + grain.slope * (1 - luma / 128));
                    const bool striped = grain.striped && (x >= SIZE / 2 || luma > 160);
                    const float clean = (p ? 128 : luma) + (float)(striped * (x % 2 * 16 - 8));
                    store(&formats[0], planes[0][p], p, x, y, clean + added);
                    store(&formats[1], planes[1][p], p, x, y,
                          clean + added * (striped ? 0.5f : grain.kept));
                }
            }
            for (int i = 0; i < 2; i++) {
                pictures[i].data[p] = planes[i][p];
                pictures[i].stride[p] = sizeof(planes[i][p][0]);
            }
        }
        assert_int_equal(unfleck_grain_add(fit, &pictures[0], &pictures[1], start + n), 0);
    }
}

static void expect(const char **text, const char *word) {
    assert_memory_equal(*text, word, strlen(word));
    *text += strlen(word);
}

static int64_t number(const char **text, int64_t low, int64_t high) {
    char *end;
    expect(text, " ");
    const int64_t value = strtoll(*text, &end, 10);
    assert_true(end > *text && value >= low && value <= high);
    *text = end;
    return value;
}

// Also checks every limit that AV1 sets.
static Entry read_entry(const char **text) {
    static const char *const lines[2][3] = {{"\n\tsY", "\n\tsCb", "\n\tsCr"},
                                            {"\n\tcY", "\n\tcCb", "\n\tcCr"}};
    Entry entry = {0};
    expect(text, "E");
    entry.start = number(text, 0, INT64_MAX);
    entry.end = number(text, entry.start + 1, INT64_MAX);
    entry.apply = number(text, 0, 1);
    number(text, 1, INT16_MAX);
    expect(text, " 1\n\tp 3");
    entry.ar_shift = (int)number(text, 6, 9);
    entry.grain_scale_shift = (int)number(text, 0, 3);
    entry.scaling_shift = (int)number(text, 8, 11);
    expect(text, " 0 1 128 192 256 128 192 256");
    for (int p = 0; p < 3; p++) {
        expect(text, lines[0][p]);
        entry.point_count[p] = (int)number(text, 0, p ? 10 : 14);
        for (int i = 0; i < entry.point_count[p]; i++) {
            entry.points[p][i][0] = (int)number(text, i ? entry.points[p][i - 1][0] + 1 : 0, 255);
            entry.points[p][i][1] = (int)number(text, 0, 255);
        }
    }
    for (int p = 0; p < 3; p++) {
        expect(text, lines[1][p]);
        for (int i = 0; i < TAPS + (p > 0); i++)
            entry.taps[p][i] = (int)number(text, -128, 127);
    }
    expect(text, "\n");
    assert_int_equal(!entry.point_count[1], !entry.point_count[2]);
    assert_true(entry.point_count[0] || !entry.point_count[1]);
    return entry;
}

static int read_table(UnfleckGrain *fit, UnfleckGrainForm form, Entry *entries, int capacity) {
    const char *text = unfleck_grain_table(fit, form);
    expect(&text, "filmgrn1\n");
    int count = 0;
    for (; *text; count++) {
        assert_true(count < capacity);
        entries[count] = read_entry(&text);
    }
    return count;
}

static Entry fit_pair(const UnfleckFormat formats[2], Grain grain) {
    UnfleckGrain *fit;
    assert_int_equal(unfleck_grain_open(&fit, &formats[0], &formats[1], 25, 1, NULL), 0);
    add_scene(fit, formats, grain, 0, 6);
    Entry entry = {0};
    assert_int_equal(read_table(fit, UNFLECK_GRAIN_PER_SCENE, &entry, 1), 1);
    unfleck_grain_close(&fit);
    return entry;
}

static Entry fit_one(UnfleckFormat format, Grain grain) {
    return fit_pair((UnfleckFormat[]){format, format}, grain);
}

// The grain templates of 4:4:4, without the decoder's clipping.
static void synthesise(const Entry *entry, Plane grain[3]) {
    uint64_t seed = 2;
    for (int p = 0; p < 3; p++)
        for (int y = 0; y < SIZE; y++)
            for (int x = 0; x < SIZE; x++) {
                float sum = p ? (float)entry->taps[p][TAPS] * grain[0][y][x] : 0;
                for (int t = 0; t < TAPS && y >= 3 && x >= 3 && x < SIZE - 3; t++)
                    sum += (float)entry->taps[p][t] * grain[p][y + t / 7 - 3][x + t % 7 - 3];
                grain[p][y][x] = ldexpf(random_normal(&seed), 5 - entry->grain_scale_shift) +
                                 ldexpf(sum, -entry->ar_shift);
            }
}

static double covariance(Plane a, Plane b, int dx, int dy) {
    double sum = 0;
    for (int y = 8; y < SIZE - 8; y++)
        for (int x = 8; x < SIZE - 8; x++)
            sum += a[y][x] * b[y + dy][x + dx];
    return sum / ((SIZE - 16) * (SIZE - 16));
}

static double correlation(Plane a, Plane b, int dx, int dy) {
    return covariance(a, b, dx, dy) / sqrt(covariance(a, a, 0, 0) * covariance(b, b, 0, 0));
}

static double deviation_at(const Entry *entry, int plane, int luma) {
    if (!entry->point_count[plane])
        return 0;
    const int(*point)[2] = entry->points[plane];
    while (point[1][0] < luma)
        point++;
    const double along = (double)(luma - point[0][0]) / (point[1][0] - point[0][0]);
    Plane grain[3];
    synthesise(entry, grain);
    return ldexp(point[0][1] + along * (point[1][1] - point[0][1]), -entry->scaling_shift) *
           sqrt(covariance(grain[plane], grain[plane], 0, 0));
}

static void assert_deviation(const Entry *entry, int plane, int luma, double expected) {
    assert_float_equal(deviation_at(entry, plane, luma), expected, 0.1 * expected);
}

TEST(strength_follows_brightness_in_every_format) {
    static const int cases[][4] = {{1, 1, 8, 8},   {1, 1, 8, 10},  {1, 0, 10, 10},
                                   {0, 0, 12, 12}, {1, 1, 16, 10}, {0, 0, 32, 8}};
    const Grain grain = {{8, 3, 5}, .slope = 0.6f};
    for (int i = 0; i < LENGTH(cases); i++) {
        const int *const c = cases[i];
        const Entry entry = fit_pair((UnfleckFormat[]){{SIZE, SIZE, UNFLECK_YUV, c[0], c[1], c[2]},
                                                       {SIZE, SIZE, UNFLECK_YUV, c[0], c[1], c[3]}},
                                     grain);
        for (int p = 0; p < 3; p++)
            for (int luma = 64; luma <= 192; luma += 64)
                assert_deviation(&entry, p, luma, grain.deviation[p] * (1.6 - 0.6 * luma / 128));
    }
}

TEST(grain_keeps_its_shape) {
    for (int tenths = -4; tenths <= 8; tenths += 4) {
        const Grain grain = {{6, 4, 4}, .smear = (float)tenths / 10};
        const Entry entry = fit_one(yuv420, grain);
        Plane synthesised[3];
        synthesise(&entry, synthesised);
        for (int p = 0; p < 3; p++) {
            assert_deviation(&entry, p, 128, grain.deviation[p]);
            assert_float_equal(correlation(synthesised[p], synthesised[p], 1, 0), grain.smear,
                               0.07);
            assert_float_equal(correlation(synthesised[p], synthesised[p], 0, 1), 0, 0.07);
        }
    }
}

TEST(chroma_keeps_its_correlation_with_luma) {
    const Entry entry = fit_one((UnfleckFormat){SIZE, SIZE, UNFLECK_YUV, 0, 0, 8},
                                (Grain){{6, 4, 4}, .smear = 0.3f, .tint = -0.5f});
    Plane grain[3];
    synthesise(&entry, grain);
    assert_float_equal(correlation(grain[1], grain[0], 0, 0), -0.5, 0.07);
    assert_deviation(&entry, 1, 128, 4);
}

TEST(noise_left_in_the_picture_is_allowed_for) {
    const Entry entry = fit_one(yuv420, (Grain){{8, 8, 8}, .kept = 0.36f});
    assert_float_equal(hypot(deviation_at(&entry, 0, 128), 8 * 0.36), 8, 0.8);
}

TEST(a_brightness_that_is_all_texture_gets_the_same_grain) {
    const Entry entry = fit_one(yuv420, (Grain){{4, 4, 4}, .striped = true});
    assert_deviation(&entry, 0, 208, deviation_at(&entry, 0, 80));
}

TEST(planes_that_lost_nothing_get_no_grain) {
    const Entry clean = fit_one(yuv420, (Grain){{5, 5, 5}, .kept = 1});
    assert_false(clean.apply);
    assert_int_equal(clean.point_count[0], 0);

    const Entry blue = fit_one(yuv420, (Grain){{0, 5, 0}});
    assert_true(blue.apply);
    for (int p = 0; p < 3; p++)
        assert_deviation(&blue, p, 128, p == 1 ? 5 : 0);

    const Entry faint = fit_one(yuv420, (Grain){{0, 1, 0.6f}});
    assert_deviation(&faint, 2, 128, hypot(0.6, sqrt(1 / 12.0)));

    const Entry grey = fit_one((UnfleckFormat){32, 33, UNFLECK_GRAY, 0, 0, 8}, (Grain){{5}});
    assert_deviation(&grey, 0, 128, 5);
    assert_int_equal(grey.point_count[1], 0);
}

TEST(scenes_get_their_own_entries_or_one_for_all) {
    const UnfleckFormat formats[2] = {yuv420, yuv420};
    UnfleckGrain *fit;
    Entry entries[2] = {0};
    assert_int_equal(unfleck_grain_open(&fit, &yuv420, &yuv420, 24000, 1001, NULL), 0);
    assert_int_equal(read_table(fit, UNFLECK_GRAIN_PER_SCENE, entries, 2), 0);
    add_scene(fit, formats, (Grain){{2, 2, 2}}, 0, 16);
    assert_int_equal(read_table(fit, UNFLECK_GRAIN_PER_SCENE, entries, 2), 1);
    add_scene(fit, formats, (Grain){{8, 8, 8}}, 16, 4);

    assert_int_equal(read_table(fit, UNFLECK_GRAIN_PER_SCENE, entries, 2), 2);
    assert_int_equal(entries[0].start, 0);
    assert_int_equal(entries[0].end, 6673333);
    assert_int_equal(entries[1].start, 6673333);
    assert_int_equal(entries[1].end, 8341666);
    assert_deviation(&entries[0], 0, 128, 2);
    assert_deviation(&entries[1], 0, 128, 8);

    assert_int_equal(read_table(fit, UNFLECK_GRAIN_SINGLE, entries, 2), 1);
    assert_int_equal(entries[0].end, 8341666);
    assert_deviation(&entries[0], 0, 128, sqrt((16 * 2 * 2 + 4 * 8 * 8) / 20.0));
    unfleck_grain_close(&fit);
    assert_null(fit);
}

TEST(entries_stay_in_order_whatever_the_times) {
    static const int times[] = {-5, 0, 10, 10, 3, 25};
    UnfleckGrain *fit;
    assert_int_equal(unfleck_grain_open(&fit, &yuv420, &yuv420, 25, 1, NULL), 0);
    for (int i = 0; i < LENGTH(times); i++)
        add_scene(fit, (UnfleckFormat[]){yuv420, yuv420}, (Grain){{4, 4, 4}}, times[i], 1);
    Entry entries[3] = {0};
    assert_int_equal(read_table(fit, UNFLECK_GRAIN_PER_SCENE, entries, 3), 3);
    static const int64_t bounds[] = {0, 4000000, 10000000, 10400000};
    for (int i = 0; i < 3; i++) {
        assert_int_equal(entries[i].start, bounds[i]);
        assert_int_equal(entries[i].end, bounds[i + 1]);
    }
    unfleck_grain_close(&fit);
}

// Differences that no denoiser makes: offsets, stripes, waves, NaN and huge values.
static void fill_hostile(Plane plane, uint64_t *seed) {
    const float across = 3.2f * powf(random_unit(seed), 3),
                down = 3.2f * powf(random_unit(seed), 3);
    const float wave = powf(10, 4 * random_unit(seed) - 3),
                noise = wave * powf(random_unit(seed), 8);
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++)
            plane[y][x] =
                wave * cosf(across * (float)x + down * (float)y) + noise * random_normal(seed);
    plane[SIZE / 2][SIZE / 2] = random_unit(seed) < 0.2f ? NAN : 0;
}

TEST(any_input_gives_a_legal_stable_table) {
    enum { SCENES = 40 };
    const UnfleckFormat format = {SIZE - 1, SIZE - 1, UNFLECK_YUV, 0, 0, 32};
    UnfleckGrain *fit;
    assert_int_equal(unfleck_grain_open(&fit, &format, &format, 25, 1, NULL), 0);
    Plane planes[3], zero = {{0}};
    const ptrdiff_t row = sizeof(zero[0]);
    const UnfleckPicture source = {{planes[0], planes[1], planes[0]}, {row, row, row}};
    const UnfleckPicture cleaned = {{zero, zero, zero}, {row, row, row}, .scene_start = true};
    uint64_t seed = 3;
    for (int i = 0; i < SCENES; i++) {
        fill_hostile(planes[0], &seed);
        fill_hostile(planes[1], &seed);
        assert_int_equal(unfleck_grain_add(fit, &source, &cleaned, i), 0);
    }
    Entry entries[SCENES] = {0};
    assert_int_equal(read_table(fit, UNFLECK_GRAIN_PER_SCENE, entries, SCENES), SCENES);
    for (int i = 0; i < SCENES; i++) {
        synthesise(&entries[i], planes);
        for (int p = 0; p < 3; p++)
            assert_true(sqrt(covariance(planes[p], planes[p], 0, 0)) < 64);
    }
    unfleck_grain_close(&fit);
}

static void assert_refused(UnfleckFormat source, UnfleckFormat cleaned, int rate, const char *why) {
    UnfleckGrain *fit;
    UnfleckError error;
    assert_int_equal(unfleck_grain_open(&fit, &source, &cleaned, rate, 1, &error),
                     UNFLECK_ERR_ARGUMENT);
    assert_null(fit);
    assert_non_null(strstr(error.message, why));
}

TEST(unusable_clips_are_refused) {
    const UnfleckFormat rgb = {SIZE, SIZE, UNFLECK_RGB, 0, 0, 8};
    const UnfleckFormat yuv411 = {SIZE, SIZE, UNFLECK_YUV, 2, 0, 8};
    const UnfleckFormat narrow = {31, SIZE, UNFLECK_YUV, 1, 1, 8};
    assert_refused(rgb, rgb, 25, "4:2:0");
    assert_refused(yuv411, yuv411, 25, "4:2:0");
    assert_refused(narrow, narrow, 25, "32x32");
    assert_refused(yuv420, narrow, 25, "depth only");
    assert_refused(yuv420, yuv420, 0, "frame rate");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strength_follows_brightness_in_every_format),
        cmocka_unit_test(grain_keeps_its_shape),
        cmocka_unit_test(chroma_keeps_its_correlation_with_luma),
        cmocka_unit_test(noise_left_in_the_picture_is_allowed_for),
        cmocka_unit_test(a_brightness_that_is_all_texture_gets_the_same_grain),
        cmocka_unit_test(planes_that_lost_nothing_get_no_grain),
        cmocka_unit_test(scenes_get_their_own_entries_or_one_for_all),
        cmocka_unit_test(entries_stay_in_order_whatever_the_times),
        cmocka_unit_test(any_input_gives_a_legal_stable_table),
        cmocka_unit_test(unusable_clips_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
