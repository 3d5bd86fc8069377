// Bad pictures that users of other denoisers have reported, for both algorithms.
#include "support/cases.h"

TEST(a_small_clip_is_cleaned_and_not_green) {
    Clip clean = clip_moving(format_420(64, 64, 8), 5, 1, 0);
    Clip noisy = clip_moving(clean.format, clean.count, 1, 10);
    for (int i = 0; i < 2; i++) {
        const UnfleckOptions options = backend_options(*state, i);
        Clip output = clip_denoise(&noisy, &options);
        for (int p = 0; p < 3; p++)
            assert_true(clip_psnr(&clean, &output, p) > clip_psnr(&clean, &noisy, p) + 2);
        clip_free(&output);
    }
    CLIPS_FREE(&clean, &noisy);
}

TEST(a_black_guide_dims_neither_the_borders_nor_the_first_frame) {
    Clip grey = clip_new(format_420(40, 24, 8), 4), black = clip_new(grey.format, 1);
    clip_fill(&grey, 0, grey.count, 128);
    for (int n = 0; n < grey.count; n++)
        grey.frames[n].guide = black.frames;
    UnfleckOptions options = backend_options(*state, UNFLECK_NLMEANS);
    options.nlmeans.guide = true;
    Clip output = clip_denoise(&grey, &options);
    assert_true(clip_equals(&grey, &output));
    CLIPS_FREE(&grey, &black, &output);
}

TEST(every_step_finishes_on_a_blank_clip) {
    const Backend *backend = *state;
    Clip blank = clip_new(backend->slow ? format_gray(72, 48, 8) : format_gray(720, 480, 8), 1);
    UnfleckOptions options = backend_options(backend, UNFLECK_NL4D);
    options.nl4d.spatial_radius = 0;
    for (options.nl4d.step = 1; options.nl4d.step <= 8; options.nl4d.step++) {
        Clip output = clip_denoise(&blank, &options);
        assert_true(clip_equals(&blank, &output));
        clip_free(&output);
    }
    clip_free(&blank);
}

TEST(one_hot_pixel_on_black_gives_no_nan) {
    Clip input = clip_new(format_gray(32, 32, 32), 3);
    clip_set(&input, 1, 0, 13, 17, 255);
    for (int i = 0; i < 4; i++) {
        UnfleckOptions options = backend_options(*state, i % 2);
        options.sigma = i / 2 ? 1e-4f : UNFLECK_AUTO; // Which measures 0.
        Clip output = clip_denoise(&input, &options);
        const double change = clip_max_difference(&input, &output);
        REQUIRE(change < 1, "case %d is off by %g", i, change);
        clip_free(&output);
        options.sigma = 0;
        assert_int_equal(unfleck_probe(&input.format, &options, NULL, NULL), UNFLECK_ERR_ARGUMENT);
    }
    clip_free(&input);
}

TEST(lights_moving_in_the_dark_survive_at_16_bits) {
    Clip input = clip_new(format_gray(80, 48, 16), 7);
    for (int n = 0; n < input.count; n++)
        FOR_EACH_SAMPLE (&input.format, p, x, y)
            if ((x + 3 * n) % 29 < 7 && (y + n) % 23 < 7)
                clip_set(&input, n, p, x, y, 256);
    for (int i = 0; i < 2; i++) {
        const UnfleckOptions options = backend_options(*state, i);
        Clip output = clip_denoise(&input, &options);
        const double change = clip_max_difference(&input, &output);
        REQUIRE(change < 1, "algorithm %d is off by %g", i, change);
        clip_free(&output);
    }
    clip_free(&input);
}

