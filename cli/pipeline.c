#include "pipeline.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "message.h"
#include "queue.h"

// One thread copies about 1,200 frames of 1080p a second out of the page cache.
enum { MAX_READERS = 4, SINK_QUEUE = 3 };

typedef struct Stage {
    Sink *sink;
    Queue queue, *next;
    pthread_t thread;
    int status;
    UnfleckError error;
} Stage;

typedef struct Run {
    const Pipeline *pipeline;
    pthread_mutex_t read_lock; // Guards the input, and keeps `read` in order.
    bool read_all;
    int64_t last_needed;
    pthread_t readers[MAX_READERS];
    Queue read;
    Queue pushed; // What travels beside the frames that are inside the denoiser.
    Stage stages[MAX_SINKS];
    int reader_count, stage_count;
    int64_t delivered;
    int input_status;
    UnfleckError input_error;
} Run;

static int find_next(Run *run, Parcel *parcel) {
    const Pipeline *pipeline = run->pipeline;
    if (pipeline->input->next_number > run->last_needed)
        return UNFLECK_END;
    if (unfleck_picture_alloc(pipeline->context, &parcel->frame.picture))
        return out_of_memory(&parcel->error);
    return input_next(pipeline->input, &parcel->frame, &parcel->error);
}

// Queues the next frame, or the end, and gives it to the caller to fill. NULL stops the reader.
static Parcel *claim_next(Run *run) {
    pthread_mutex_lock(&run->read_lock);
    Parcel *parcel = run->read_all ? NULL : calloc(1, sizeof(*parcel));
    if (parcel) {
        parcel->filling = true;
        parcel->status = find_next(run, parcel);
        if (!queue_put(&run->read, parcel)) {
            parcel_free(parcel);
            parcel = NULL;
        }
    }
    run->read_all = !parcel || parcel->status;
    if (run->read_all)
        queue_close(&run->read);
    pthread_mutex_unlock(&run->read_lock);
    return parcel;
}

static void *read_frames(void *argument) {
    Run *run = argument;
    for (Parcel *parcel; (parcel = claim_next(run));) {
        if (!parcel->status)
            parcel->status = input_fill(run->pipeline->input, &parcel->frame, &parcel->error);
        queue_mark_filled(&run->read, parcel);
    }
    return NULL;
}

static void *drain_stage(void *argument) {
    Stage *stage = argument;
    for (Parcel *parcel; (parcel = queue_take(&stage->queue));) {
        stage->status = stage->sink->write(stage->sink, &parcel->frame, &stage->error);
        const bool ok = !stage->status && (!stage->next || queue_put(stage->next, parcel));
        if (!ok || !stage->next)
            parcel_free(parcel);
        if (!ok) {
            // The main thread may be waiting on this queue, or on a stalled input.
            queue_close(&stage->queue);
            cancel_reads();
            break;
        }
    }
    return NULL;
}

static int check_library(const Run *run, int status, UnfleckError *error) {
    return status ? fail(error, "%s", unfleck_error(run->pipeline->context)) : 0;
}

static int end_input(Run *run, Parcel *last, UnfleckError *error) {
    if (last->status == FAILED) {
        run->input_status = FAILED;
        run->input_error = last->error;
    }
    parcel_free(last);
    return check_library(run, unfleck_flush(run->pipeline->context), error);
}

static int feed(Run *run, UnfleckError *error) {
    const Pipeline *pipeline = run->pipeline;
    Parcel *parcel = queue_take(&run->read);
    if (!parcel)
        return out_of_memory(error);
    // Without a flush, every frame written is as in a whole run, so that a resumed run joins on.
    if (interrupted()) {
        parcel_free(parcel);
        return fail(error, "interrupted");
    }
    if (parcel->status)
        return end_input(run, parcel, error);
    Frame *frame = &parcel->frame;
    frame->picture.scene_start = scenes_cut_at(pipeline->scenes, frame->number);
    const int status = unfleck_push(pipeline->context, &frame->picture);
    if (status || frame->number < pipeline->start || !queue_put(&run->pushed, parcel))
        parcel_free(parcel);
    return check_library(run, status, error);
}

