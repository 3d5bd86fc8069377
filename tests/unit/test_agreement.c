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
        cmocka_unit_test(pictures_agree_in_any_case),
        cmocka_unit_test(motion_is_identical),
    };
    return RUN_ON_BACKENDS(tests);
}
