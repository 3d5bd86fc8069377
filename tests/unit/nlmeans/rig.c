#include "nlmeans/case.h"
#include "support/backends.h"

static float codes_per_sample(int depth) {
    return depth == 32 ? 255 : 1.0f / (float)(1 << (depth - 8));
}

// Slots run against the members' order, with one to spare, so that no index can pass for another.
static int slot_of(const Case *input, int member) {
    return input->frames.count - member;
}

static void lay_out(UfPlane *planes, const UnfleckFormat *format) {
    uint64_t size = 0;
    for (int p = 0; p < unfleck_plane_count(format); p++) {
        const int width = unfleck_plane_width(format, p), height = unfleck_plane_height(format, p);
        planes[p] = (UfPlane){
            .offset = size,
            .width = width,
            .height = height,
            .stride = uf_div_up(width, 8) * 8,
            .sample_size = unfleck_sample_size(format),
            .scale = codes_per_sample(format->depth),
            .bias = format->depth == 32 && p ? 128 : 0,
            .peak = format->depth == 32 ? 1 : (float)((1 << format->depth) - 1),
        };
        size += (uint64_t)planes[p].stride * uf_max(height, UF_PATCH) * planes[p].sample_size + 64;
    }
    for (int p = 0; p < unfleck_plane_count(format); p++)
        planes[p].slot_size = size;
}

static UfBuffer *upload_clip(const UfStore *store, const Case *input, const Clip *clip) {
    const size_t size = store->planes[0].slot_size * store->slot_count;
    uint8_t *bytes = allocate(size);
    for (int m = 0; m < clip->count; m++)
        for (int p = 0; p < store->plane_count; p++) {
            const UfPlane plane = store->planes[p];
            const UnfleckPicture *picture = &clip->frames[m];
            uint8_t *target = bytes + uf_plane_start(plane, slot_of(input, m));
            for (int y = 0; y < plane.height; y++, target += plane.stride * plane.sample_size)
                memcpy(target, (const uint8_t *)picture->data[p] + y * picture->stride[p],
                       picture->stride[p]);
        }
    UfBuffer *buffer = buffer_with(store->device, bytes, size);
    free(bytes);
    return buffer;
}

static UfBuffer *upload_fields(const UfStore *store, const Case *input) {
    const size_t count = input->field.slot_size, size = count * sizeof(UfVector);
    UfVector *vectors = allocate(size * store->slot_count);
    for (int m = 0; m < input->frames.count; m++)
        memcpy(vectors + count * slot_of(input, m), input->vectors + count * m, size);
    UfBuffer *buffer = buffer_with(store->device, vectors, size * store->slot_count);
    free(vectors);
    return buffer;
}

static UnfleckFormat output_format(const Case *input) {
    UnfleckFormat format = input->frames.format;
    format.depth = input->options.output_depth;
    return format;
}

void rig_open(Rig *rig, UfDevice *device, const Case *input) {
    const UnfleckFormat format = input->frames.format, output = output_format(input);
    *rig = (Rig){input,
                 {device, input->frames.count + 1, unfleck_plane_count(&format)},
                 {input->frames.count, input->centre}};
    UfStore *store = &rig->store;
    UfPlane outputs[3] = {0};
    lay_out(store->planes, &format);
    lay_out(outputs, &output);
    for (int p = 0; p < store->plane_count; p++) {
        const UfPlane from = store->planes[p], to = outputs[p];
        store->cleaned[p] =
            input->options.channels != (p ? UNFLECK_CHANNELS_LUMA : UNFLECK_CHANNELS_CHROMA);
        store->shift_x[p] = p ? format.chroma_shift_x : 0;
        store->shift_y[p] = p ? format.chroma_shift_y : 0;
        store->output_planes[p] =
            (UfOutput){to, from.scale / to.scale, (from.bias - to.bias) / to.scale};
    }
    store->frames = upload_clip(store, input, &input->frames);
    store->guides = input->guides.count ? upload_clip(store, input, &input->guides) : NULL;
    store->field = input->field;
    store->fields = input->vectors ? upload_fields(store, input) : NULL;
    store->outputs = buffer_with(device, NULL, 2 * outputs[0].slot_size);
    for (int m = 0; m < input->frames.count; m++) {
        rig->window.slot[m] = slot_of(input, m);
        rig->window.number[m] = m;
    }
    rig->filter = uf_nlmeans.open(store, &input->options);
    REQUIRE(rig->filter, "the filter did not open");
}

void rig_emit(Rig *rig) {
    const UfWindow *window = &rig->window;
    rig->filter->emit(rig->filter, window, rig->input->noise, window->slot[window->centre], 1);
}

Clip rig_output(const Rig *rig) {
    const UfStore *store = &rig->store;
    const size_t size = 2 * store->output_planes[0].plane.slot_size;
    uint8_t *bytes = allocate(size);
    buffer_read(store->device, store->outputs, bytes, size);
    UnfleckPicture picture = {0};
    for (int p = 0; p < store->plane_count; p++) {
        const UfPlane plane = store->output_planes[p].plane;
        picture.data[p] = bytes + uf_plane_start(plane, 1);
        picture.stride[p] = plane.stride * plane.sample_size;
    }
    Clip output = clip_new(output_format(rig->input), 1);
    clip_store(&output, 0, &picture);
    free(bytes);
    return output;
}

void rig_close(Rig *rig) {
    const UfStore *store = &rig->store;
    store->device->ops->finish(store->device);
    rig->filter->close(rig->filter);
    store->device->ops->buffer_free(store->device, store->frames);
    store->device->ops->buffer_free(store->device, store->guides);
    store->device->ops->buffer_free(store->device, store->fields);
    store->device->ops->buffer_free(store->device, store->outputs);
}
