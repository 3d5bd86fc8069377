// Each of NL4D's dials moves the result as its help says.
#include "quality/measure.h"

enum { COUNT = 7, SIGMA = 6, LUMA = 0, CHROMA = 1 };
enum { PANEL = 40, PANEL_HEIGHT = 40 };

// Still panels, side by side, for the dials that tell one area from another.
typedef enum Panel { FLAT, DARK_TEXTURE, BRIGHT_TEXTURE, FAINT_STRIPES, PANELS } Panel;

typedef struct Footage {
    Clip clean, noisy;
} Footage;

static Footage moving, tiled, panels, lined, uneven;

typedef double Measure(const Footage *footage, const Clip *output, int plane, Box box);

static double removed(const Footage *footage, const Clip *output, int plane, Box box) {
    return box_error(&footage->noisy, output, plane, box);
}

static double fidelity(const Footage *footage, const Clip *output, int plane, Box box) {
    return 1 / box_error(&footage->clean, output, plane, box);
}

// How much of the error lies in steps between neighbours, such as those at the edges of patches.
static double seams(const Footage *footage, const Clip *output, int plane, Box box) {
    double steps = 0;
    for (int n = 0; n < output->count; n++)
        for (int y = box.top; y < box.top + box.height; y++)
            for (int x = box.left + 1; x < box.left + box.width; x++)
                steps +=
                    pow(clip_get(output, n, plane, x, y) - clip_get(output, n, plane, x - 1, y), 2);
    return sqrt(steps) * fidelity(footage, output, plane, box);
}

// The measure is `gain` times as high, at least, with `high` as with `low`. A gain of SAME asks for
// no change at all.
typedef struct Turn {
    const char *low, *high;
    const Footage *footage;
    Measure *measure;
    double gain;
    int plane;
    Box box; // The whole plane if empty.
} Turn;

#define SAME 1
#define INSIDE(panel)                                                                              \
    { (panel) * PANEL + 12, 0, PANEL - 24, PANEL_HEIGHT }
#define PSY "enable-psy=1 "

static const Turn turns[] = {
    {"lambda-ht-scale=0.6", "", &moving, removed, 1.05, LUMA},
    {"lambda-ht-scale=0.6", "", &moving, removed, 1.05, CHROMA},
    {"", "lambda-ht-scale=2", &moving, removed, 1.02, LUMA},
    {"lambda-ht=2", "lambda-ht=6", &moving, removed, 1.1, LUMA},
    {"lambda-ht=2", "lambda-ht=6", &moving, removed, 1.1, CHROMA},
    {"luma-lambda-ht=2", "", &moving, removed, 1.1, LUMA},
    {"luma-lambda-ht=2", "", &moving, removed, SAME, CHROMA},
    {"chroma-lambda-ht=2", "", &moving, removed, 1.05, CHROMA},
    {"chroma-lambda-ht=2", "", &moving, removed, SAME, LUMA},
    {"luma-lambda-ht=4.158 chroma-lambda-ht=3.234", "", &moving, removed, SAME, LUMA},
    {"luma-lambda-ht=4.158 chroma-lambda-ht=3.234", "", &moving, removed, SAME, CHROMA},
    {"lambda-ht=4.158", "", &moving, removed, SAME, LUMA},
    {"lambda-ht=3.234", "", &moving, removed, SAME, CHROMA},

    {"sigma=3", "sigma=6", &moving, removed, 1.1},
    {"sigma=18", "sigma=6", &moving, fidelity, 1.1},
    {"sigma=6 sigma-scale=0.5", "sigma=6", &moving, removed, SAME},
    {"sigma-scale=0.5", "", &moving, removed, 1.1},
    {"", "sigma-scale=2", &moving, removed, 1.02},

    {"step=8", "step=3", &moving, fidelity, 1.02},
    {"temporal-radius=1", "", &moving, fidelity, 1.03},
    {"sigma=6 spatial-radius=0", "sigma=6 spatial-radius=9", &tiled, fidelity, 1.2},
    {"sigma=6 spatial-radius=6", "sigma=6 spatial-radius=9", &tiled, fidelity, 1.2},
    {"mc-blksize=32 refine=0", "mc-blksize=32 refine=4", &moving, fidelity, 1.03},
    {"thsad-scale=0.01 sigma=4", "sigma=4", &moving, fidelity, 1.05},
    {"c-min=0.999 sigma=4", "sigma=4", &moving, fidelity, 1.05},
    {"kaiser-beta=3 step=8", "kaiser-beta=0 step=8", &panels, seams, 1.005, LUMA, INSIDE(FLAT)},
    {"kaiser-beta=8", "", &moving, fidelity, 1.02}, // Fewer patches then count at each pixel.
    {"no-pooled-threshold=1", "", &moving, fidelity, 1.02},
    {"no-noise-map=1", "", &uneven, fidelity, 1.1},

    {"", PSY, &panels, removed, 1.01, LUMA, INSIDE(FLAT)},
    {PSY, "", &panels, removed, 1.02, LUMA, INSIDE(DARK_TEXTURE)},
    {PSY, "", &panels, removed, SAME, LUMA, INSIDE(BRIGHT_TEXTURE)},
    {"", "psy-flat-boost=3 psy-shadow-soften=0.1", &panels, removed, SAME},
    {PSY "psy-flat-boost=1", PSY, &panels, removed, 1.01, LUMA, INSIDE(FLAT)},
    {PSY "psy-flat-boost=1", PSY, &panels, removed, SAME, CHROMA},
    {PSY "psy-chroma-flat-boost=1", PSY, &panels, removed, 1.01, CHROMA},
    {PSY "psy-chroma-flat-boost=1", PSY, &panels, removed, SAME, LUMA},
    {PSY "psy-shadow-soften=0.3", PSY, &panels, removed, 1.03, LUMA, INSIDE(DARK_TEXTURE)},
    {PSY "psy-shadow-soften=0.3", PSY, &panels, removed, SAME, LUMA, INSIDE(BRIGHT_TEXTURE)},
    {PSY "psy-flat-texture-cut=0.1", PSY "psy-flat-texture-cut=1", &panels, removed, 1.02, LUMA,
     INSIDE(FAINT_STRIPES)},
    {PSY "psy-line-ring=0", PSY, &lined, removed, 1.02},
};

