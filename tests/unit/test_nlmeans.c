// NLMeans through the public API: the windows that it gets, and what each option is for.
#include "nlmeans/case.h"
#include "options/resolve.h"
#include "support/backends.h"

enum { WIDTH = 96, HEIGHT = 64, FRAMES = 7, SEED = 11, SIGMA = 8 };

static UnfleckOptions fast_options(const Backend *backend, int radius, float strength) {
    UnfleckOptions options = backend_options(backend, UNFLECK_NLMEANS);
    options.nlmeans.variant = UNFLECK_VARIANT_FAST;
    options.nlmeans.strength = strength;
    options.temporal_radius = radius;
    return options;
}

static UnfleckOptions with(UnfleckOptions options, const char *name, const char *value) {
    UnfleckError error;
    REQUIRE(!unfleck_options_set(&options, name, value, &error), "%s", error.message);
    return options;
}

static Clip frames_of(const Clip *clip, int first, int end) {
    return (Clip){clip->format, end - first, clip->frames + first};
}

// Checks a diagonal of each plane against the statement over frames `first` to `last`.
static void check_window(const Clip *input, const Clip *guides, const Clip *output,
                         const UnfleckOptions *options, int frame, int first, int last) {
    Case window = {*options, frames_of(input, first, last + 1), frames_of(guides, first, last + 1),
                   frame - first};
    UnfleckError error;
    REQUIRE(!uf_options_resolve(&window.options, &input->format, &error), "%s", error.message);
    Statement *statement = statement_new(&window);
    FOR_EACH_ROW (&input->format, plane, y) {
        const int x = 3 * y % unfleck_plane_width(&input->format, plane);
        const double actual = clip_get(output, frame, plane, x, y);
        const double expected = statement_sample(statement, plane, x, y);
        REQUIRE(fabs(actual - expected) < 0.6, "frame %d, plane %d at (%d, %d) is %.0f, not %.2f",
                frame, plane, x, y, actual, expected);
    }
    statement_free(statement);
}

TEST(windows_are_cut_short_at_a_scenes_ends) {
    enum { CUT = 4, RADIUS = 2 };
    Clip input = clip_moving(format_420(40, 24, 8), FRAMES, SEED, SIGMA);
    Clip guides = clip_moving(input.format, FRAMES, SEED, 2);
    input.frames[CUT].scene_start = true;
    for (int n = 0; n < FRAMES; n++)
        input.frames[n].guide = &guides.frames[n];
    UnfleckOptions options = fast_options(*state, RADIUS, SIGMA);
    options.detect_scenes = false;
    for (int guided = 0; guided < 2; guided++) {
        options.nlmeans.guide = guided;
        Clip output = clip_denoise(&input, &options);
        for (int n = 0; n < FRAMES; n++)
            check_window(&input, &guides, &output, &options, n,
                         uf_max(n - RADIUS, n < CUT ? 0 : CUT),
                         uf_min(n + RADIUS, n < CUT ? CUT - 1 : FRAMES - 1));
        clip_free(&output);
    }
    clip_free(&guides);
    clip_free(&input);
}

// Prefiltered frames are kept from one window to the next.
TEST(each_window_matches_on_its_own_prefiltered_frames) {
    Clip input = clip_moving(format_420(24, 12, 8), FRAMES, SEED, SIGMA);
    UnfleckOptions options = with(fast_options(*state, 1, 4), "prefilter", "bilateral:1,0.1");
    options.detect_scenes = false;
    Clip output = clip_denoise(&input, &options);
    for (int n = 0; n < FRAMES; n++)
        check_window(&input, &input, &output, &options, n, uf_max(n - 1, 0),
                     uf_min(n + 1, FRAMES - 1));
    clip_free(&output);
    clip_free(&input);
}

TEST(presets_are_those_of_av_denoise) {
    static const struct {
        const char *name, *variant, *temporal_radius, *search_radius;
    } presets[] = {{"veryfast", "fast", "0", "2"},
                   {"fast", "hq", "1", "2"},
                   {"base", "hq", "2", "2"},
                   {"slow", "hq", "4", "4"},
                   {"veryslow", "hq", "8", "4"}};
    Clip input = clip_moving(format_gray(32, 24, 8), 10, SEED, 2);
    const UnfleckOptions defaults = backend_options(*state, UNFLECK_NLMEANS);
    for (int i = 0; i < LENGTH(presets); i++) {
        const UnfleckOptions preset = with(defaults, "preset", presets[i].name);
        UnfleckOptions spelt = with(defaults, "variant", presets[i].variant);
        spelt = with(spelt, "temporal-radius", presets[i].temporal_radius);
        spelt = with(spelt, "search-radius", presets[i].search_radius);
        Clip a = clip_denoise(&input, &preset), b = clip_denoise(&input, &spelt);
        REQUIRE(clip_equals(&a, &b) && !clip_equals(&a, &input), "%s differs", presets[i].name);
        clip_free(&a);
        clip_free(&b);
    }
    clip_free(&input);
}

typedef struct Trial {
    Clip clean, noisy;
} Trial;

static Trial trial_new(double pan, double sigma) {
    Trial trial = {clip_new(format_420(WIDTH, HEIGHT, 8), FRAMES)};
    clip_paint(&trial.clean, 0, FRAMES, (Scene){SEED, pan, 0});
    trial.noisy = clip_copy(&trial.clean);
    clip_add_noise(&trial.noisy, 0, FRAMES, SEED, sigma);
    return trial;
}

static void trial_free(Trial *trial) {
    clip_free(&trial->clean);
    clip_free(&trial->noisy);
}

