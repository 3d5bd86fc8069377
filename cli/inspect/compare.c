// The compare command.
#include <inttypes.h>
#include <string.h>

#include "inspect/drawing.h"
#include "inspect/sheet.h"
#include "job.h"
#include "message.h"

enum { MAX_STRENGTHS = 8, MAX_ZOOM = 16, LABEL_SIZE = 64 };

// One run of the denoiser.
typedef struct Trial {
    UnfleckOptions options;
    char note[LABEL_SIZE]; // What to type to get it.
} Trial;

typedef struct Comparison {
    Sink sink;
    Job job;
    Sheet sheet;
    Trial trials[MAX_STRENGTHS];
    int count, current;
} Comparison;

static int plan_trials(Comparison *comparison, UnfleckError *error) {
    const Job *job = &comparison->job;
    const bool nl4d = job->options.algorithm == UNFLECK_NL4D;
    const char *dial = nl4d ? "lambda-ht-scale" : "strength", *list = job->settings->strengths;
    do {
        if (comparison->count == MAX_STRENGTHS)
            return fail(error, "--strengths takes at most %d values", MAX_STRENGTHS);
        Trial *trial = &comparison->trials[comparison->count++];
        trial->options = job->options;
        trial->options.export_source = true;
        trial->options.export_motion = job->settings->motion;
        if (!list) {
            append(trial->note, LABEL_SIZE, "%s", nl4d ? "nl4d" : "nlmeans");
            return 0;
        }
        char value[LABEL_SIZE] = "";
        list += strspn(list, " ");
        append(value, sizeof(value), "%.*s", (int)strcspn(list, ","), list);
        if (unfleck_options_set(&trial->options, dial, value, error))
            return fail(error, "--strengths: %s", error->message);
        append(trial->note, LABEL_SIZE, "--%s %s", dial, value);
        list += strcspn(list, ",");
    } while (*list++);
    if (comparison->count > 1 && !job->input.file.regular)
        return fail(error, "--strengths reads the frames once for each, so it needs a file");
    return 0;
}

// One strength makes a row. Several make a row of results over a row of differences.
static int plan_sheet(Comparison *comparison, UnfleckError *error) {
    const Settings *settings = comparison->job.settings;
    Sheet *sheet = &comparison->sheet;
    if (settings->zoom < 1 || settings->zoom > MAX_ZOOM)
        return fail(error, "--zoom must be from 1 to %d", MAX_ZOOM);
    if (!(settings->gain > 0 && settings->gain <= 1000))
        return fail(error, "--gain must be above 0 and at most 1000");
    sheet->clip = &comparison->job.input.clip;
    sheet->zoom = (int)settings->zoom;
    if (crop_parse(&sheet->crop, settings->crop, sheet->clip, error))
        return FAILED;
    return comparison->count == 1 ? sheet_open(sheet, 3 + settings->motion, 1, error)
                                  : sheet_open(sheet, 1 + comparison->count, 2, error);
}

static void add_source(const Comparison *comparison, const Frame *frame, const Rgb *source) {
    char note[LABEL_SIZE] = "";
    append(note, sizeof(note), "frame %" PRId64, frame->number);
    if (frame->picture.noise)
        append(note, sizeof(note), ", noise %.1f", frame->picture.noise->sigma);
    sheet_add_picture(&comparison->sheet, (Cell){0, 0}, source, "Source", note);
}

static void add_result(const Comparison *comparison, const Frame *frame, const Rgb *source,
                       Rgb *result) {
    const Sheet *sheet = &comparison->sheet;
    const bool row = comparison->count == 1;
    const int column = 1 + comparison->current;
    const double gain = comparison->job.settings->gain;
    sheet_add_picture(sheet, (Cell){column, 0}, result, "Result",
                      comparison->trials[comparison->current].note);
    if (!comparison->current && comparison->job.settings->motion) {
        const Cell cell = row ? (Cell){3, 0} : (Cell){0, 1};
        sheet_add_picture(sheet, cell, result, "Motion", "green is sure, red is not");
        sheet_add_motion(sheet, cell, frame->picture.motion);
    }
    char note[LABEL_SIZE] = "";
    append(note, sizeof(note), "amplified %g\xc3\x97", gain);
    rgb_difference(result, source, gain);
    sheet_add_picture(sheet, row ? (Cell){2, 0} : (Cell){column, 1}, result, "Difference", note);
}

static int draw_frame(Sink *sink, const Frame *frame, UnfleckError *error) {
    const Comparison *comparison = (Comparison *)sink;
    const Job *job = &comparison->job;
    if (job->settings->motion && !frame->picture.motion)
        return fail(error, "these settings follow no motion, so --motion has nothing to draw");
    Clip cleaned = job->input.clip;
    cleaned.format = unfleck_info(job->pipeline.context)->output;
    Rgb source = {0}, result = {0};
    const bool failed = rgb_convert(&source, &job->input.clip, frame->picture.source, error) ||
                        rgb_convert(&result, &cleaned, &frame->picture, error);
    if (!failed && !comparison->current)
        add_source(comparison, frame, &source);
    if (!failed)
        add_result(comparison, frame, &source, &result);
    rgb_free(&source);
    rgb_free(&result);
    return failed ? FAILED : 0;
}

static int run_trials(Comparison *comparison, UnfleckError *error) {
    Job *job = &comparison->job;
    job->pipeline.start = job->pipeline.end = job->settings->frame;
    job->pipeline.sinks[0] = &comparison->sink;
    for (; comparison->current < comparison->count; comparison->current++) {
        job->options = comparison->trials[comparison->current].options;
        if (job_start(job, error) || pipeline_run(&job->pipeline, error))
            return FAILED;
        if (!job->input.next_number)
            return fail(error, "%s has no frames", job->input.name);
    }
    return 0;
}

int run_compare(const Settings *settings, UnfleckError *error) {
    Comparison comparison = {.sink.write = draw_frame};
    const Input *input = &comparison.job.input;
    const OutputSettings *output = &settings->output;
    const bool failed =
        job_open(&comparison.job, settings, false, error) ||
        png_check(output->path, output->overwrite, input, error) ||
        plan_trials(&comparison, error) || plan_sheet(&comparison, error) ||
        run_trials(&comparison, error) ||
        canvas_save(comparison.sheet.canvas, output->path, output->overwrite, input, error);
    cairo_destroy(comparison.sheet.canvas);
    job_close(&comparison.job);
    return failed ? FAILED : 0;
}
