// Every back end against the plain statement of NLMeans, over seeded random options and sizes.
#include "nlmeans/case.h"
#include "options/resolve.h"
#include "support/backends.h"

enum { CASES = 16, TAPS = 1500000 }; // The statement's work for each plane of a case.

typedef void Variation(Case *input, uint64_t *seed);

#define PICK(seed, ...)                                                                            \
    ((const int[]){__VA_ARGS__}[random_int(seed, 0, LENGTH(((const int[]){__VA_ARGS__})) - 1)])

static float random_float(uint64_t *seed, double low, double high) {
    return (float)(low * pow(high / low, random_unit(seed)));
}

static bool one_in(uint64_t *seed, int count) {
    return random_int(seed, 1, count) == 1;
}

static void choose_options(Case *input, uint64_t *seed) {
    UnfleckOptions *options = &input->options;
    UnfleckNlmeansOptions *nlmeans = &options->nlmeans;
    options->channels = random_int(seed, UNFLECK_CHANNELS_LUMA, UNFLECK_CHANNELS_YUV);
    options->temporal_radius = PICK(seed, 0, 0, 1, 1, 2, 8);
    options->keep_grain = one_in(seed, 4) ? 0.3f : 0;
    options->output_depth = PICK(seed, UNFLECK_AUTO, UNFLECK_AUTO, 8, 10, 32);
    nlmeans->variant = UNFLECK_VARIANT_FAST;
    nlmeans->patch_radius = one_in(seed, 2) ? PICK(seed, 0, 4, 4, 16) : random_int(seed, 1, 15);
    nlmeans->search_radius = one_in(seed, 2) ? 2 : random_int(seed, 0, 8);
    nlmeans->self_weight = one_in(seed, 4) ? 0 : random_float(seed, 0.2, 3);
    nlmeans->strength = random_float(seed, 1, 12);
    nlmeans->chroma_strength = random_float(seed, 1, 12);
}

// Tiny, wider than several tiles, or higher than several.
static UnfleckFormat choose_format(const Case *input, uint64_t *seed) {
    const bool whole = input->options.channels == UNFLECK_CHANNELS_YUV;
    UnfleckFormat format = {.family = UNFLECK_YUV};
    format.chroma_shift_x = whole ? 0 : PICK(seed, 0, 1, 1, 2);
    format.chroma_shift_y = whole ? 0 : PICK(seed, 0, 1, 1);
    format.depth = PICK(seed, 8, 8, 10, 16, 32);
    const int shape = random_int(seed, 0, 3);
    const int least = input->options.nlmeans.variant == UNFLECK_VARIANT_HQ ? UF_PATCH : 1;
    const int width = shape == 0 ? random_int(seed, 250, 600) : random_int(seed, least, 40);
    const int height = shape > 1 ? random_int(seed, 33, 80) : random_int(seed, least, 12);
    format.width = (width << format.chroma_shift_x) - (format.chroma_shift_x > 0 && width % 2);
    format.height = (height << format.chroma_shift_y) - (format.chroma_shift_y > 0 && height % 2);
    return format;
}

// The step is a power of two, so that blends are exact and round alike everywhere.
static void choose_motion(Case *input, uint64_t *seed) {
    const UnfleckFormat *format = &input->frames.format;
    const int step = PICK(seed, 2, 8, 8, 16);
    const int columns = uf_div_up(format->width, step), rows = uf_div_up(format->height, step);
    input->field =
        (UfField){columns, rows, step + PICK(seed, 2, 8, 16), step, 3, 2 * columns * rows + 3};
    const int count = input->field.slot_size * input->frames.count;
    input->vectors = allocate(count * sizeof(UfVector));
    for (int i = 0; i < count; i++) {
        const int reach = PICK(seed, 0, 0, 0, 0, 0, 2, 2, 70);
        input->vectors[i].x = (int16_t)(1 + random_int(seed, -reach, reach));
        input->vectors[i].y = (int16_t)random_int(seed, -reach, reach);
    }
}

static void choose_noise(Case *input, uint64_t *seed, double sigma) {
    for (UfNoiseModel *model = input->noise; model < input->noise + 3; model++) {
        model->variance = (float)(sigma * sigma);
        model->spread = one_in(seed, 2) ? 1 : 3;
        model->persistence = one_in(seed, 2) ? 0 : 0.3f;
        const bool white = one_in(seed, 2);
        for (int i = 0; i < 64; i++)
            model->spectrum[i] = white ? 1 : (float)(14.5 - (i >> 3) - i % 8) / 7.5f;
        for (int i = 0; i < UNFLECK_CURVE_POINTS; i++)
            model->curve[i] = model->variance * random_float(seed, 0.5, 2);
    }
}

