// Frames on demand, on top of push and pull.
#include <inttypes.h>

#include "engine/context.h"
#include "error.h"

static int feed(UnfleckContext *context, const UnfleckSource *source) {
    const int64_t number = context->streams[0].pushed;
    if (number >= source->frame_count)
        return unfleck_flush(context);
    UnfleckPicture picture = {0};
    int status = source->read(source->cookie, number, &picture);
    if (status)
        status = uf_fail(&context->error, status < UNFLECK_END ? status : UNFLECK_ERR_SOURCE,
                         "frame %" PRId64 " could not be read", number);
    else
        status = unfleck_push(context, &picture);
    unfleck_picture_release(&picture);
    return status;
}

int unfleck_get_frame(UnfleckContext *context, const UnfleckSource *source, int64_t number,
                      UnfleckPicture *picture) {
    *picture = (UnfleckPicture){0};
    if (number < 0 || number >= source->frame_count)
        return uf_fail(&context->error, UNFLECK_ERR_ARGUMENT,
                       "frame %" PRId64 " is not in a clip of %" PRId64 " frames", number,
                       source->frame_count);
    // Going on is cheaper than a seek for a short skip, if it reads nothing beyond the reach.
    const int64_t skip = number - context->next_pull;
    const bool goes_on =
        skip >= 0 && skip <= context->plan.reach / 2 &&
        context->streams[0].pushed >= number - context->plan.reach &&
        (!context->streams[0].flushed || context->streams[0].pushed == source->frame_count);
    if (!goes_on) {
        const int64_t first = unfleck_seek(context, number);
        if (first < 0)
            return (int)first;
    }
    for (;;) {
        int status = unfleck_pull(context, picture);
        if (status == UNFLECK_AGAIN)
            status = feed(context, source);
        else if (!status && picture->number == number)
            return UNFLECK_OK;
        unfleck_picture_release(picture);
        if (status)
            return status;
    }
}
