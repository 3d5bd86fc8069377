// The library as job.py calls it, so that Python mirrors none of its structures.
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "names.h"
#include "unfleck/grain.h"
#include "unfleck/unfleck.h"

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

// One plane of a whole clip. Samples in a row are adjacent.
typedef struct Array {
    char *data;
    ptrdiff_t frame_stride, row_stride;
} Array;

typedef struct Job {
    UnfleckOptions options;
    UnfleckFormat format;
    UnfleckContext *context;
    UnfleckGrain *grain;
    UnfleckError error;
    const Array *input, *guide;
    UnfleckPicture guide_picture;
} Job;

// Those that return int give an UnfleckStatus, which uf_job_error() explains.
EXPORT Job *uf_job_new(bool nlmeans);
EXPORT void uf_job_free(Job *job);
EXPORT const char *uf_job_error(Job *job);
EXPORT int uf_job_set_text(Job *job, const char *name, const char *value);
EXPORT int uf_job_set_number(Job *job, const char *name, double value);
EXPORT void uf_job_set_format(Job *job, int width, int height, int family, int shift_x, int shift_y,
                              int depth, bool full_range, bool interlaced);

// Cleaning. Arrays come in threes. `input` and `guide` (may be NULL) must outlive the job.
EXPORT int uf_job_open(Job *job, const Array *input, const Array *guide);
EXPORT int uf_job_clean(Job *job, int64_t number, int64_t frame_count, const Array *output);
EXPORT int uf_job_output_depth(const Job *job); // Of an open job; no status.

// Fitting a grain table. The arrays hold one frame.
EXPORT int uf_job_open_grain(Job *job, int cleaned_depth, int64_t rate_num, int64_t rate_den);
EXPORT int uf_job_add_grain(Job *job, const Array *source, const Array *cleaned, bool scene_start,
                            int64_t time);
EXPORT const char *uf_job_grain_table(Job *job, bool single);

Job *uf_job_new(bool nlmeans) {
    Job *job = calloc(1, sizeof(*job));
    if (job)
        unfleck_options_default(&job->options, nlmeans ? UNFLECK_NLMEANS : UNFLECK_NL4D);
    return job;
}

void uf_job_free(Job *job) {
    unfleck_close(&job->context);
    unfleck_grain_close(&job->grain);
    free(job);
}

const char *uf_job_error(Job *job) {
    uf_script_reword(&job->error);
    return job->error.message;
}

int uf_job_set_text(Job *job, const char *name, const char *value) {
    return uf_script_set_text(&job->options, name, value, &job->error);
}

int uf_job_set_number(Job *job, const char *name, double value) {
    return uf_script_set_number(&job->options, name, value, &job->error);
}

void uf_job_set_format(Job *job, int width, int height, int family, int shift_x, int shift_y,
                       int depth, bool full_range, bool interlaced) {
    job->format = (UnfleckFormat){
        .width = width,
        .height = height,
        .family = (UnfleckFamily)family,
        .chroma_shift_x = shift_x,
        .chroma_shift_y = shift_y,
        .depth = depth,
        .full_range = full_range,
        .interlaced = interlaced,
    };
}

int uf_job_open(Job *job, const Array *input, const Array *guide) {
    job->input = input;
    job->guide = guide;
    job->options.nlmeans.guide = guide != NULL;
    return unfleck_open(&job->context, &job->format, &job->options, &job->error);
}

int uf_job_output_depth(const Job *job) {
    return unfleck_info(job->context)->output.depth;
}

static UnfleckPicture view(const Array *arrays, int64_t number) {
    UnfleckPicture picture = {0};
    for (int plane = 0; plane < 3 && arrays[plane].data; plane++) {
        picture.data[plane] = arrays[plane].data + number * arrays[plane].frame_stride;
        picture.stride[plane] = arrays[plane].row_stride;
    }
    return picture;
}

static int read_frame(void *cookie, int64_t number, UnfleckPicture *picture) {
    Job *job = cookie;
    *picture = view(job->input, number);
    if (job->guide) {
        job->guide_picture = view(job->guide, number);
        picture->guide = &job->guide_picture;
    }
    return UNFLECK_OK;
}

int uf_job_clean(Job *job, int64_t number, int64_t frame_count, const Array *output) {
    const UnfleckSource source = {frame_count, read_frame, job};
    UnfleckPicture picture;
    const int status = unfleck_get_frame(job->context, &source, number, &picture);
    if (status)
        return uf_fail(&job->error, status, "%s", unfleck_error(job->context));

    const UnfleckFormat *format = &unfleck_info(job->context)->output;
    for (int plane = 0; plane < unfleck_plane_count(format); plane++) {
        char *rows = output[plane].data + number * output[plane].frame_stride;
        for (int y = 0; y < unfleck_plane_height(format, plane); y++)
            memcpy(rows + y * output[plane].row_stride,
                   (const char *)picture.data[plane] + y * picture.stride[plane],
                   (size_t)unfleck_plane_width(format, plane) * unfleck_sample_size(format));
    }
    unfleck_picture_release(&picture);
    return UNFLECK_OK;
}

int uf_job_open_grain(Job *job, int cleaned_depth, int64_t rate_num, int64_t rate_den) {
    UnfleckFormat cleaned = job->format;
    cleaned.depth = cleaned_depth;
    return unfleck_grain_open(&job->grain, &job->format, &cleaned, rate_num, rate_den, &job->error);
}

int uf_job_add_grain(Job *job, const Array *source, const Array *cleaned, bool scene_start,
                     int64_t time) {
    const UnfleckPicture before = view(source, 0);
    UnfleckPicture after = view(cleaned, 0);
    after.scene_start = scene_start;
    const int status = unfleck_grain_add(job->grain, &before, &after, time);
    return status ? uf_fail(&job->error, status, "out of memory") : UNFLECK_OK;
}

const char *uf_job_grain_table(Job *job, bool single) {
    return unfleck_grain_table(job->grain, single ? UNFLECK_GRAIN_SINGLE : UNFLECK_GRAIN_PER_SCENE);
}