static Case make_case(const Backend *backend, uint64_t seed, Variation *vary) {
    Case input = {backend_options(backend, UNFLECK_NLMEANS)};
    choose_options(&input, &seed);
    vary(&input, &seed);
    const UnfleckFormat format = choose_format(&input, &seed);
    UnfleckError error;
    REQUIRE(!uf_options_resolve(&input.options, &format, &error), "%s", error.message);

    // Windows are cut short at either end now and then.
    const int radius = input.options.temporal_radius;
    input.centre = one_in(&seed, 4) ? random_int(&seed, 0, radius) : radius;
    const int count = input.centre + 1 + (one_in(&seed, 4) ? random_int(&seed, 0, radius) : radius);
    const double sigma = random_float(&seed, 2, 10);
    input.frames = clip_moving(format, count, seed, sigma);
    if (input.options.nlmeans.guide)
        input.guides = clip_moving(format, count, seed, 1);
    if (input.options.nlmeans.motion_compensation)
        choose_motion(&input, &seed);
    choose_noise(&input, &seed, sigma);
    return input;
}

// A quarter of the picks lie on an edge.
static int random_position(uint64_t *seed, int size) {
    return uf_clamp(random_int(seed, -size / 6, size - 1 + size / 6), 0, size - 1);
}

static void check_plane(const Case *input, const Clip *output, int plane, uint64_t seed) {
    const UnfleckNlmeansOptions *options = &input->options.nlmeans;
    const int taps = (2 * options->patch_radius + 1) * (2 * options->search_radius + 1);
    const int maps = options->variant == UNFLECK_VARIANT_HQ ? 2000 : 0;
    const int count = uf_clamp(TAPS / ((taps * taps + maps) * input->frames.count), 2, 500);
    const int depth = output->format.depth;
    const double tolerance = depth == 8 ? 0.6 : 0.25; // Under one code at 8 and at 10 bits.
    Statement *statement = statement_new(input);
    for (int i = 0; i < (options->prefilter.kind ? uf_min(count, 16) : count); i++) {
        const int x = random_position(&seed, unfleck_plane_width(&output->format, plane));
        const int y = random_position(&seed, unfleck_plane_height(&output->format, plane));
        const double exact = statement_sample(statement, plane, x, y);
        const double peak = depth == 32 ? 0 : 256 - 1.0 / (1 << (depth - 8));
        const double expected = depth == 32 ? exact : fmin(fmax(exact, 0), peak);
        const double actual = clip_get(output, 0, plane, x, y);
        REQUIRE(isnan(exact) || fabs(actual - expected) <= tolerance,
                "%dx%d, patch %d, search %d: plane %d at (%d, %d) is %.3f, not %.3f",
                output->format.width, output->format.height, options->patch_radius,
                options->search_radius, plane, x, y, actual, expected);
    }
    statement_free(statement);
}

static void check_cases(const Backend *backend, uint64_t first_seed, int count, Variation *vary) {
    UfDevice *device = device_open(backend);
    if (backend->slow && backend_is_cpu(backend))
        count /= 4;
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        Case input = make_case(backend, seed, vary);
        Rig rig;
        rig_open(&rig, device, &input);
        rig_emit(&rig);
        Clip output = rig_output(&rig);
        for (int p = 0; p < 3; p++)
            if (rig.store.cleaned[p])
                check_plane(&input, &output, p, seed);
        rig_close(&rig);
        clip_free(&output);
        clip_free(&input.frames);
        clip_free(&input.guides);
        free(input.vectors);
    }
    device_close(device);
}

static void fast(Case *input, uint64_t *seed) {
    input->options.nlmeans.guide = one_in(seed, 5);
}

static void hq(Case *input, uint64_t *seed) {
    UnfleckNlmeansOptions *nlmeans = &input->options.nlmeans;
    nlmeans->variant = UNFLECK_VARIANT_HQ;
    nlmeans->auto_strength = !one_in(seed, 4);
    nlmeans->noise_floor = !one_in(seed, 4);
    nlmeans->temporal_confidence = !one_in(seed, 4);
    input->options.thsad_scale = random_float(seed, 0.7, 4);
    if (nlmeans->auto_strength) {
        nlmeans->strength = random_float(seed, 0.4, 1.5);
        nlmeans->chroma_strength = UNFLECK_AUTO;
    }
}

