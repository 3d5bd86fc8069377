#include "switch.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { INTERLACED = 1, FULL_RANGE = 2, KINDS = 4, SOURCE = KINDS };

typedef struct Switch {
    VSFilterDependency clips[KINDS + 1]; // The streams, then the source.
    atomic_int guess;                    // The kind of the last frame seen, or SOURCE.
} Switch;

static int kind_of(const VSFrame *frame, const VSAPI *vs) {
    const VSMap *properties = vs->getFramePropertiesRO(frame);
    return (uf_vs_interlaced(properties, vs) ? INTERLACED : 0) |
           (uf_vs_full_range(properties, vs) ? FULL_RANGE : 0);
}

// Outputs keep their source's properties, so the switch guesses the stream and checks afterwards.
// Asking the source would decode its frame again: the stream read it too long ago for the cache.
static const VSFrame *VS_CC get_frame(int number, int reason, void *instance, void **state,
                                      VSFrameContext *frames, VSCore *core, const VSAPI *vs) {
    (void)core;
    Switch *self = instance;
    if (reason == arError)
        return NULL;
    int kind = atomic_load(&self->guess);
    if (reason == arAllFramesReady) {
        const VSFrame *frame = vs->getFrameFilter(number, *state, frames);
        kind = kind_of(frame, vs);
        atomic_store(&self->guess, kind);
        if (*state == self->clips[kind].source)
            return frame;
        vs->freeFrame(frame);
    }
    *state = self->clips[kind].source;
    vs->requestFrameFilter(number, *state, frames);
    return NULL;
}

static void VS_CC free_switch(void *instance, VSCore *core, const VSAPI *vs) {
    (void)core;
    Switch *self = instance;
    for (int i = 0; i <= SOURCE; i++)
        vs->freeNode(self->clips[i].source);
    free(self);
}

int uf_switch_create(const UfStreamSetup *setup, VSMap *out, VSCore *core, const VSAPI *vs) {
    Switch *self = calloc(1, sizeof(*self));
    if (!self)
        return UNFLECK_ERR_MEMORY;
    atomic_init(&self->guess, SOURCE);
    self->clips[SOURCE] = (VSFilterDependency){vs->addNodeRef(setup->source), rpStrictSpatial};
    for (int kind = 0; kind < KINDS; kind++) {
        UfStreamSetup own = *setup;
        own.format.interlaced = kind & INTERLACED;
        own.format.full_range = kind & FULL_RANGE;
        self->clips[kind] = (VSFilterDependency){uf_stream_node(&own, core, vs), rpStrictSpatial};
        if (!self->clips[kind].source) {
            free_switch(self, core, vs);
            return UNFLECK_ERR_MEMORY;
        }
    }
    vs->createVideoFilter(out, setup->name, &setup->output, get_frame, free_switch, fmParallel,
                          self->clips, KINDS + 1, self, core);
    return UNFLECK_OK;
}