// Gives UNFLECK_END when no more frames are wanted.
static int deliver(Run *run, const UnfleckPicture *picture) {
    Parcel *parcel = queue_take(&run->pushed);
    const bool last = parcel->frame.number == run->pipeline->end;
    parcel->frame.picture = *picture;
    if (!queue_put(&run->stages[0].queue, parcel)) {
        parcel_free(parcel);
        return UNFLECK_END;
    }
    run->delivered++;
    return last ? UNFLECK_END : 0;
}

static int denoise(Run *run, UnfleckError *error) {
    int status = 0;
    while (!status) {
        UnfleckPicture picture;
        status = unfleck_pull(run->pipeline->context, &picture);
        if (status == UNFLECK_AGAIN)
            status = feed(run, error);
        else if (!status)
            status = deliver(run, &picture);
        else if (status != UNFLECK_END)
            status = check_library(run, status, error);
    }
    return status == UNFLECK_END ? 0 : status;
}

static bool start_threads(Run *run, int readers) {
    for (Sink *const *sink = run->pipeline->sinks; *sink; sink++) {
        Stage *stage = &run->stages[run->stage_count];
        stage->sink = *sink;
        stage->next = sink[1] ? &stage[1].queue : NULL;
        if (pthread_create(&stage->thread, NULL, drain_stage, stage))
            return false;
        run->stage_count++;
    }
    for (; run->reader_count < readers; run->reader_count++)
        if (pthread_create(&run->readers[run->reader_count], NULL, read_frames, run))
            return false;
    return true;
}

// Gives the first cause: a sink's failure makes the input fail too.
static int join_threads(Run *run, int status, UnfleckError *error) {
    if (status)
        cancel_reads();
    queue_close(&run->read);
    for (int i = 0; i < run->stage_count; i++) {
        Stage *stage = &run->stages[i];
        queue_close(&stage->queue);
        pthread_join(stage->thread, NULL);
        if (stage->status && !status)
            status = fail(error, "%s", stage->error.message);
    }
    for (int i = 0; i < run->reader_count; i++)
        pthread_join(run->readers[i], NULL);
    if (run->input_status && !status)
        status = fail(error, "%s", run->input_error.message);
    return status;
}

static int fail_past_end(const Pipeline *pipeline, UnfleckError *error) {
    return fail(error, "there is no frame %" PRId64 ": %s has %" PRId64 " frames", pipeline->start,
                pipeline->input->name, pipeline->input->next_number);
}

int pipeline_seek(const Pipeline *pipeline, UnfleckError *error) {
    const int64_t first = unfleck_seek(pipeline->context, pipeline->start);
    if (first < 0)
        return fail(error, "%s", unfleck_error(pipeline->context));
    if (input_seek(pipeline->input, first, error))
        return FAILED;
    return pipeline->input->next_number < first ? fail_past_end(pipeline, error) : 0;
}

static int reader_count(const Input *input) {
    const int wanted = system_processors() / 2;
    // A y4m pipe leaves nothing to do after its turn.
    if (wanted < 1 || (input->clip.y4m_header && !input->file.regular))
        return 1;
    return wanted < MAX_READERS ? wanted : MAX_READERS;
}

int pipeline_run(const Pipeline *pipeline, UnfleckError *error) {
    const int readers = reader_count(pipeline->input);
    const int lookahead = unfleck_info(pipeline->context)->lookahead;
    Run run = {.pipeline = pipeline,
               .last_needed = pipeline->end < 0 ? INT64_MAX : pipeline->end + lookahead};
    pthread_mutex_init(&run.read_lock, NULL);
    queue_init(&run.read, readers + 2);
    queue_init(&run.pushed, INT_MAX);
    for (int i = 0; i < MAX_SINKS; i++)
        queue_init(&run.stages[i].queue, SINK_QUEUE);

    int status =
        start_threads(&run, readers) ? denoise(&run, error) : fail(error, "cannot start a thread");
    status = join_threads(&run, status, error);
    if (!status && !run.delivered && pipeline->start)
        status = fail_past_end(pipeline, error);

    for (int i = 0; i < MAX_SINKS; i++)
        queue_destroy(&run.stages[i].queue);
    queue_destroy(&run.pushed);
    queue_destroy(&run.read);
    pthread_mutex_destroy(&run.read_lock);
    return status;
}
