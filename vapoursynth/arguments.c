#include "arguments.h"

#include <stdio.h>
#include <string.h>

#include "error.h"
#include "names.h"

static const char *type_of(const UnfleckOption *option) {
    if (option->type == UNFLECK_OPTION_TEXT)
        return "data[]";
    return option->type == UNFLECK_OPTION_FLOAT ? "float" : "int";
}

static void append(UfSignature *signature, const char *name, const char *type) {
    const size_t used = strlen(signature->text);
    (void)snprintf(signature->text + used, sizeof(signature->text) - used, "%s:%s:opt;", name,
                   type);
}

UfSignature uf_vs_signature(UnfleckAlgorithm algorithm) {
    UfSignature signature = {"clip:vnode;"};
    const UnfleckOption *option;
    for (int i = 0; (option = unfleck_option_at(algorithm, i)); i++)
        append(&signature, uf_script_name(option).text, type_of(option));
    if (algorithm == UNFLECK_NLMEANS)
        append(&signature, "guide", "vnode");
    return signature;
}

// A list, as in accelerators=["cuda", "cpu"], stands for its items with commas between.
static int read_text(const VSMap *in, const char *name, UnfleckOptions *options,
                     UnfleckError *error, const VSAPI *vs) {
    char text[sizeof(options->kernel_cache)];
    size_t used = 0;
    for (int i = 0; i < vs->mapNumElements(in, name); i++) {
        const char *item = vs->mapGetData(in, name, i, NULL);
        used += snprintf(text + used, sizeof(text) - used, "%s%s", i ? "," : "", item);
        if (used >= sizeof(text))
            return uf_fail(error, UNFLECK_ERR_ARGUMENT, "%s is too long", name);
    }
    return uf_script_set_text(options, name, text, error);
}

static int read_option(const VSMap *in, const char *name, UnfleckOptions *options,
                       UnfleckError *error, const VSAPI *vs) {
    const int type = vs->mapGetType(in, name);
    if (type == ptData)
        return read_text(in, name, options, error, vs);
    const double value = type == ptInt ? (double)vs->mapGetInt(in, name, 0, NULL)
                                       : vs->mapGetFloat(in, name, 0, NULL);
    return uf_script_set_number(options, name, value, error);
}

int uf_vs_read_options(const VSMap *in, UnfleckOptions *options, UnfleckError *error, VSCore *core,
                       const VSAPI *vs) {
    int status = UNFLECK_OK;
    const UnfleckOption *option;
    for (int i = 0; !status && (option = unfleck_option_at(options->algorithm, i)); i++) {
        const UfName name = uf_script_name(option);
        if (vs->mapNumElements(in, name.text) < 1)
            continue;
        status = read_option(in, name.text, options, error, vs);
        if (option->level == UNFLECK_OPTION_IGNORED) {
            char notice[512];
            (void)snprintf(notice, sizeof(notice), "unfleck ignores %s. %s", name.text,
                           option->help);
            vs->logMessage(mtWarning, notice, core);
        }
    }
    return status;
}
