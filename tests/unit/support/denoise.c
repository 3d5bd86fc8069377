#include <stdio.h>

#include "support/clip.h"

// Returns what ended the pulling.
static int drain(UnfleckContext *context, Clip *output, int *pulled) {
    UnfleckPicture picture;
    int status;
    while ((status = unfleck_pull(context, &picture)) == UNFLECK_OK) {
        REQUIRE(*pulled < output->count, "more frames came out than went in");
        assert_int_equal(picture.number, *pulled);
        clip_store(output, (*pulled)++, &picture);
        unfleck_picture_release(&picture);
    }
    return status;
}

static int stream(UnfleckContext *context, const Clip *input, Clip *output, int *pulled) {
    for (int n = 0; n < input->count; n++) {
        UnfleckPicture picture = input->frames[n];
        int status = unfleck_push(context, &picture);
        if (status || (status = drain(context, output, pulled)) != UNFLECK_AGAIN)
            return status;
    }
    const int status = unfleck_flush(context);
    return status ? status : drain(context, output, pulled);
}

int clip_try_denoise(const Clip *input, const UnfleckOptions *options, Clip *output,
                     UnfleckError *error) {
    *output = (Clip){0};
    UnfleckContext *context;
    int status = unfleck_open(&context, &input->format, options, error);
    if (status)
        return status;
    *output = clip_new(unfleck_info(context)->output, input->count);
    int pulled = 0;
    status = stream(context, input, output, &pulled);
    (void)snprintf(error->message, sizeof(error->message), "%s", unfleck_error(context));
    unfleck_close(&context);
    clip_truncate(output, pulled);
    if (status != UNFLECK_END)
        return status;
    assert_int_equal(pulled, input->count);
    return UNFLECK_OK;
}

Clip clip_denoise(const Clip *input, const UnfleckOptions *options) {
    Clip output;
    UnfleckError error;
    const int status = clip_try_denoise(input, options, &output, &error);
    REQUIRE(status == UNFLECK_OK, "status %d: %s", status, error.message);
    return output;
}
