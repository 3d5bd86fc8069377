#include "settings.h"

#include <string.h>

#define READER (FLAGS_GENERAL | FLAGS_LIBRARY | FLAGS_INPUT)
#define DENOISER (READER | FLAGS_RANGE | FLAGS_FILE)

const Command commands[] = {
    {"nl4d", "-i FILE [-o FILE] [FLAGS]", "Clean a video. The best choice for most footage.",
     DENOISER | FLAGS_DENOISE, UNFLECK_NL4D, run_denoise},
    {"nlmeans", "-i FILE [-o FILE] [FLAGS]", "Clean a video with non-local means.",
     DENOISER | FLAGS_DENOISE, UNFLECK_NLMEANS, run_denoise},
    {"analyze", "-i FILE [--json] [--plot PNG]", "Report the scenes and the noise in each.",
     READER | FLAGS_RANGE | FLAGS_ANALYZE, UNFLECK_NL4D, run_analyze},
    {"compare", "-i FILE --frame N -o PNG", "Draw a frame before and after, and the difference.",
     READER | FLAGS_FILE | FLAGS_ALGORITHM | FLAGS_COMPARE, UNFLECK_NL4D, run_compare},
    {"list-devices", "[-A LIST]", "List the GPUs and the CPU, best first.", FLAGS_GENERAL,
     UNFLECK_NL4D, run_list_devices},
    {"manual", "man|markdown|bash|zsh|fish", "Print the manual, or completions for a shell.",
     FLAGS_GENERAL | FLAGS_OPERAND, UNFLECK_NL4D, run_manual},
    {0},
};

#define FLAG(flag, kind, member, taken_by)                                                         \
    .about.name = (flag), .about.type = UNFLECK_OPTION_##kind,                                     \
    .offset = offsetof(Settings, member), .group = FLAGS_##taken_by
#define IGNORED(flag, kind, taken_by)                                                              \
    .about.name = (flag), .about.type = UNFLECK_OPTION_##kind,                                     \
    .about.level = UNFLECK_OPTION_IGNORED, .group = FLAGS_##taken_by
#define EVERYDAY .about.level = UNFLECK_OPTION_EVERYDAY
#define HELP(text) .about.help = (text)

static const char *const field_orders[] = {"progressive", "tff", "bff", NULL};