// In dB of luma.
static double gain(const Trial *trial, UnfleckOptions options) {
    Clip output = clip_denoise(&trial->noisy, &options);
    const double psnr = clip_psnr(&output, &trial->clean, 0);
    clip_free(&output);
    return psnr - clip_psnr(&trial->noisy, &trial->clean, 0);
}

#define REQUIRE_ABOVE(value, least)                                                                \
    do {                                                                                           \
        const double got = (value), wanted = (least);                                              \
        REQUIRE(got > wanted, "%s is %.2f, not above %.2f", #value, got, wanted);                  \
    } while (0)

TEST(hq_finds_the_strength_for_light_and_for_heavy_noise) {
    for (int sigma = 3; sigma <= 15; sigma *= 5) {
        Trial trial = trial_new(1, sigma);
        const double blind = gain(&trial, backend_options(*state, UNFLECK_NLMEANS));
        REQUIRE_ABOVE(blind, 4);
        for (int tenths = 4; tenths <= 16; tenths *= 2)
            REQUIRE_ABOVE(blind + 0.1,
                          gain(&trial, fast_options(*state, 2, (float)(sigma * tenths) / 10)));
        trial_free(&trial);
    }
}

TEST(each_hq_flag_acts) {
    Trial trial = trial_new(6, SIGMA);
    const UnfleckOptions blind = backend_options(*state, UNFLECK_NLMEANS);
    const UnfleckOptions hq = with(blind, "hq-sigma", "8");
    const double usual = gain(&trial, hq);
    REQUIRE_ABOVE(usual - 1, gain(&trial, with(hq, "hq-sigma", "2")));
    REQUIRE_ABOVE(usual - 1, gain(&trial, with(blind, "hq-sigma-scale", "0.2")));
    REQUIRE_ABOVE(usual - 0.1, gain(&trial, with(hq, "noise-floor", "false")));
    REQUIRE_ABOVE(fabs(usual - gain(&trial, with(hq, "temporal-confidence", "false"))), 0.05);
    REQUIRE_ABOVE(fabs(usual - gain(&trial, with(hq, "hq-thsad-scale", "3"))), 0.05);

    // With all three off, nothing is left of hq.
    UnfleckOptions bare = with(hq, "strength", "8");
    bare.nlmeans.auto_strength = bare.nlmeans.noise_floor = false;
    bare.nlmeans.temporal_confidence = false;
    const UnfleckOptions fast = fast_options(*state, 2, 8);
    Clip a = clip_denoise(&trial.noisy, &bare), b = clip_denoise(&trial.noisy, &fast);
    assert_true(clip_max_difference(&a, &b) <= 1);
    clip_free(&a);
    clip_free(&b);
    trial_free(&trial);
}

TEST(hq_keeps_a_star_of_one_sample) {
    enum { SKY = 40, STAR = 120, X = 41, Y = 30 };
    Clip input = clip_new(format_gray(WIDTH, HEIGHT, 8), FRAMES);
    clip_fill(&input, 0, FRAMES, SKY);
    clip_add_noise(&input, 0, FRAMES, SEED, 10);
    for (int n = 0; n < FRAMES; n++)
        clip_set(&input, n, 0, X, Y, STAR);
    const UnfleckOptions options = backend_options(*state, UNFLECK_NLMEANS);
    Clip output = clip_denoise(&input, &options);
    for (int n = 0; n < FRAMES; n++)
        REQUIRE_ABOVE(clip_get(&output, n, 0, X, Y), STAR - 10);
    clip_free(&output);
    clip_free(&input);
}

TEST(motion_compensation_follows_a_pan_beyond_the_search) {
    Trial trial = trial_new(6, SIGMA);
    const UnfleckOptions hq = backend_options(*state, UNFLECK_NLMEANS);
    const UnfleckOptions fast = fast_options(*state, 2, 6);
    REQUIRE_ABOVE(gain(&trial, with(hq, "motion-compensation", "true")), gain(&trial, hq) + 1);
    REQUIRE_ABOVE(gain(&trial, with(fast, "motion-compensation", "true")), gain(&trial, fast) + 1);
    trial_free(&trial);
}

TEST(hq_stays_clean_on_any_guide) {
    Trial trial = trial_new(1, 15);
    for (int n = 0; n < FRAMES; n++)
        trial.noisy.frames[n].guide = &trial.clean.frames[n];
    UnfleckOptions hq = backend_options(*state, UNFLECK_NLMEANS);
    const double plain = gain(&trial, hq);
    REQUIRE_ABOVE(gain(&trial, with(hq, "prefilter", "nlm")), plain - 0.7);
    REQUIRE_ABOVE(gain(&trial, with(hq, "prefilter", "bilateral:3.0,0.02")), plain - 0.7);
    REQUIRE_ABOVE(gain(&trial, with(hq, "prefilter", "bilateral:1.0,0.2")), plain - 0.7);
    hq.nlmeans.guide = true;
    REQUIRE_ABOVE(gain(&trial, hq), plain);
    trial_free(&trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_are_cut_short_at_a_scenes_ends),
        cmocka_unit_test(each_window_matches_on_its_own_prefiltered_frames),
        cmocka_unit_test(presets_are_those_of_av_denoise),
        cmocka_unit_test(hq_finds_the_strength_for_light_and_for_heavy_noise),
        cmocka_unit_test(each_hq_flag_acts),
        cmocka_unit_test(hq_keeps_a_star_of_one_sample),
        cmocka_unit_test(motion_compensation_follows_a_pan_beyond_the_search),
        cmocka_unit_test(hq_stays_clean_on_any_guide),
    };
    return RUN_ON_BACKENDS(tests);
}
