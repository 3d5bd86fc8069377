#include "job.h"

#include "message.h"

int job_open(Job *job, const Settings *settings, bool keep_streams, UnfleckError *error) {
    *job = (Job){
        .settings = settings,
        .options = settings->options,
        .input.file.fd = -1,
        .pipeline = {&job->input, NULL, &job->scenes, settings->start, settings->end},
    };
    InputSettings input = settings->input;
    input.keep_streams = keep_streams;
    if (scenes_load(&job->scenes, settings->scenes, &job->options, error) ||
        input_open(&job->input, &input, error))
        return FAILED;
    return unfleck_probe(&job->input.clip.format, &job->options, NULL, error) ? FAILED : 0;
}

int job_start(Job *job, UnfleckError *error) {
    UnfleckContext **context = &job->pipeline.context;
    const bool first = !*context;
    unfleck_close(context);
    if (unfleck_open(context, &job->input.clip.format, &job->options, error))
        return FAILED;
    const UnfleckDevice *device = &unfleck_info(*context)->device;
    if (first && !job->settings->quiet)
        say("using %s: %s", device->accelerator, device->name);
    return pipeline_seek(&job->pipeline, error);
}

void job_close(Job *job) {
    unfleck_close(&job->pipeline.context);
    input_close(&job->input);
    scenes_free(&job->scenes);
}
