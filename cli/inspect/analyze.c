// The analyze command.
#include "inspect/drawing.h"
#include "job.h"
#include "message.h"
#include "progress.h"

static int check_outputs(const Job *job, UnfleckError *error) {
    const Settings *settings = job->settings;
#ifndef HAVE_CJSON
    if (settings->json)
        return fail(error, "this build cannot write JSON; build it with libcjson");
#endif
    if (!settings->plot)
        return 0;
    if (is_stdout(settings->plot))
        return fail(error, "the report goes to standard output; give --plot a file");
    return png_check(settings->plot, settings->output.overwrite, &job->input, error);
}

static int measure(const Job *job, Survey *survey, UnfleckError *error) {
    Pipeline pipeline = job->pipeline;
    Progress progress;
    progress_start(&progress, &pipeline, job->settings->progress, job->settings->quiet);
    pipeline.sinks[0] = &survey->sink;
    pipeline.sinks[1] = &progress.sink;
    const int status = pipeline_run(&pipeline, error);
    if (progress.visible && progress.terminal)
        show_status("");
    return status || survey->whole.frames ? status
                                          : fail(error, "%s has no frames", job->input.name);
}

static int report(const Settings *settings, const Survey *survey, UnfleckError *error) {
    if (!settings->json)
        print_table(survey);
#ifdef HAVE_CJSON
    else if (print_json(survey, error))
        return FAILED;
#endif
    return settings->plot ? save_plot(survey, settings->plot, settings->output.overwrite, error)
                          : 0;
}

int run_analyze(const Settings *settings, UnfleckError *error) {
    Job job;
    Survey survey = {0};
    bool failed = job_open(&job, settings, false, error) || check_outputs(&job, error);
    if (!failed) {
        job.options.keep_grain = 1; // Only the measurements are wanted.
        survey_init(&survey, &job.input);
        failed = job_start(&job, error) || measure(&job, &survey, error) ||
                 report(settings, &survey, error);
    }
    survey_free(&survey);
    job_close(&job);
    return failed ? FAILED : 0;
}
