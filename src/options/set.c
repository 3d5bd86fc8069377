// Options from text.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "options/table.h"

static bool equal(const char *a, const char *b) {
    return a && b && !strcmp(a, b);
}

static int index_of(const char *const *words, const char *word) {
    for (int i = 0; words[i]; i++)
        if (equal(words[i], word))
            return i;
    return -1;
}

// Takes a decimal point whatever the host's locale.
static bool parse_number(const char *text, size_t length, double *value) {
    char copy[64], half[8];
    if (!length || length >= sizeof(copy))
        return false;
    (void)snprintf(half, sizeof(half), "%.1f", 0.5);
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(text[i] == '.' ? half[1] : text[i]);
    copy[length] = '\0';
    char *end;
    *value = strtod(copy, &end);
    return !*end && fabs(*value) < 1e30;
}

static bool parse_float(const char *text, size_t length, float *value) {
    double number;
    if (!parse_number(text, length, &number))
        return false;
    *value = (float)number;
    return true;
}

static bool parse_prefilter(const char *text, UnfleckPrefilter *prefilter) {
    const char *colon = strchr(text, ':'), *comma = strchr(text, ',');
    if (!strncmp(text, "bilateral:", strlen("bilateral:"))) {
        prefilter->kind = UNFLECK_PREFILTER_BILATERAL;
        return colon && comma &&
               parse_float(colon + 1, (size_t)(comma - colon - 1), &prefilter->sigma_spatial) &&
               parse_float(comma + 1, strlen(comma + 1), &prefilter->sigma_range);
    }
    if (equal(text, "nlm") || !strncmp(text, "nlm:", strlen("nlm:"))) {
        prefilter->kind = UNFLECK_PREFILTER_NLM;
        prefilter->strength_scale = 0.4f;
        return !colon || parse_float(colon + 1, strlen(colon + 1), &prefilter->strength_scale);
    }
    return equal(text, "none") || equal(text, "");
}

static int set_prefilter(UnfleckOptions *options, const char *text, UnfleckError *error) {
    UnfleckPrefilter prefilter = {0};
    if (!parse_prefilter(text, &prefilter))
        return uf_fail(error, UNFLECK_ERR_ARGUMENT,
                       "prefilter must be none, bilateral:S,R, nlm or nlm:G, not '%s'", text);
    const int status = uf_prefilter_check(&prefilter, error);
    if (!status)
        options->nlmeans.prefilter = prefilter;
    return status;
}

static int set_string(const UfOption *option, UnfleckOptions *options, const char *text,
                      UnfleckError *error) {
    const size_t length = strlen(text);
    if (length >= option->size)
        return uf_fail(error, UNFLECK_ERR_ARGUMENT, "%s is longer than %d bytes",
                       option->about.name, (int)option->size - 1);
    memcpy((char *)options + option->offset, text, length + 1);
    return UNFLECK_OK;
}

static int set_switch(const UfOption *option, UnfleckOptions *options, const char *name,
                      const char *text, UnfleckError *error) {
    static const char *const words[] = {"0", "1", "off", "on", "false", "true", "no", "yes", NULL};
    const int index = text ? index_of(words, text) : 1;
    if (index < 0)
        return uf_fail(error, UNFLECK_ERR_ARGUMENT, "%s must be on or off, not '%s'", name, text);
    uf_option_store(option, options, (index % 2 == 1) != equal(name, option->about.negation));
    return UNFLECK_OK;
}

static bool parse_scalar(const UfOption *option, const char *text, double *value) {
    static const char *const both[] = {"both", "lumachroma", "chroma,luma", NULL};
    if (option->text_kind == UF_TEXT_CHANNELS && index_of(both, text) >= 0)
        text = option->about.choices[UNFLECK_CHANNELS_LUMA_CHROMA];
    if (option->about.type == UNFLECK_OPTION_TEXT) {
        *value = index_of(option->about.choices, text);
        return *value >= 0;
    }
    if (!parse_number(text, strlen(text), value))
        return false;
    if (option->about.type == UNFLECK_OPTION_INT)
        return *value == floor(*value);
    *value = (float)*value;
    return true;
}

static int set_scalar(const UfOption *option, UnfleckOptions *options, const char *text,
                      UnfleckError *error) {
    double value = UNFLECK_AUTO;
    const bool left_open = option->initial == UNFLECK_AUTO && equal(text, "auto");
    if (!left_open && (!parse_scalar(option, text, &value) || uf_option_check(option, value, NULL)))
        return uf_fail(error, UNFLECK_ERR_ARGUMENT, "%s must be %s%s, not '%s'", option->about.name,
                       option->about.type == UNFLECK_OPTION_INT ? "a whole number, " : "",
                       unfleck_option_values(&option->about).range, text);
    uf_option_store(option, options, value);
    return UNFLECK_OK;
}

static const UfOption *find(UnfleckAlgorithm algorithm, const char *name) {
    const UfOption *option;
    for (int i = 0; (option = uf_option_at(algorithm, i)); i++)
        if (equal(name, option->about.name) || equal(name, option->about.alias) ||
            equal(name, option->about.negation))
            break;
    return option;
}

int unfleck_options_set(UnfleckOptions *options, const char *name, const char *value,
                        UnfleckError *error) {
    if (!options || !name)
        return uf_fail(error, UNFLECK_ERR_ARGUMENT, "the options or the name is NULL");
    const bool nl4d = options->algorithm == UNFLECK_NL4D;
    const UfOption *option = find(options->algorithm, name);
    if (!option && find(nl4d ? UNFLECK_NLMEANS : UNFLECK_NL4D, name))
        return uf_fail(error, UNFLECK_ERR_ARGUMENT, "%s is an option of %s only", name,
                       nl4d ? "nlmeans" : "nl4d");
    if (!option)
        return uf_fail(error, UNFLECK_ERR_ARGUMENT, "there is no option '%s'", name);
    if (option->about.level == UNFLECK_OPTION_IGNORED)
        return UNFLECK_OK;
    if (option->about.type == UNFLECK_OPTION_SWITCH)
        return set_switch(option, options, name, value, error);
    if (!value)
        return uf_fail(error, UNFLECK_ERR_ARGUMENT, "%s needs a value", name);
    if (uf_option_is_scalar(option))
        return set_scalar(option, options, value, error);
    return option->text_kind == UF_TEXT_PREFILTER ? set_prefilter(options, value, error)
                                                  : set_string(option, options, value, error);
}

void unfleck_options_default(UnfleckOptions *options, UnfleckAlgorithm algorithm) {
    *options = (UnfleckOptions){.algorithm = algorithm};
    // The other algorithm's fields too, so that a caller may switch afterwards.
    for (UnfleckAlgorithm each = UNFLECK_NL4D; each <= UNFLECK_NLMEANS; each++) {
        const UfOption *option;
        for (int i = 0; (option = uf_option_at(each, i)); i++) {
            if (uf_option_is_scalar(option))
                uf_option_store(option, options, option->initial);
            else if (option->initial_text && option->text_kind == UF_TEXT_STRING)
                (void)set_string(option, options, option->initial_text, NULL);
        }
    }
}
