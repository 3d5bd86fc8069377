#include "volume/passes.h"

#include <string.h>

#include "tuning.h"

typedef struct Staging {
    UfPass passes[UF_STAGED_PASSES];
    UfTables tables;
} Staging;

static Staging *staging_of(const UfPasses *passes) {
    return (Staging *)passes->staging.data;
}

UfTables *uf_passes_open(UfPasses *passes, const UfStore *store, UfQueue queue,
                         uint64_t track_bytes) {
    UfDevice *device = store->device;
    *passes = (UfPasses){.store = store, .queue = queue};
    passes->tables = uf_buffer_new(device, sizeof(UfTables));
    passes->pass = uf_buffer_new(device, sizeof(UfPass));
    passes->tracks = uf_buffer_new(device, track_bytes);
    for (int i = 0; i < UF_STAGED_PASSES; i++)
        passes->sent[i] = device->ops->fence_new(device);
    passes->staging = device->ops->host_new(device, sizeof(Staging));
    return passes->staging.data ? memset(&staging_of(passes)->tables, 0, sizeof(UfTables)) : NULL;
}

void uf_passes_send_tables(UfPasses *passes) {
    uf_upload(passes->store->device, passes->queue, passes->tables, 0, &staging_of(passes)->tables,
              sizeof(UfTables));
}

void uf_passes_close(UfPasses *passes) {
    if (!passes->store)
        return;
    UfDevice *device = passes->store->device;
    device->ops->buffer_free(device, passes->tables);
    device->ops->buffer_free(device, passes->pass);
    device->ops->buffer_free(device, passes->tracks);
    for (int i = 0; i < UF_STAGED_PASSES; i++)
        device->ops->fence_free(device, passes->sent[i]);
    device->ops->host_free(device, passes->staging);
}

UfPass *uf_pass_begin(UfPasses *passes, const UfWindow *window, int depth, UfLattice lattice) {
    const UfStore *store = passes->store;
    store->device->ops->fence_passed(store->device, passes->sent[passes->next], true);
    UfPass *pass = &staging_of(passes)->passes[passes->next];
    *pass = (UfPass){.luma = store->luma,
                     .lattice = lattice,
                     .field = store->field,
                     .frames = window->count,
                     .centre = window->centre,
                     .depth = depth,
                     .refine = 2,
                     .step_cost = (int)UF_TUNED(STEP_COST, 22),
                     .fraction_damping = (int)UF_TUNED(FRACTION_DAMPING, 18)};
    memcpy(pass->slot, window->slot, sizeof(*pass->slot) * window->count);
    for (int i = 0; i < UF_CURVE_POINTS; i++)
        pass->ssd_limit[i] = INT32_MAX;
    return pass;
}

// Where the next plane's volumes and work-groups start.
static void count_planes(const UfPass *pass, int32_t *volumes, int32_t *groups) {
    *volumes = *groups = 0;
    for (int p = 0; p < pass->plane_count; p++) {
        *volumes += uf_lattice_size(pass->planes[p].lattice);
        *groups +=
            uf_div_up(uf_lattice_size(pass->planes[p].lattice), UF_VOLUME_THREADS / pass->depth);
    }
}

UfPassPlane *uf_pass_add_plane(UfPasses *passes, UfPass *pass, int plane, UfLattice lattice) {
    UfPassPlane *added = &pass->planes[pass->plane_count];
    count_planes(pass, &added->first_volume, &added->first_group);
    pass->plane_count++;
    added->samples = passes->store->planes[plane];
    added->lattice = lattice;
    added->is_chroma = plane % UF_COARSE != 0;
    return added;
}

void uf_pass_launch(UfPasses *passes, const UfPass *pass, UfKernel kernel, UfBuffer *target) {
    const UfStore *store = passes->store;
    UfDevice *device = store->device;
    UfPassArgs args = {.tracks = uf_lattice_size(pass->lattice)};
    int32_t volumes;
    count_planes(pass, &volumes, &args.groups);
    uf_upload(device, passes->queue, passes->pass, 0, pass, sizeof(*pass));
    device->ops->fence_place(device, passes->queue, passes->sent[passes->next]);
    passes->next = (passes->next + 1) % UF_STAGED_PASSES;
    UF_LAUNCH(device, passes->queue, track, &args, passes->pass, passes->tracks, store->pyramids,
              store->fields);
    device->ops->launch(
        device, passes->queue, kernel, &args,
        (UfBuffer *const[]){passes->pass, passes->tracks, passes->tables, store->frames, target});
}
