#include "options/table.h"

#define FIELD(member)                                                                              \
    .offset = offsetof(UnfleckOptions, member), .size = sizeof(((UnfleckOptions *)0)->member)
#define SWITCH(flag, member)                                                                       \
    .about.name = (flag), .about.type = UNFLECK_OPTION_SWITCH, FIELD(member)
#define INT(flag, member) .about.name = (flag), .about.type = UNFLECK_OPTION_INT, FIELD(member)
#define FLOAT(flag, member) .about.name = (flag), .about.type = UNFLECK_OPTION_FLOAT, FIELD(member)
#define TEXT(flag, member) .about.name = (flag), .about.type = UNFLECK_OPTION_TEXT, FIELD(member)
#define IGNORED(flag, kind)                                                                        \
    .about.name = (flag), .about.type = (kind), .about.level = UNFLECK_OPTION_IGNORED,             \
    .scope = UF_FOR_NL4D

#define CHOICES(...) .about.choices = ((const char *const[]){__VA_ARGS__, NULL})
#define RANGE(from, to) .range.low = (from), .range.high = (to)
#define POSITIVE(to) .range.above_low = true, .range.high = (to)
#define PRESETS(...) .initial = UNFLECK_AUTO, .by_preset = true, .presets = {__VA_ARGS__}
#define AUTO .initial = UNFLECK_AUTO
#define ON_UNLESS(flag) .initial = 1, .about.negation = (flag)
#define EVERYDAY .about.level = UNFLECK_OPTION_EVERYDAY
#define NL4D .scope = UF_FOR_NL4D
#define NLMEANS .scope = UF_FOR_NLMEANS
#define HELP(text) .about.help = (text)

#define BLOCK_SIZE "The size of motion blocks, an even number of pixels."
#define NO_MISMATCH "Volumes are cut where their match fails, so members need no extra variance."