// After FLAG() or IGNORED() come the letter and the placeholder.
// clang-format off
static const Flag flags[] = {
    {FLAG("input", TEXT, input.path, INPUT), 'i', "FILE", EVERYDAY,
     HELP("A video, a picture, a sequence such as %04d.png, - for stdin, or pipe:N.")},
    {FLAG("output", TEXT, output.path, FILE), 'o', "FILE", EVERYDAY,
     HELP("Where the result goes; the extension picks the format. Video goes to stdout as y4m by "
          "default.")},
    {FLAG("overwrite", SWITCH, output.overwrite, FILE | FLAGS_ANALYZE), 'y', EVERYDAY,
     HELP("Replace an existing file.")},
    {FLAG("codec", TEXT, output.codec, DENOISE), 0, "NAME", EVERYDAY,
     HELP("The FFmpeg encoder for a container, such as libx264. The default is lossless.")},
    {FLAG("codec-options", TEXT, output.codec_options, DENOISE), 0, "LIST", EVERYDAY,
     HELP("The encoder's options, as in crf=18:preset=slow.")},
    {FLAG("start", INT, start, RANGE), 0, "N", EVERYDAY,
     HELP("The first frame to process, counting from 0.")},
    {FLAG("end", INT, end, RANGE), 0, "N", EVERYDAY,
     HELP("The last frame to process, inclusive.")},
    {FLAG("algorithm", TEXT, algorithm, ALGORITHM), 0, "NAME", EVERYDAY,
     HELP("nl4d (the default) or nlmeans. The flags of that command apply too.")},
    {FLAG("export-av1-fgs", TEXT, grain_table, DENOISE), 0, "FILE", EVERYDAY,
     .about.alias = "unstable-export-av1-fgs",
     HELP("Also write an AV1 film grain table for what was removed, with an entry per scene.")},
    {FLAG("av1-fgs-single", SWITCH, single_grain, DENOISE),
     HELP("Give the table one entry for all frames. SvtAv1EncApp reads only the first.")},
    {FLAG("json", SWITCH, json, ANALYZE), EVERYDAY, HELP("Print JSON instead of a table.")},
    {FLAG("plot", TEXT, plot, ANALYZE), 0, "FILE", EVERYDAY,
     HELP("Also draw the noise over time, by frequency and by brightness, as a PNG.")},
    {FLAG("frame", INT, frame, COMPARE), 0, "N", EVERYDAY,
     HELP("The frame to draw, counting from 0 (the default).")},
    {FLAG("crop", TEXT, crop, COMPARE), 0, "WxH+X+Y", EVERYDAY,
     HELP("Draw only this part of the upright picture. WxH alone takes the middle.")},
    {FLAG("zoom", INT, zoom, COMPARE), 0, "N", EVERYDAY,
     HELP("Draw each pixel N times as wide and high, from 1 (the default) to 16.")},
    {FLAG("strengths", TEXT, strengths, COMPARE), 0, "LIST", EVERYDAY,
     HELP("Draw a result for each value, as in 0.7,1,1.4, of --lambda-ht-scale for nl4d or "
          "--strength for nlmeans.")},
    {FLAG("gain", FLOAT, gain, COMPARE), 0, "X", EVERYDAY,
     HELP("How many times the difference is amplified. The default is 4.")},
    {FLAG("motion", SWITCH, motion, COMPARE), EVERYDAY,
     HELP("Add a panel with the motion vectors, coloured by their confidence.")},
    {FLAG("scenes", TEXT, scenes, INPUT), 0, "FILE",
     HELP("auto finds the cuts (the default), and off makes none. Or give the first frame of each "
          "scene, as in 120,348, in a text file or in Av1an's scenes JSON.")},
    {FLAG("stream", INT, input.stream, INPUT), 0, "N",
     HELP("The video stream to read, by its number in ffprobe. The default is the main one.")},
    {FLAG("frame-rate", TEXT, input.frame_rate, INPUT), 0, "RATE",
     HELP("The rate of an image sequence or a raw stream, such as 24000/1001. The default is 25.")},
    {FLAG("field-order", TEXT, input.field_order, INPUT), 0, "ORDER", .about.choices = field_orders,
     HELP("progressive, tff or bff, for a file whose own flag is wrong or missing, as in most "
          "captures of tapes.")},
    {FLAG("allow-damage", SWITCH, input.allow_damage, INPUT),
     HELP("Go on past damage in a file, with whatever the decoder makes of it.")},
    {FLAG("progress", SWITCH, progress, GENERAL), .about.variable = "AVD_PROGRESS",
     HELP("Show progress even when stderr is not a terminal, or stdout is a pipe.")},
    {FLAG("quiet", SWITCH, quiet, GENERAL), 'q',
     HELP("Print only errors and notices.")},
    {FLAG("help", SWITCH, help, GENERAL), 'h', HELP("Print help.")},
    {FLAG("version", SWITCH, version, GENERAL), 'V', HELP("Print the version.")},
    {IGNORED("workers", INT, DENOISE), 'W', "N",
     HELP("One stream already keeps the whole device busy.")},
    {IGNORED("frame-budget", TEXT, DENOISE), 0, "SIZE",
     HELP("Only the filter's window of frames is ever held.")},
};
// clang-format on

static Flag library_flag(const UnfleckOption *option) {
    static const char *const placeholders[] = {
        [UNFLECK_OPTION_INT] = "N", [UNFLECK_OPTION_FLOAT] = "X", [UNFLECK_OPTION_TEXT] = "VALUE"};
    Flag flag = {*option, FLAGS_LIBRARY, 0, placeholders[option->type], .library = option};
    if (!strcmp(option->name, "accelerators"))
        flag.letter = 'A';
    if (!strcmp(option->name, "device"))
        flag.letter = 'd';
    // av-denoise takes these with any command.
    if (option->variable)
        flag.group |= FLAGS_GENERAL;
    return flag;
}

bool flag_at(unsigned groups, UnfleckAlgorithm algorithm, int index, Flag *flag) {
    const int own = sizeof(flags) / sizeof(*flags);
    for (int i = 0;; i++) {
        const UnfleckOption *option = i < own ? NULL : unfleck_option_at(algorithm, i - own);
        if (i >= own && !option)
            return false;
        *flag = option ? library_flag(option) : flags[i];
        if (flag->group & groups && index-- == 0)
            return true;
    }
}