static void prefiltered(Case *input, uint64_t *seed) {
    UnfleckNlmeansOptions *nlmeans = &input->options.nlmeans;
    if (one_in(seed, 3))
        hq(input, seed);
    input->options.temporal_radius %= 2;
    nlmeans->patch_radius %= 3;
    nlmeans->search_radius %= 3;
    nlmeans->prefilter.kind = PICK(seed, UNFLECK_PREFILTER_BILATERAL, UNFLECK_PREFILTER_NLM);
    nlmeans->prefilter.sigma_spatial = one_in(seed, 8) ? 11 : random_float(seed, 0.2, 3);
    nlmeans->prefilter.sigma_range = random_float(seed, 0.01, 0.2);
    nlmeans->prefilter.strength_scale = random_float(seed, 0.4, 2);
}

static void compensated(Case *input, uint64_t *seed) {
    Variation *const others[] = {fast, fast, hq, prefiltered};
    others[random_int(seed, 0, LENGTH(others) - 1)](input, seed);
    input->options.temporal_radius = uf_max(input->options.temporal_radius, 1);
    input->options.nlmeans.motion_compensation = true;
}

TEST(fast_matches_the_statement) {
    check_cases(*state, 1000, 2 * CASES, fast);
}

TEST(hq_matches_the_statement) {
    check_cases(*state, 2000, CASES, hq);
}

TEST(prefilters_match_the_statement) {
    check_cases(*state, 3000, CASES, prefiltered);
}

TEST(motion_compensation_matches_the_statement) {
    check_cases(*state, 4000, CASES, compensated);
}

// On a ramp of one code a sample, the blocks of a chequerboard move JUMP samples apart. Hard edges
// would leave steps of JUMP / 2 codes in the mean of the two frames.
TEST(motion_compensation_leaves_no_seams) {
    enum { STEP = 8, BLOCKS = 8, JUMP = 16 };
    UfVector vectors[4 * BLOCKS * BLOCKS];
    for (int i = 0; i < LENGTH(vectors); i++)
        vectors[i] = (UfVector){(i + i / BLOCKS) % 2 ? JUMP / 2 : -JUMP / 2};
    Case input = {
        .options = backend_options(*state, UNFLECK_NLMEANS),
        .frames = clip_new(format_gray(STEP * BLOCKS, STEP * BLOCKS, 16), 2),
        .field = {BLOCKS, BLOCKS, STEP, STEP, 0, 2 * BLOCKS * BLOCKS},
        .vectors = vectors,
    };
    const UnfleckFormat *format = &input.frames.format;
    for (int n = 0; n < 2; n++)
        FOR_EACH_SAMPLE (format, plane, x, y)
            clip_set(&input.frames, n, plane, x, y, 60 + x);
    input.options.channels = UNFLECK_CHANNELS_LUMA;
    input.options.nlmeans.variant = UNFLECK_VARIANT_FAST;
    input.options.nlmeans.motion_compensation = true;
    input.options.nlmeans.search_radius = 0;
    input.options.nlmeans.strength = 100;
    UnfleckError error;
    REQUIRE(!uf_options_resolve(&input.options, format, &error), "%s", error.message);

    UfDevice *device = device_open(*state);
    Rig rig;
    rig_open(&rig, device, &input);
    rig_emit(&rig);
    Clip output = rig_output(&rig);
    double steepest = 0;
    FOR_EACH_SAMPLE (format, plane, x, y) {
        const double here = clip_get(&output, 0, plane, x, y);
        const double across = x ? here - clip_get(&output, 0, plane, x - 1, y) - 1 : 0;
        const double down = y ? here - clip_get(&output, 0, plane, x, y - 1) : 0;
        steepest = fmax(steepest, fmax(fabs(across), fabs(down)));
    }
    REQUIRE(steepest > 0.5 && steepest < 1.6, "the steepest step is %.2f codes", steepest);
    rig_close(&rig);
    device_close(device);
    clip_free(&output);
    clip_free(&input.frames);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_matches_the_statement),
        cmocka_unit_test(hq_matches_the_statement),
        cmocka_unit_test(prefilters_match_the_statement),
        cmocka_unit_test(motion_compensation_matches_the_statement),
        cmocka_unit_test(motion_compensation_leaves_no_seams),
    };
    return RUN_ON_BACKENDS(tests);
}
