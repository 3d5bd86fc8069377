// What every command that reads video needs: the input, its cuts and a denoiser.
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "pipeline.h"
#include "settings.h"

typedef struct Job {
    const Settings *settings;
    UnfleckOptions options; // The settings', with --scenes applied. Change them before job_start().
    Input input;
    Scenes scenes;
    Pipeline pipeline; // With the settings' range. Add the sinks.
} Job;

// Opens the input and checks the options against it. Call job_close() even if it fails.
int job_open(Job *job, const Settings *settings, bool keep_streams, UnfleckError *error);

// Opens a device with the job's options, in place of any before, and seeks to the pipeline's start.
int job_start(Job *job, UnfleckError *error);

void job_close(Job *job);

#endif
