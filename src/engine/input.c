// Lending pictures and taking them in.
#include "engine/context.h"
#include "engine/opponent.h"
#include "error.h"

static UfCanvasPool *public_inputs(UnfleckContext *context) {
    return uf_context_is_rgb(context) ? &context->rgb_inputs : &context->inputs;
}

int unfleck_picture_alloc(UnfleckContext *context, UnfleckPicture *picture) {
    UfCanvas *canvas = uf_canvas_take(public_inputs(context));
    *picture = canvas ? uf_canvas_picture(canvas) : (UnfleckPicture){0};
    return canvas ? UNFLECK_OK : UNFLECK_ERR_MEMORY;
}

void unfleck_picture_release(UnfleckPicture *picture) {
    uf_canvas_return(picture->lender);
    *picture = (UnfleckPicture){0};
}

void uf_input_release(UfInput *input, bool all) {
    if (input->frame != input->source)
        uf_canvas_return(input->frame);
    uf_canvas_return(input->guide);
    if (all)
        uf_canvas_return(input->source);
    *input = (UfInput){.source = all ? NULL : input->source};
}

static int check_planes(UnfleckContext *context, const UnfleckPicture *picture, const char *name) {
    const UfLayout *layout = &public_inputs(context)->layout;
    for (int p = 0; p < layout->plane_count; p++) {
        const UfPlane plane = layout->planes[p];
        const ptrdiff_t row = (ptrdiff_t)plane.width * plane.sample_size;
        if (!picture || !picture->data[p])
            return uf_fail(&context->error, UNFLECK_ERR_ARGUMENT, "the %s has no plane %d", name,
                           p);
        if (picture->stride[p] < row && picture->stride[p] > -row)
            return uf_fail(&context->error, UNFLECK_ERR_ARGUMENT,
                           "the stride of plane %d of the %s is less than a row", p, name);
    }
    return UNFLECK_OK;
}

static UfCanvas *copy_of(UnfleckContext *context, const UnfleckPicture *picture) {
    UfCanvas *canvas = uf_canvas_take(public_inputs(context));
    if (canvas)
        uf_canvas_copy(canvas, picture);
    return canvas;
}

// `canvas` itself, or a new one for RGB, ready to upload. NULL gives NULL.
static UfCanvas *working_form(UnfleckContext *context, UfCanvas *canvas) {
    UfCanvas *working =
        canvas && uf_context_is_rgb(context) ? uf_canvas_take(&context->inputs) : canvas;
    if (working && working != canvas)
        uf_rgb_to_opponent(working, canvas);
    if (working)
        uf_layout_pad(&working->pool->layout, working->memory.data);
    return working;
}

static bool take_guide(UnfleckContext *context, const UnfleckPicture *guide, UfInput *input) {
    UfCanvas *copy = copy_of(context, guide);
    input->guide = working_form(context, copy);
    if (copy != input->guide)
        uf_canvas_return(copy);
    return input->guide;
}

// Leaves `picture` as it was if memory runs out.
static bool take_input(UnfleckContext *context, UnfleckPicture *picture, UfInput *input) {
    UfCanvas *lent = picture->lender;
    // A picture pulled from a context is lent too, but from another pool.
    const bool is_ours = lent && lent->pool == public_inputs(context);
    if (uf_plan_has_guide(&context->plan) && !take_guide(context, picture->guide, input))
        return false;
    UfCanvas *canvas = is_ours ? lent : copy_of(context, picture);
    input->frame = working_form(context, canvas);
    if (!input->frame) {
        uf_canvas_return(is_ours ? NULL : canvas);
        uf_input_release(input, true);
        return false;
    }
    if (context->plan.options.export_source &&
        context->streams[0].pushed >= context->streams[0].wanted)
        input->source = canvas;
    else if (canvas != input->frame)
        uf_canvas_return(canvas);
    if (lent) {
        uf_canvas_return(is_ours ? NULL : lent);
        *picture = (UnfleckPicture){0};
    }
    return true;
}

bool uf_context_has_room(const UnfleckContext *context) {
    return uf_stream_has_room(&context->streams[0]) &&
           uf_stream_has_room(&context->streams[context->stream_count - 1]);
}

int unfleck_push(UnfleckContext *context, UnfleckPicture *picture) {
    int status = uf_context_check(context);
    if (!status && context->streams[0].flushed)
        status = uf_fail(&context->error, UNFLECK_ERR_ARGUMENT,
                         "the stream is flushed; seek to start another");
    if (!status)
        status = check_planes(context, picture, "picture");
    if (!status && uf_plan_has_guide(&context->plan))
        status = check_planes(context, picture->guide, "guide");
    if (status)
        return status;
    if (!uf_context_has_room(context))
        return UNFLECK_AGAIN;
    const bool marked = picture->scene_start;
    UfInput *input = uf_context_input(context, context->streams[0].pushed);
    if (!take_input(context, picture, input))
        return uf_fail(&context->error, UNFLECK_ERR_MEMORY, "out of host memory");
    for (int i = 0; i < context->stream_count; i++)
        uf_stream_push(&context->streams[i], input->frame, input->guide, marked);
    return uf_context_check(context);
}

int unfleck_flush(UnfleckContext *context) {
    for (int i = 0; i < context->stream_count; i++)
        context->streams[i].flushed = true;
    return uf_context_check(context);
}
