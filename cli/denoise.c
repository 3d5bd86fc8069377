// The nl4d and nlmeans commands.
#include "grain_export.h"
#include "job.h"
#include "message.h"
#include "progress.h"

static int clean(Job *job, GrainExport *table, UnfleckError *error) {
    const Settings *settings = job->settings;
    Pipeline pipeline = job->pipeline;
    Output output;
    Progress progress;
    int status =
        output_open(&output, &settings->output, &job->input,
                    &unfleck_info(pipeline.context)->output, settings->start, settings->end, error);
    progress_start(&progress, &pipeline, settings->progress, settings->quiet);
    pipeline.sinks[0] = &output.preparing;
    pipeline.sinks[1] = &output.writing;
    pipeline.sinks[2] = &progress.sink;
    pipeline.sinks[3] = table->grain ? &table->sink : NULL;
    if (!status)
        status = pipeline_run(&pipeline, error);
    // The same Ctrl-C may have ended the program that feeds us, which looks like a whole clip.
    if (!status && interrupted())
        status = fail(error, "interrupted");
    status = output_close(&output, status, error);
    if (!status && !settings->quiet)
        progress_report(&progress);
    return status;
}

int run_denoise(const Settings *settings, UnfleckError *error) {
    Job job;
    GrainExport table = {0};
    const bool container = output_kind(settings->output.path) == OUTPUT_CONTAINER;
    const bool failed = job_open(&job, settings, container, error) ||
                        output_check(&settings->output, &job.input, error) ||
                        grain_export_open(&table, &job, error) || job_start(&job, error) ||
                        clean(&job, &table, error);
    const int status = grain_export_close(&table, failed ? FAILED : 0, error);
    job_close(&job);
    return status;
}
