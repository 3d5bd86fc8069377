#include "grain_export.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"

// Containers round timestamps, so they are put back on the grid of frames that an encoder sees.
static int add_frame(Sink *sink, const Frame *frame, UnfleckError *error) {
    GrainExport *table = (GrainExport *)sink;
    if (!table->frames)
        table->origin = frame->seconds;
    const int64_t time =
        table->rate > 0 ? llround((frame->seconds - table->origin) * table->rate) : table->frames;
    table->frames++;
    return unfleck_grain_add(table->grain, frame->picture.source, &frame->picture, time)
               ? out_of_memory(error)
               : 0;
}

// The one name of a file that need not exist yet, or NULL. Free it.
static char *full_name(const char *path) {
    if (path_kind(path) != PATH_MISSING)
        return path_resolve(path);
    const char *name = path + strlen(path);
    while (name > path && !strchr("/\\", name[-1]))
        name--;
    char *folder = NULL, *full = NULL;
    char *resolved =
        asprintf(&folder, "%.*s.", (int)(name - path), path) < 0 ? NULL : path_resolve(folder);
    if (resolved && asprintf(&full, "%s/%s", resolved, name) < 0)
        full = NULL;
    free(folder);
    free(resolved);
    return full;
}

static bool is_output(const char *table, const char *output) {
    File standard_output;
    if (is_stdout(output))
        return is_stdout(table) || (file_adopt(&standard_output, STDOUT_FILENO) &&
                                    path_is_file(table, &standard_output));
    char *a = full_name(table), *b = full_name(output);
    const bool same = a && b && !strcmp(a, b);
    free(a);
    free(b);
    return same;
}

int grain_export_open(GrainExport *table, Job *job, UnfleckError *error) {
    const Settings *settings = job->settings;
    const Clip *clip = &job->input.clip;
    *table = (GrainExport){.sink.write = add_frame, .target.file.fd = -1};
    if (!settings->grain_table)
        return settings->single_grain ? fail(error, "--av1-fgs-single needs --export-av1-fgs") : 0;
    if (is_output(settings->grain_table, settings->output.path))
        return fail(error, "the grain table and the video need a file each");
    table->quiet = settings->quiet;
    table->form = settings->single_grain ? UNFLECK_GRAIN_SINGLE : UNFLECK_GRAIN_PER_SCENE;
    if (output_kind(settings->output.path) == OUTPUT_CONTAINER)
        table->rate = (double)clip->rate.numerator / clip->rate.denominator;
    job->options.export_source = true;
    UnfleckInfo info;
    if (unfleck_probe(&clip->format, &job->options, &info, error) ||
        unfleck_grain_open(&table->grain, &clip->format, &info.output, clip->rate.numerator,
                           clip->rate.denominator, error))
        return FAILED;
    return target_open(&table->target, settings->grain_table, settings->output.overwrite,
                       &job->input, error);
}

static bool write_table(GrainExport *table) {
    const char *text = unfleck_grain_table(table->grain, table->form);
    const char *first = strstr(text, "\nE ");
    if (!table->quiet && first && strstr(first + 1, "\nE "))
        say("the grain table has an entry for each scene; for SvtAv1EncApp, which reads only the "
            "first, use --av1-fgs-single");
    return file_write(&table->target.file, text, strlen(text));
}

int grain_export_close(GrainExport *table, int status, UnfleckError *error) {
    if (!table->grain)
        return status;
    const bool written =
        (!status || (table->frames && table->target.partial)) && write_table(table);
    if (!status)
        status = written ? target_commit(&table->target, error)
                         : fail(error, "cannot write the grain table: %s", strerror(errno));
    if (status && written && table->target.partial)
        set_error(error, "%s; the grain table so far is %s", error->message, table->target.partial);
    target_close(&table->target, written);
    unfleck_grain_close(&table->grain);
    return status;
}
