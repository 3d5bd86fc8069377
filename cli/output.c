#include "output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "av/av.h"
#include "message.h"
#include "reshape.h"
#include "y4m/y4m.h"

OutputKind output_kind(const char *path) {
    if (is_stdout(path) || !strcasecmp(path_extension(path), ".y4m") || !strcasecmp(path, "NUL"))
        return OUTPUT_Y4M;
    const OutputKind kind = av_output_kind(path);
    return kind == OUTPUT_UNKNOWN && path_kind(path) == PATH_SPECIAL ? OUTPUT_Y4M : kind;
}

int output_check(const OutputSettings *settings, const Input *input, UnfleckError *error) {
    const OutputKind kind = output_kind(settings->path);
    if (kind != OUTPUT_SEQUENCE && target_check(settings->path, settings->overwrite, input, error))
        return FAILED;
    if (kind == OUTPUT_UNKNOWN)
        return fail(error, "cannot tell a video format from the name %s; %s", settings->path,
                    av_output_advice);
    if (kind == OUTPUT_Y4M && (settings->codec || settings->codec_options))
        return fail(error, "y4m is not encoded; --codec and --codec-options need -o with a "
                           "container, such as clean.mkv");
    return 0;
}

static Frame reshape(Output *output, const Frame *frame) {
    Frame reshaped = *frame;
    if (output->alpha) {
        rescale_plane(clip_plane(&output->input->clip, frame, ALPHA_PLANE),
                      output->input->clip.format.depth, output->alpha, output->given.format.depth);
        reshaped.alpha = output->alpha;
    }
    if (!is_turned(output->turn))
        return reshaped;
    const Frame source = reshaped;
    reshaped.picture = output->turned;
    reshaped.alpha = output->turned_alpha;
    for (int i = 0; i < MAX_PLANES; i++)
        turn_plane(clip_plane(&output->given, &source, i), clip_plane(&output->clip, &reshaped, i),
                   output->turn);
    return reshaped;
}

static int name_frame(const Output *output, const Frame *frame, int status, UnfleckError *error) {
    return status ? fail(error, "cannot write frame %" PRId64 " to %s: %s", frame->number,
                         output->name, error->message)
                  : 0;
}

static int prepare_frame(Sink *sink, const Frame *frame, UnfleckError *error) {
    Output *output = (Output *)sink;
    Writer *writer = output->writer;
    if (!writer->prepare)
        return 0;
    const Frame reshaped = reshape(output, frame);
    return name_frame(output, frame, writer->prepare(writer, &reshaped, error), error);
}

static int write_frame(Sink *sink, const Frame *frame, UnfleckError *error) {
    Output *output = (Output *)((char *)sink - offsetof(Output, writing));
    Writer *writer = output->writer;
    const Frame reshaped = writer->prepare ? *frame : reshape(output, frame);
    return name_frame(output, frame, writer->write(writer, &reshaped, error), error);
}

static bool prepare_reshaping(Output *output) {
    const Clip *given = &output->given;
    const Plane luma = clip_plane(given, NULL, 0);
    output->clip = *given;
    if (given->alpha && given->format.depth != output->input->clip.format.depth &&
        !(output->alpha = malloc(luma.row_size * luma.height)))
        return false;
    if (!is_turned(given->turn) ||
        (output->kind == OUTPUT_CONTAINER && av_output_stores_turn(output->settings.path)))
        return true;
    say("%s cannot store a rotation, so the picture is turned upright", output->name);
    output->turn = given->turn;
    turn_clip(&output->clip);
    if (given->alpha && !(output->turned_alpha = malloc(luma.row_size * luma.height)))
        return false;
    return picture_alloc(&output->turned, &output->clip.format);
}

static int open_writer(Output *output, UnfleckError *error) {
    if (output->kind != OUTPUT_CONTAINER)
        av_name_losses(output);
    if (output->kind != OUTPUT_Y4M)
        return av_writer_open(output, error);
    if (output->clip.format.family == UNFLECK_RGB)
        return av_rgb_y4m_writer_open(output, error);
    return y4m_writer_open(&output->writer, &output->clip, &output->target.file, error);
}

int output_open(Output *output, const OutputSettings *settings, Input *input,
                const UnfleckFormat *format, int64_t start, int64_t end, UnfleckError *error) {
    *output = (Output){
        .preparing.write = prepare_frame,
        .writing.write = write_frame,
        .settings = *settings,
        .kind = output_kind(settings->path),
        .name = is_stdout(settings->path) ? "standard output" : settings->path,
        .input = input,
        .target.file.fd = -1,
        .start = start,
        .end = end,
        .given = input->clip,
    };
    output->given.format = *format;
    if (!prepare_reshaping(output))
        return out_of_memory(error);
    // A pipe has nothing to finish and may never be read again, so there a signal just ends us.
    if (!is_stdout(settings->path) && path_kind(settings->path) != PATH_SPECIAL)
        catch_interrupts();
    if (output->kind != OUTPUT_SEQUENCE &&
        target_open(&output->target, settings->path, settings->overwrite, input, error))
        return FAILED;
    if (!open_writer(output, error))
        return 0;
    if (output->writer)
        output->writer->free(output->writer);
    output->writer = NULL;
    return fail(error, "cannot write %s: %s", output->name, error->message);
}

static void explain_resuming(const Output *output, int64_t frames, UnfleckError *error) {
    const char *place = output->kind == OUTPUT_SEQUENCE ? output->name : output->target.partial;
    if (place && !frames)
        append(error->message, sizeof(error->message), "; %s is kept, but cannot be played", place);
    else if (place)
        append(error->message, sizeof(error->message),
               "; frames %" PRId64 " to %" PRId64 " are in %s; resume with --start %" PRId64,
               output->start, output->start + frames - 1, place, output->start + frames);
}

int output_close(Output *output, int status, UnfleckError *error) {
    Writer *writer = output->writer;
    const bool begun = writer && writer->frames;
    int64_t frames = 0;
    if (writer) {
        UnfleckError cause;
        if (writer->finish(writer, &cause) && !status)
            status = fail(error, "cannot finish %s: %s", output->name, cause.message);
        frames = writer->frames;
        writer->free(writer);
    }
    const bool worth_keeping = (begun || frames) && output->kind != OUTPUT_PICTURE;
    if (!status)
        status = target_commit(&output->target, error);
    if (status && worth_keeping)
        explain_resuming(output, frames, error);
    target_close(&output->target, worth_keeping);
    free(output->turned.data[0]);
    free(output->alpha);
    free(output->turned_alpha);
    return status;
}