static double measure(const Turn *turn, const char *settings) {
    // Rounding to 8 bits would hide the smaller changes.
    UnfleckOptions options = options_with(settings);
    options.output_depth = 16;
    Clip output = clip_denoise(&turn->footage->noisy, &options);
    const Box box = turn->box.width ? turn->box : whole_plane(&output, turn->plane);
    const double value = turn->measure(turn->footage, &output, turn->plane, box);
    clip_free(&output);
    return value;
}

TEST(each_dial_moves_the_picture_as_its_help_says) {
    int wrong = 0;
    for (const Turn *turn = turns; turn < turns + LENGTH(turns); turn++) {
        const double gain = measure(turn, turn->high) / measure(turn, turn->low);
        if (turn->gain == SAME ? gain == 1 : gain >= turn->gain)
            continue;
        print_error("from '%s' to '%s', plane %d gains %g, not %g\n", turn->low, turn->high,
                    turn->plane, gain, turn->gain);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

// The block motion of a clip's second frame.
typedef struct Field {
    int block_size, step;
    double followed;  // The share of blocks that found the shift.
    double roughness; // The mean distance between neighbours' vectors.
} Field;

// Texture of the given contrast moves left by `shift`.
static Field field_with(const char *settings, int shift, double contrast) {
    Clip wide = clip_new(format_gray(192 + shift, 64, 8), 1);
    Clip clip = clip_new(format_gray(192, 64, 8), 2);
    clip_paint(&wide, 0, 1, (Scene){2});
    for (int n = 0; n < clip.count; n++)
        FOR_EACH_SAMPLE (&clip.format, p, x, y)
            clip_set(&clip, n, p, x, y,
                     128 + contrast * (clip_get(&wide, 0, p, x + n * shift, y) - 128));
    clip_add_noise(&clip, 0, clip.count, 1, SIGMA);

    UnfleckOptions options = options_with(settings);
    options.export_motion = true;
    options.detect_scenes = false;
    options.keep_grain = 1; // Spares the filter's time.
    const UnfleckSource source = clip_source(&clip);
    UnfleckContext *context;
    UnfleckPicture picture;
    REQUIRE(!unfleck_open(&context, &clip.format, &options, NULL), "no context");
    REQUIRE(!unfleck_get_frame(context, &source, 1, &picture), "no picture");
    const UnfleckMotion *motion = picture.motion;
    const int count = motion->columns * motion->rows;
    Field field = {motion->block_size, motion->step};
    for (int i = 0; i < count; i++) {
        const UnfleckVector here = motion->vectors[i];
        const UnfleckVector left = motion->vectors[i % motion->columns ? i - 1 : i];
        field.followed += (here.x == shift && here.y == 0) / (double)count;
        field.roughness += hypot(here.x - left.x, here.y - left.y) / count;
    }
    unfleck_close(&context);
    CLIPS_FREE(&wide, &clip);
    return field;
}

TEST(block_size_and_overlap_lay_out_the_field) {
    const Field field = field_with("mc-blksize=12 mc-overlap=4", 3, 1);
    assert_int_equal(field.block_size, 12);
    assert_int_equal(field.step, 8);
    REQUIRE_WITHIN(field.followed, 0.8, 1.001);
}

TEST(a_wider_search_follows_faster_motion) {
    REQUIRE_WITHIN(field_with("mc-pyramid-levels=1 mc-search=1", 8, 1).followed, 0, 0.3);
    REQUIRE_WITHIN(field_with("mc-pyramid-levels=1 mc-search=8", 8, 1).followed, 0.7, 1.001);
}

TEST(more_levels_follow_faster_motion) {
    REQUIRE_WITHIN(field_with("mc-pyramid-levels=1", 16, 1).followed, 0, 0.3);
    REQUIRE_WITHIN(field_with("mc-pyramid-levels=3", 16, 1).followed, 0.7, 1.001);
}

TEST(field_lambda_pulls_vectors_together) {
    const double loose = field_with("field-lambda=0", 3, 0.1).roughness;
    const double gentle = field_with("field-lambda=0.05", 3, 0.1).roughness;
    REQUIRE_WITHIN(gentle / loose, 0, 0.95);
    REQUIRE_WITHIN(field_with("field-lambda=4", 3, 0.1).roughness / gentle, 0, 0.9);
}

static double dark_texture(int x, int y) {
    return 110 + 14 * sin(x * 0.9) * sin(y * 0.8);
}

static double panels_code(int x, int y) {
    const double codes[PANELS] = {[FLAT] = 150,
                                  [DARK_TEXTURE] = dark_texture(x, y),
                                  [BRIGHT_TEXTURE] = dark_texture(x, y) + 65,
                                  [FAINT_STRIPES] = 140 + 2.5 * sin(x * 0.8)};
    return codes[x / PANEL];
}

static double lined_code(int x, int y) {
    return x / 4 == 6 ? 230 : dark_texture(x, y);
}

// Fine detail that recurs every 9 pixels.
static double tiled_code(int x, int y) {
    uint64_t seed = x % 9 + y % 9 * 9;
    return random_int(&seed, 112, 144);
}

static double ramp_code(int x, int y) {
    return 24 + 2 * x + y / 4.0;
}

static Footage footage_of(Clip clean) {
    return (Footage){clean, with_noise(&clean, SIGMA)};
}

static Footage still_footage(UnfleckFormat format, int count, double (*luma)(int x, int y)) {
    Clip clip = clip_new(format, count);
    for (int n = 0; n < count; n++)
        FOR_EACH_SAMPLE (&format, p, x, y)
            clip_set(&clip, n, p, x, y, p ? 128 : luma(x, y));
    return footage_of(clip);
}

static int make_footage(void **state __attribute__((unused))) {
    moving = footage_of(clip_moving(format_420(64, 48, 8), COUNT, 1, 0));
    tiled = still_footage(format_gray(48, 40, 8), 1, tiled_code);
    panels = still_footage(format_420(PANELS * PANEL, PANEL_HEIGHT, 8), 4, panels_code);
    lined = still_footage(format_gray(48, 40, 8), 4, lined_code);
    uneven = still_footage(format_gray(96, 40, 8), COUNT, ramp_code);
    uint64_t seed = 1;
    for (int n = 0; n < COUNT; n++)
        FOR_EACH_SAMPLE (&uneven.noisy.format, p, x, y)
            clip_set(&uneven.noisy, n, p, x, y, ramp_code(x, y) * (1 + random_normal(&seed) / 20));
    return 0;
}

static int free_footage(void **state __attribute__((unused))) {
    Footage all[] = {moving, tiled, panels, lined, uneven};
    for (int i = 0; i < LENGTH(all); i++)
        CLIPS_FREE(&all[i].clean, &all[i].noisy);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_dial_moves_the_picture_as_its_help_says),
        cmocka_unit_test(block_size_and_overlap_lay_out_the_field),
        cmocka_unit_test(a_wider_search_follows_faster_motion),
        cmocka_unit_test(more_levels_follow_faster_motion),
        cmocka_unit_test(field_lambda_pulls_vectors_together),
    };
    return cmocka_run_group_tests(tests, make_footage, free_footage);
}
