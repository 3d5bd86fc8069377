// The plugin's entry point and its functions.
#include <VSHelper4.h>

#include "arguments.h"
#include "error.h"
#include "switch.h"

typedef struct Function {
    const char *name;
    UnfleckAlgorithm algorithm;
} Function;

static const Function functions[] = {{"NL4D", UNFLECK_NL4D}, {"NLMeans", UNFLECK_NLMEANS}};

static int describe_clips(UfStreamSetup *setup, UnfleckError *error, VSCore *core,
                          const VSAPI *vs) {
    const VSVideoInfo *source = vs->getVideoInfo(setup->source);
    const VSVideoInfo *guide = setup->guide ? vs->getVideoInfo(setup->guide) : source;
    UnfleckInfo info;
    int status = uf_vs_format(source, &setup->format, error, vs);
    if (status || (status = unfleck_probe(&setup->format, &setup->options, &info, error)))
        return status;
    if (!vsh_isSameVideoInfo(guide, source) || guide->numFrames != source->numFrames)
        return uf_fail(error, UNFLECK_ERR_ARGUMENT,
                       "guide must have the clip's format, size and length");

    const VSVideoFormat *format = &source->format;
    const int depth = info.output.depth;
    setup->output = *source;
    vs->queryVideoFormat(&setup->output.format, format->colorFamily,
                         depth == 32 ? stFloat : stInteger, depth, format->subSamplingW,
                         format->subSamplingH, core);
    return UNFLECK_OK;
}

static void VS_CC create(const VSMap *in, VSMap *out, void *data, VSCore *core, const VSAPI *vs) {
    const Function *function = data;
    int missing;
    UfStreamSetup setup = {
        .name = function->name,
        .source = vs->mapGetNode(in, "clip", 0, NULL),
        .guide = vs->mapGetNode(in, "guide", 0, &missing),
    };
    unfleck_options_default(&setup.options, function->algorithm);
    setup.options.nlmeans.guide = setup.guide != NULL;

    UnfleckError cause = {"out of memory"};
    if (uf_vs_read_options(in, &setup.options, &cause, core, vs) ||
        describe_clips(&setup, &cause, core, vs) || uf_switch_create(&setup, out, core, vs))
        vs->mapSetError(out, uf_vs_message(function->name, cause.message).message);
    vs->freeNode(setup.source);
    vs->freeNode(setup.guide);
}

VS_EXTERNAL_API(void) VapourSynthPluginInit2(VSPlugin *plugin, const VSPLUGINAPI *api);

VS_EXTERNAL_API(void) VapourSynthPluginInit2(VSPlugin *plugin, const VSPLUGINAPI *api) {
    api->configPlugin("org.unfleck.unfleck", "unfleck", "Blind video denoising on CPUs and GPUs",
                      VS_MAKE_VERSION(UF_VERSION_MAJOR, UF_VERSION_MINOR), VAPOURSYNTH_API_VERSION,
                      0, plugin);
    for (size_t i = 0; i < sizeof(functions) / sizeof(*functions); i++)
        api->registerFunction(functions[i].name, uf_vs_signature(functions[i].algorithm).text,
                              "clip:vnode;", create, (void *)&functions[i], plugin);
}
