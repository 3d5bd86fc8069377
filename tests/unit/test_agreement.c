// Every back end against the baseline CPU code: motion and cuts are identical, 99.9% of samples
// are within one 8-bit code, and no row or column is off by more than half a code on average.
#include "support/cases.h"

static void skip_baseline(const Backend *backend) {
    if (backend->isa == UNFLECK_ISA_BASELINE)
        skip();
}

static void require_agreement(const Clip *input, const UnfleckOptions *options, const char *text) {
    const UnfleckOptions baseline = options_on(baseline_backend, *options);
    Clip a = clip_denoise(input, &baseline), b = clip_denoise(input, options);
    int far = 0, samples = 0;
    for (int n = 0; n < a.count; n++) {
        REQUIRE(a.frames[n].scene_start == b.frames[n].scene_start, "cut %d: %s", n, text);
        REQUIRE(a.frames[n].repeat == b.frames[n].repeat, "repeat %d: %s", n, text);
        FOR_EACH_SAMPLE (&a.format, p, x, y) {
            far += !(fabs(clip_get(&a, n, p, x, y) - clip_get(&b, n, p, x, y)) <= 1);
            samples++;
        }
    }
    REQUIRE(far <= samples / 1000, "%d of %d samples differ: %s", far, samples, text);
    const double worst = clip_worst_line(&a, &b);
    REQUIRE(worst <= 0.5, "a line is off by %.2f: %s", worst, text);
    CLIPS_FREE(&a, &b);
}

TEST(pictures_agree_at_every_preset) {
    skip_baseline(*state);
    Clip input = clip_moving(format_420(150, 70, 8), 5, 1, 10);
    for (int i = 0; i < 10; i++) {
        UnfleckOptions options = backend_options(*state, i < 5 ? UNFLECK_NL4D : UNFLECK_NLMEANS);
        options.preset = i % 5;
        require_agreement(&input, &options, i < 5 ? "nl4d" : "nlmeans");
    }
    clip_free(&input);
}

// Small enough for a simulator; between them, the cases launch every kind of kernel.
TEST(tiny_clips_agree) {
    skip_baseline(*state);
    static const struct {
        UnfleckAlgorithm algorithm;
        UnfleckFormat format;
        int count;
        const char *settings[3][2];
    } cases[] = {
        {UNFLECK_NL4D, {67, 65, UNFLECK_GRAY, .depth = 8}, 2, {{"step", "8"}}},
        {UNFLECK_NL4D,
         {19, 13, UNFLECK_YUV, 1, 1, 10},
         3,
         {{"preset", "veryslow"}, {"enable-psy"}, {"channel-mode", "chroma"}}},
        {UNFLECK_NLMEANS,
         {19, 13, UNFLECK_YUV, 1, 1, 8},
         2,
         {{"search-radius", "1"}, {"motion-compensation"}}},
        {UNFLECK_NLMEANS,
         {9, 7, UNFLECK_RGB, .depth = 32},
         1,
         {{"search-radius", "1"}, {"channel-mode", "yuv"}, {"prefilter", "bilateral:1,0.1"}}},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        UnfleckOptions options = backend_options(*state, cases[i].algorithm);
        for (int s = 0; s < 3 && cases[i].settings[s][0]; s++)
            assert_false(unfleck_options_set(&options, cases[i].settings[s][0],
                                             cases[i].settings[s][1], NULL));
        Clip input = clip_moving(cases[i].format, cases[i].count, 1, 8);
        require_agreement(&input, &options, cases[i].settings[0][0]);
        clip_free(&input);
    }
}

static void check_pictures(Choices *choices, const Backend *backend) {
    const Case c = choose_case(choices, backend, 64, 4);
    Clip input = choose_clip(choices, c.format, choose(choices, 1, 8));
    require_agreement(&input, &c.options, c.text);
    clip_free(&input);
}

TEST(pictures_agree_in_any_case) {
    skip_baseline(*state);
    for_each_seed(*state, 24, check_pictures);
}

static void check_motion(Choices *choices, const Backend *backend) {
    Case c = choose_case(choices, backend, 160, 8);
    c.options.export_motion = true;
    Clip input = choose_clip(choices, c.format, 3);
    const UnfleckOptions options[2] = {options_on(baseline_backend, c.options), c.options};
    UnfleckContext *contexts[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(unfleck_open(&contexts[i], &c.format, &options[i], NULL), UNFLECK_OK);
    const UnfleckSource source = clip_source(&input);
    for (int n = 0; n < input.count; n++) {
        UnfleckPicture pictures[2];
        for (int i = 0; i < 2; i++)
            assert_int_equal(unfleck_get_frame(contexts[i], &source, n, &pictures[i]), UNFLECK_OK);
        const UnfleckMotion *a = pictures[0].motion, *b = pictures[1].motion;
        for (int i = 0; i < a->columns * a->rows; i++)
            REQUIRE(a->vectors[i].x == b->vectors[i].x && a->vectors[i].y == b->vectors[i].y,
                    "block %d of frame %d: %s", i, n, c.text);
    }
    unfleck_close(&contexts[0]);
    unfleck_close(&contexts[1]);
    clip_free(&input);
}

TEST(motion_is_identical) {
    skip_baseline(*state);
    for_each_seed(*state, 8, check_motion);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pictures_agree_at_every_preset),
        cmocka_unit_test(tiny_clips_agree),
        cmocka_unit_test(pictures_agree_in_any_case),
        cmocka_unit_test(motion_is_identical),
    };
    return RUN_ON_BACKENDS(tests);
}
