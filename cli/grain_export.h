// --export-av1-fgs: a film grain table for the frames that are written.
#ifndef CLI_GRAIN_EXPORT_H
#define CLI_GRAIN_EXPORT_H

#include "job.h"
#include "unfleck/grain.h"

typedef struct GrainExport {
    Sink sink;
    UnfleckGrain *grain; // NULL if no table is asked for.
    UnfleckGrainForm form;
    bool quiet;
    Target target;
    double rate;   // If the output keeps timestamps; otherwise 0.
    double origin; // The first frame's seconds.
    int64_t frames;
} GrainExport;

// Comes between job_open() and job_start(). Call grain_export_close() even if it fails.
int grain_export_open(GrainExport *table, Job *job, UnfleckError *error);

// Writes the table, and gives it its name if the run's `status` is 0. Otherwise it stays beside the
// partial video, and `error` says where. Gives the final status.
int grain_export_close(GrainExport *table, int status, UnfleckError *error);

#endif
