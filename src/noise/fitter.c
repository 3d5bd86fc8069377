#include "noise/fitter.h"

static void *fit_planes(void *opaque) {
    UfFitter *fitter = opaque;
    for (int p = 0; p < UF_MAX_PLANES; p++)
        if (fitter->count[p])
            uf_fit_noise(fitter->fit, fitter->samples + fitter->first[p], fitter->count[p],
                         fitter->frames, &fitter->models[p]);
    for (int p = 0; p < UF_COARSE; p++)
        if (fitter->count[p])
            uf_fit_reconcile(&fitter->models[p],
                             fitter->count[UF_COARSE + p] ? &fitter->models[UF_COARSE + p] : NULL,
                             p > 0);
    fitter->finished = true;
    return NULL;
}

void uf_fitter_start(UfFitter *fitter, bool threaded) {
    fitter->finished = false;
    fitter->running = threaded && !pthread_create(&fitter->thread, NULL, fit_planes, fitter);
    if (!fitter->running)
        fit_planes(fitter);
}

bool uf_fitter_finished(UfFitter *fitter, bool block) {
    if (fitter->running && (block || fitter->finished)) {
        pthread_join(fitter->thread, NULL);
        fitter->running = false;
    }
    return !fitter->running;
}
