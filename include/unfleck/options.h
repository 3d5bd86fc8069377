/** Options. docs/options.md gives each one's range and effect. */
#ifndef UNFLECK_OPTIONS_H
#define UNFLECK_OPTIONS_H

#include "unfleck/common.h"

#ifdef __cplusplus
extern "C" {
#endif

#define UNFLECK_AUTO (-1) ///< Leaves a number to the preset, to another option or to measurement.

typedef enum UnfleckAlgorithm { UNFLECK_NL4D, UNFLECK_NLMEANS } UnfleckAlgorithm;

typedef enum UnfleckPreset {
    UNFLECK_VERYFAST,
    UNFLECK_FAST,
    UNFLECK_BASE,
    UNFLECK_SLOW,
    UNFLECK_VERYSLOW,
} UnfleckPreset;

typedef enum UnfleckChannels {
    UNFLECK_CHANNELS_LUMA,
    UNFLECK_CHANNELS_CHROMA,
    UNFLECK_CHANNELS_LUMA_CHROMA,
    UNFLECK_CHANNELS_YUV, ///< All three planes jointly; 4:4:4 only.
} UnfleckChannels;

typedef enum UnfleckIsa {
    UNFLECK_ISA_BEST,
    UNFLECK_ISA_BASELINE,
    UNFLECK_ISA_AVX2,
    UNFLECK_ISA_AVX512,
} UnfleckIsa;

typedef enum UnfleckVariant {
    UNFLECK_VARIANT_AUTO = UNFLECK_AUTO,
    UNFLECK_VARIANT_FAST,
    UNFLECK_VARIANT_HQ,
} UnfleckVariant;

typedef struct UnfleckMotionOptions {
    int block_size, overlap, search, pyramid_levels;
    float field_lambda;
} UnfleckMotionOptions;

typedef struct UnfleckPsyOptions {
    bool enable;
    float flat_boost, chroma_flat_boost, shadow_soften, flat_texture_cut;
    int line_ring;
} UnfleckPsyOptions;

typedef struct UnfleckNl4dOptions {
    int step, spatial_radius, refine;
    float lambda_ht, luma_lambda_ht, chroma_lambda_ht, lambda_ht_scale;
    float c_min, kaiser_beta;
    bool noise_map, pooled_threshold;
    UnfleckPsyOptions psy;
} UnfleckNl4dOptions;

typedef enum UnfleckPrefilterKind {
    UNFLECK_PREFILTER_NONE,
    UNFLECK_PREFILTER_BILATERAL,
    UNFLECK_PREFILTER_NLM,
} UnfleckPrefilterKind;

typedef struct UnfleckPrefilter {
    UnfleckPrefilterKind kind;
    float sigma_spatial, sigma_range; ///< Bilateral.
    float strength_scale;             ///< NLM.
} UnfleckPrefilter;

typedef struct UnfleckNlmeansOptions {
    UnfleckVariant variant;
    int search_radius, patch_radius;
    float strength, luma_strength, chroma_strength, self_weight;
    UnfleckPrefilter prefilter;
    bool motion_compensation, auto_strength, noise_floor, temporal_confidence;
    bool guide; ///< Every pushed picture carries a guide.
} UnfleckNlmeansOptions;

/** Plain data: start from unfleck_options_default(), then assign fields or set them by name. */
typedef struct UnfleckOptions {
    UnfleckAlgorithm algorithm;
    UnfleckPreset preset;
    UnfleckChannels channels;
    int temporal_radius;
    float sigma; ///< White noise of this deviation, in 8-bit codes; UNFLECK_AUTO measures it.
    float sigma_scale, thsad_scale;
    float keep_grain;
    int output_depth;
    bool detect_scenes; ///< If not, only UnfleckPicture.scene_start cuts.
    UnfleckMotionOptions motion;
    UnfleckNl4dOptions nl4d;
    UnfleckNlmeansOptions nlmeans;

    char accelerators[64]; ///< A list to try in order, such as "cuda,opencl,cpu".
    char device[32];
    int threads;
    UnfleckIsa isa;
    char kernel_cache[1024]; ///< A folder for built OpenCL kernels; "" is the user's, or "off".

    bool export_motion, export_source; ///< See UnfleckPicture.
} UnfleckOptions;

UNFLECK_API void unfleck_options_default(UnfleckOptions *options, UnfleckAlgorithm algorithm);

/**
 * Sets the option that the command calls `--name`, from text. A number that can be left open takes
 * "auto". A switch takes 1, on, true, yes or their opposites, and NULL means on. An option of the
 * other algorithm is an error, and a failure changes nothing.
 */
UNFLECK_API int unfleck_options_set(UnfleckOptions *options, const char *name, const char *value,
                                    UnfleckError *error);

typedef enum UnfleckOptionType {
    UNFLECK_OPTION_SWITCH,
    UNFLECK_OPTION_INT,
    UNFLECK_OPTION_FLOAT,
    UNFLECK_OPTION_TEXT,
} UnfleckOptionType;

typedef enum UnfleckOptionLevel {
    UNFLECK_OPTION_ADVANCED,
    UNFLECK_OPTION_EVERYDAY,
    UNFLECK_OPTION_IGNORED, ///< One of av-denoise's that has no effect here.
} UnfleckOptionLevel;

/** Describes an option, for hosts that build their flags, arguments or help from the table. */
typedef struct UnfleckOption {
    const char *name;     ///< Such as "temporal-radius".
    const char *alias;    ///< Another name for it, or NULL.
    const char *negation; ///< For a switch that is on by default, the name that turns it off.
    const char *variable; ///< av-denoise's environment variable, or NULL. The library reads none.
    UnfleckOptionType type;
    UnfleckOptionLevel level;
    const char *const *choices; ///< The usual values of a text, ending in NULL; or NULL.
    const char *help;
} UnfleckOption;

/** Returns the algorithm's options in turn from index 0, then NULL. They are never freed. */
UNFLECK_API const UnfleckOption *unfleck_option_at(UnfleckAlgorithm algorithm, int index);

/** An option's range and default in words; either may be empty. */
typedef struct UnfleckOptionValues {
    char range[96];
    char initial[96];
} UnfleckOptionValues;

/** `option` must come from unfleck_option_at(). */
UNFLECK_API UnfleckOptionValues unfleck_option_values(const UnfleckOption *option);

#ifdef __cplusplus
}
#endif

#endif
