// The one table of options: what each is called, where it is stored and what it may hold.
#ifndef UF_OPTIONS_TABLE_H
#define UF_OPTIONS_TABLE_H

#include "unfleck/options.h"

// The thresholds that stand for the default strength.
#define UF_LUMA_LAMBDA 4.158f
#define UF_CHROMA_LAMBDA 3.234f

enum { UF_PRESET_COUNT = UNFLECK_VERYSLOW + 1 };

typedef enum UfScope { UF_FOR_BOTH, UF_FOR_NL4D, UF_FOR_NLMEANS } UfScope;

// How a text option is stored.
typedef enum UfTextKind {
    UF_TEXT_STRING,
    UF_TEXT_CHOICE,   // An enum: the index into `choices`.
    UF_TEXT_CHANNELS, // A choice with several spellings.
    UF_TEXT_PREFILTER,
} UfTextKind;

typedef struct UfRange {
    float low, high;
    bool above_low, below_high; // That end is itself out of range.
} UfRange;

typedef struct UfOption {
    UnfleckOption about;
    UfScope scope;
    size_t offset, size; // In UnfleckOptions.
    UfTextKind text_kind;
    UfRange range;
    float initial; // UNFLECK_AUTO also makes "auto" a valid value.
    const char *initial_text;
    bool by_preset;
    float presets[UF_PRESET_COUNT];
} UfOption;

// The algorithm's rows in turn from index 0, then NULL.
const UfOption *uf_option_at(UnfleckAlgorithm algorithm, int index);

// Whether the row is stored as one bool, int, enum or float.
bool uf_option_is_scalar(const UfOption *option);
double uf_option_load(const UfOption *option, const UnfleckOptions *options);
void uf_option_store(const UfOption *option, UnfleckOptions *options, double value);

// Fails, naming the option and its range, unless the scalar may hold `value`.
int uf_option_check(const UfOption *option, double value, UnfleckError *error);
int uf_prefilter_check(const UnfleckPrefilter *prefilter, UnfleckError *error);

#endif