// clang-format off
static const UfOption table[] = {
    {TEXT("preset", preset), EVERYDAY, .text_kind = UF_TEXT_CHOICE, .initial = UNFLECK_BASE,
     CHOICES("veryfast", "fast", "base", "slow", "veryslow"), .about.variable = "AVD_PRESET",
     HELP("Trades speed for quality.")},
    {FLOAT("lambda-ht-scale", nl4d.lambda_ht_scale), NL4D, EVERYDAY, RANGE(0.1f, 10), .initial = 1,
     HELP("The main dial: higher removes more noise, lower keeps more detail.")},
    {TEXT("variant", nlmeans.variant), NLMEANS, EVERYDAY, .text_kind = UF_TEXT_CHOICE,
     CHOICES("fast", "hq"), PRESETS(0, 1, 1, 1, 1),
     HELP("fast uses a fixed strength; hq follows the measured noise.")},
    {FLOAT("strength", nlmeans.strength), NLMEANS, EVERYDAY, POSITIVE(1e6f), AUTO,
     HELP("Higher removes more noise. For fast it is in 8-bit codes, and auto is 1.2; for hq it "
          "multiplies the measured noise.")},
    {FLOAT("keep-grain", keep_grain), EVERYDAY, RANGE(0, 1),
     HELP("The share of the removed noise to leave in.")},
    {INT("output-depth", output_depth), EVERYDAY, RANGE(8, 32), AUTO,
     HELP("Bits per output sample: 8 to 16, or 32 for float. auto keeps the input's.")},
    {TEXT("channel-mode", channels), EVERYDAY, .text_kind = UF_TEXT_CHANNELS,
     CHOICES("luma", "chroma", "luma,chroma", "yuv"), .initial = UNFLECK_CHANNELS_LUMA_CHROMA,
     .about.variable = "AVD_CHANNEL_MODE",
     HELP("The planes to clean; the others are copied. yuv takes all three jointly, and needs "
          "4:4:4.")},
    {TEXT("accelerators", accelerators), EVERYDAY, CHOICES("cuda", "opencl", "cpu"),
     .initial_text = "cuda,opencl,cpu", .about.variable = "AVD_ACCELERATORS",
     HELP("Back ends to try, in order, with commas between. vulkan, rocm and metal stand for the "
          "best GPU back end at hand.")},
    {TEXT("device", device), EVERYDAY, .initial_text = "default", .about.variable = "AVD_DEVICE",
     CHOICES("default", "discrete", "integrated", "virtual", "cpu"),
     HELP("The device to use. Add :N for the Nth of its kind, from 0, as list-devices shows.")},

    {INT("threads", threads), RANGE(0, 1024), AUTO,
     HELP("Threads of the CPU back end; 0 or auto is one per processor.")},
    {TEXT("isa", isa), .text_kind = UF_TEXT_CHOICE, CHOICES("best", "baseline", "avx2", "avx512"),
     HELP("The instruction set of the CPU back end.")},
    {TEXT("kernel-cache", kernel_cache), .about.variable = "AV_DENOISE_COMPILATION_CACHE",
     HELP("A folder for built OpenCL kernels, or off. The default is the user's cache folder.")},

    {INT("temporal-radius", temporal_radius), NL4D, RANGE(1, 8), PRESETS(1, 3, 3, 5, 8),
     HELP("Frames on each side that are filtered together.")},
    {INT("temporal-radius", temporal_radius), NLMEANS, RANGE(0, 8), PRESETS(0, 1, 2, 4, 8),
     HELP("Frames on each side that are searched.")},
    {FLOAT("sigma", sigma), .about.alias = "hq-sigma", POSITIVE(255), AUTO,
     HELP("Assume white noise of this deviation, in 8-bit codes. auto measures the noise.")},
    {FLOAT("sigma-scale", sigma_scale), .about.alias = "hq-sigma-scale", RANGE(0.1f, 10),
     .initial = 1, HELP("Multiplies the measured noise, but not a given sigma.")},
    {FLOAT("thsad-scale", thsad_scale), .about.alias = "hq-thsad-scale", POSITIVE(1e6f),
     .initial = 1, HELP("Higher trusts worse matches in other frames.")},
    {SWITCH("detect-scenes", detect_scenes), ON_UNLESS("no-detect-scenes"),
     HELP("Look for scene cuts.")},

    {INT("step", nl4d.step), NL4D, RANGE(1, 8), PRESETS(8, 8, 6, 4, 3),
     HELP("Pixels between reference patches; lower is slower and cleaner.")},
    {INT("spatial-radius", nl4d.spatial_radius), NL4D, RANGE(0, 16), PRESETS(6, 6, 6, 9, 9),
     HELP("How far partners are sought in the same frame where motion fails; 0 seeks none.")},
    {INT("refine", nl4d.refine), NL4D, RANGE(0, 4), .initial = 2,
     HELP("How many pixels a patch may move from its block's vector to match better.")},
    {FLOAT("lambda-ht", nl4d.lambda_ht), NL4D, POSITIVE(1e6f), AUTO,
     HELP("The threshold for all planes; higher removes more. auto is 4.158 for luma and 3.234 "
          "for chroma.")},
    {FLOAT("luma-lambda-ht", nl4d.luma_lambda_ht), NL4D, POSITIVE(1e6f), AUTO,
     HELP("lambda-ht for luma alone; ignored in yuv mode.")},
    {FLOAT("chroma-lambda-ht", nl4d.chroma_lambda_ht), NL4D, POSITIVE(1e6f), AUTO,
     HELP("lambda-ht for chroma alone; ignored in yuv mode.")},
    {FLOAT("c-min", nl4d.c_min), NL4D, RANGE(0, 1), .range.below_high = true, .initial = 0.05f,
     HELP("A volume is cut where the confidence of its match falls below this.")},
    {FLOAT("kaiser-beta", nl4d.kaiser_beta), NL4D, RANGE(0, 8), .initial = 1.5f,
     HELP("How much a patch's centre outweighs its edges when patches are blended.")},
    {SWITCH("noise-map", nl4d.noise_map), NL4D, ON_UNLESS("no-noise-map"),
     HELP("Let the noise level vary with brightness and place.")},
    {SWITCH("pooled-threshold", nl4d.pooled_threshold), NL4D, ON_UNLESS("no-pooled-threshold"),
     HELP("Judge each coefficient together with its neighbours in frequency.")},
    {SWITCH("enable-psy", nl4d.psy.enable), NL4D,
     HELP("Clean flat areas harder and dark texture more gently.")},
    {FLOAT("psy-flat-boost", nl4d.psy.flat_boost), NL4D, RANGE(1, 3), .initial = 1.75f,
     HELP("With enable-psy, multiplies luma's threshold in flat areas.")},
    {FLOAT("psy-chroma-flat-boost", nl4d.psy.chroma_flat_boost), NL4D, RANGE(1, 3), .initial = 1.5f,
     HELP("With enable-psy, multiplies chroma's threshold in flat areas.")},
    {FLOAT("psy-shadow-soften", nl4d.psy.shadow_soften), NL4D, RANGE(0.1f, 1), .initial = 0.65f,
     HELP("With enable-psy, multiplies luma's threshold in dark texture.")},
    {FLOAT("psy-flat-texture-cut", nl4d.psy.flat_texture_cut), NL4D, RANGE(0, 1), .initial = 0.21f,
     HELP("With enable-psy, an area whose gradients line up this well is not flat.")},
    {INT("psy-line-ring", nl4d.psy.line_ring), NL4D, RANGE(0, 64), .initial = 16,
     HELP("With enable-psy, softening and the texture cut are off this near to strong lines.")},

    {INT("search-radius", nlmeans.search_radius), NLMEANS, RANGE(0, 8), PRESETS(2, 2, 2, 4, 4),
     HELP("How many pixels away similar patches are sought.")},
    {INT("patch-radius", nlmeans.patch_radius), NLMEANS, RANGE(0, 16), .initial = 4,
     HELP("Pixels on each side of a patch's centre.")},
    {FLOAT("luma-strength", nlmeans.luma_strength), NLMEANS, POSITIVE(1e6f), AUTO,
     HELP("strength for luma alone; ignored in yuv mode.")},
    {FLOAT("chroma-strength", nlmeans.chroma_strength), NLMEANS, POSITIVE(1e6f), AUTO,
     HELP("strength for chroma alone; ignored in yuv mode.")},
    {FLOAT("self-weight", nlmeans.self_weight), NLMEANS, RANGE(0, 1e6f), .initial = 1,
     HELP("A pixel's own weight, as a multiple of its best match's.")},
    {TEXT("prefilter", nlmeans.prefilter), NLMEANS, .text_kind = UF_TEXT_PREFILTER,
     CHOICES("none", "bilateral:3.0,0.02", "nlm"), .initial_text = "none",
     HELP("Match on a smoothed copy. bilateral:S,R takes a spatial deviation up to 11 pixels and "
          "a range deviation from 0 to 1; nlm:G runs at G times the strength (0.4).")},
    {SWITCH("motion-compensation", nlmeans.motion_compensation), NLMEANS,
     HELP("Search other frames along the motion.")},
    {SWITCH("auto-strength", nlmeans.auto_strength), NLMEANS, ON_UNLESS("hq-no-auto-strength"),
     HELP("Scale hq's strength by the measured noise.")},
    {SWITCH("noise-floor", nlmeans.noise_floor), NLMEANS, ON_UNLESS("hq-no-noise-floor"),
     HELP("Take the noise's share out of hq's patch distances.")},
    {SWITCH("temporal-confidence", nlmeans.temporal_confidence), NLMEANS,
     ON_UNLESS("hq-no-temporal-confidence"),
     HELP("Weigh other frames, in hq, by how well their blocks match.")},

    {INT("mc-blksize", motion.block_size), NL4D, RANGE(4, 32), PRESETS(16, 16, 16, 24, 24),
     HELP(BLOCK_SIZE)},
    {INT("mc-blksize", motion.block_size), NLMEANS, RANGE(4, 32), PRESETS(16, 16, 16, 16, 16),
     HELP(BLOCK_SIZE)},
    {INT("mc-overlap", motion.overlap), RANGE(0, 31), AUTO,
     HELP("Pixels that neighbouring motion blocks share; less than mc-blksize.")},
    {INT("mc-search", motion.search), RANGE(1, 8), .initial = 4,
     HELP("The radius of the motion search, in pixels of the pyramid's level.")},
    {INT("mc-pyramid-levels", motion.pyramid_levels), RANGE(1, 10), AUTO,
     HELP("Levels of the motion pyramid; each doubles the fastest motion that is followed.")},
    {FLOAT("field-lambda", motion.field_lambda), RANGE(0, 1e6f), .initial = 1,
     HELP("Higher pulls each motion vector harder toward its neighbours; 0 leaves it alone.")},

    {IGNORED("mismatch-scale", UNFLECK_OPTION_FLOAT), HELP(NO_MISMATCH)},
    {IGNORED("luma-mismatch-scale", UNFLECK_OPTION_FLOAT), HELP(NO_MISMATCH)},
    {IGNORED("chroma-mismatch-scale", UNFLECK_OPTION_FLOAT), HELP(NO_MISMATCH)},
    {IGNORED("no-confidence-variance", UNFLECK_OPTION_SWITCH), HELP(NO_MISMATCH)},
    {IGNORED("windowed-noise-estimation", UNFLECK_OPTION_SWITCH),
     HELP("The noise is always measured over a bounded window.")},
};
// clang-format on

const UfOption *uf_option_at(UnfleckAlgorithm algorithm, int index) {
    const UfScope other = algorithm == UNFLECK_NL4D ? UF_FOR_NLMEANS : UF_FOR_NL4D;
    for (size_t i = 0; i < sizeof(table) / sizeof(*table); i++)
        if (table[i].scope != other && index-- == 0)
            return &table[i];
    return NULL;
}

const UnfleckOption *unfleck_option_at(UnfleckAlgorithm algorithm, int index) {
    const UfOption *option = uf_option_at(algorithm, index);
    return option ? &option->about : NULL;
}
