#include "names.h"

#include <stdio.h>
#include <string.h>

#include "error.h"

static UfName replaced(const char *name, char from, char to) {
    UfName result;
    (void)snprintf(result.text, sizeof(result.text), "%s", name);
    for (char *c = result.text; (c = strchr(c, from));)
        *c = to;
    return result;
}

UfName uf_script_name(const UnfleckOption *option) {
    return replaced(option->name, '-', '_');
}

static void rename_in(char *message, const char *flag) {
    const size_t length = strlen(flag);
    for (char *at = message; length && (at = strstr(at, flag)); at += length)
        if (at[length] != '-' && (at == message || at[-1] != '-'))
            memcpy(at, replaced(flag, '-', '_').text, length);
}

void uf_script_reword(UnfleckError *error) {
    for (UnfleckAlgorithm algorithm = UNFLECK_NL4D; algorithm <= UNFLECK_NLMEANS; algorithm++) {
        const UnfleckOption *option;
        for (int i = 0; (option = unfleck_option_at(algorithm, i)); i++)
            rename_in(error->message, option->name);
    }
}

static int set(UnfleckOptions *options, const char *name, const char *value, UnfleckError *error) {
    const UfName flag = replaced(name, '_', '-');
    const int status = unfleck_options_set(options, flag.text, value, error);
    if (status)
        rename_in(error->message, flag.text);
    return status;
}

static int refuse_sigma(UnfleckError *error) {
    return uf_fail(error, UNFLECK_ERR_ARGUMENT,
                   "sigma must be a number above 0 and at most 1; for 8-bit codes, divide by 255");
}

int uf_script_set_text(UnfleckOptions *options, const char *name, const char *value,
                       UnfleckError *error) {
    return strcmp(name, "sigma") == 0 ? refuse_sigma(error) : set(options, name, value, error);
}

int uf_script_set_number(UnfleckOptions *options, const char *name, double value,
                         UnfleckError *error) {
    if (strcmp(name, "sigma") == 0) {
        if (!(value > 0 && value <= 1))
            return refuse_sigma(error);
        value *= 255;
    }
    char text[32];
    (void)snprintf(text, sizeof(text), "%.15g", value);
    return set(options, name, text, error);
}