static void require_no_noisy_strip(const Backend *backend, int width, int height, int count) {
    enum { SIGMA = 10 };
    Clip flat = clip_new(format_420(width, height, 8), count);
    clip_fill(&flat, 0, count, 128);
    Clip noisy = clip_copy(&flat);
    clip_add_noise(&noisy, 0, count, 1, SIGMA);
    for (int i = 0; i < 2; i++) {
        const UnfleckOptions options = backend_options(backend, i);
        Clip output = clip_denoise(&noisy, &options);
        const double worst = clip_worst_line(&flat, &output);
        REQUIRE(worst < 0.4 * SIGMA, "algorithm %d leaves %.2f in a line", i, worst);
        clip_free(&output);
    }
    CLIPS_FREE(&flat, &noisy);
}

TEST(no_row_or_column_is_left_noisy) {
    const Backend *backend = *state;
    require_no_noisy_strip(backend, 67, 35, 5);
    if (!backend->slow && backend->isa != UNFLECK_ISA_BASELINE)
        require_no_noisy_strip(backend, 1920, 1080, 1);
}

// A faint square crosses still texture. What it has just left, and it itself, keep their levels.
TEST(a_faint_object_leaves_no_ghost) {
    enum { SIDE = 12, TOP = 18, CONTRAST = 10, SHOWN = 4 };
    Clip clean = clip_new(format_gray(SIDE * 9, 48, 16), 9);
    clip_paint(&clean, 0, clean.count, (Scene){3});
    for (int n = 0; n < clean.count; n++)
        FOR_EACH_SAMPLE (&clean.format, p, x, y)
            if (x / SIDE == n && y >= TOP && y < TOP + SIDE)
                clip_set(&clean, n, p, x, y, clip_get(&clean, n, p, x, y) + CONTRAST);
    Clip noisy = clip_copy(&clean);
    clip_add_noise(&noisy, 0, noisy.count, 1, 5);
    for (int i = 0; i < 2; i++) {
        const UnfleckOptions options = backend_options(*state, i);
        Clip output = clip_denoise(&noisy, &options);
        double errors[9] = {0};
        FOR_EACH_SAMPLE (&clean.format, p, x, y)
            if (y >= TOP && y < TOP + SIDE)
                errors[x / SIDE] +=
                    (clip_get(&output, SHOWN, p, x, y) - clip_get(&clean, SHOWN, p, x, y)) /
                    (SIDE * SIDE);
        for (int place = 0; place < LENGTH(errors); place++)
            REQUIRE(fabs(errors[place]) < 0.2 * CONTRAST, "algorithm %d is off by %.2f at place %d",
                    i, errors[place], place);
        clip_free(&output);
    }
    CLIPS_FREE(&clean, &noisy);
}

TEST(nothing_leaks_across_a_cut) {
    Clip a = clip_moving(format_420(96, 64, 8), 10, 1, 5);
    Clip b = clip_copy(&a);
    for (int i = 0; i < 2; i++) {
        clip_paint(i ? &b : &a, 0, 5, (Scene){7 + i, -1, 2});
        clip_add_noise(i ? &b : &a, 0, 5, i, 3 + 9 * i);
    }
    for (int i = 0; i < 2; i++) {
        const UnfleckOptions options = backend_options(*state, i);
        Clip after_a = clip_denoise(&a, &options), after_b = clip_denoise(&b, &options);
        for (int n = 5; n < 10; n++)
            REQUIRE(frame_equals(&after_a, n, &after_b.frames[n]), "algorithm %d, frame %d", i, n);
        CLIPS_FREE(&after_a, &after_b);
    }
    CLIPS_FREE(&a, &b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_clip_is_cleaned_and_not_green),
        cmocka_unit_test(a_black_guide_dims_neither_the_borders_nor_the_first_frame),
        cmocka_unit_test(every_step_finishes_on_a_blank_clip),
        cmocka_unit_test(one_hot_pixel_on_black_gives_no_nan),
        cmocka_unit_test(lights_moving_in_the_dark_survive_at_16_bits),
        cmocka_unit_test(no_row_or_column_is_left_noisy),
        cmocka_unit_test(a_faint_object_leaves_no_ghost),
        cmocka_unit_test(nothing_leaks_across_a_cut),
    };
    return RUN_ON_BACKENDS(tests);
}
