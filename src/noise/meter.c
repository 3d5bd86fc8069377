#include "noise/meter.h"

#include "volume/tables.h"
#ifdef UF_TUNING
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#endif

enum { LUMA_SAMPLES = 1024, DEPTH = 2 * UF_METER_RADIUS + 1 };

static bool pinned(const UfMeter *meter) {
    return meter->options->sigma != UNFLECK_AUTO;
}

static UfAxis luma_axis(int size, int step, int phase) {
    const int last = uf_last_patch(size), origin = uf_min(phase * step >> 16, last % step);
    return (UfAxis){last / step + 1, 8 * step, 8 * origin, last, 0};
}

// Other planes take every second luma volume, or fewer, so that their patches do not overlap.
static UfAxis follower_axis(UfAxis luma, int size, int shift) {
    const int every = uf_max(uf_div_up(8 * UF_PATCH << shift, luma.step), 2);
    return (UfAxis){uf_div_up(luma.count, every), every * luma.step >> shift,
                    ((luma.origin + 32) >> shift) - 32, uf_last_patch(size), shift};
}

static UfLattice lattice_of(const UfMeter *meter, int plane, int64_t number) {
    const UfStore *store = meter->store;
    const UfLattice luma = {
        luma_axis(store->planes[0].width, meter->step, uf_lattice_phase(number, 0)),
        luma_axis(store->planes[0].height, meter->step, uf_lattice_phase(number, 1))};
    if (plane == 0)
        return luma;
    return (UfLattice){follower_axis(luma.x, store->planes[plane].width, store->shift_x[plane]),
                       follower_axis(luma.y, store->planes[plane].height, store->shift_y[plane])};
}

bool uf_meter_open(UfMeter *meter, const UfStore *store, const UnfleckOptions *options,
                   const UfTimeline *timeline, bool opponent) {
    meter->store = store;
    meter->options = options;
    meter->timeline = timeline;
    meter->opponent = opponent;
    if (pinned(meter))
        return true;
    // An odd step meets every phase of an earlier encoder's block grid.
    meter->step = uf_max((int)sqrtf((float)store->planes[0].width * (float)store->planes[0].height /
                                    LUMA_SAMPLES),
                         UF_PATCH) |
                  1;
    for (int p = 0; p < UF_MAX_PLANES; p++)
        meter->capacity += store->cleaned[p] ? uf_lattice_size(lattice_of(meter, p, 0)) : 0;

    UfDevice *device = store->device;
    const int tracks = uf_lattice_size(lattice_of(meter, 0, 0));
    UfTables *tables = uf_passes_open(&meter->passes, store, UF_QUEUE_ANALYSIS,
                                      (uint64_t)tracks * uf_track_size(DEPTH));
    meter->samples = uf_buffer_new(device, sizeof(UfNoiseSample) * meter->capacity);
    meter->host_samples =
        device->ops->host_new(device, sizeof(UfNoiseSample) * meter->capacity * UF_METER_IN_FLIGHT);
    for (int i = 0; i < UF_METER_IN_FLIGHT; i++)
        meter->in_flight[i].done = device->ops->fence_new(device);
    meter->fit = uf_fit_new(tracks);
    if (!tables || !meter->host_samples.data || !meter->fit)
        return false;
    uf_tables_fill_bases(tables, (const float[UF_PATCH]){0});
    uf_passes_send_tables(&meter->passes);
    return true;
}

void uf_meter_close(UfMeter *meter) {
    if (!meter->store)
        return;
    UfDevice *device = meter->store->device;
    uf_passes_close(&meter->passes);
    device->ops->buffer_free(device, meter->samples);
    device->ops->host_free(device, meter->host_samples);
    for (int i = 0; i < UF_METER_IN_FLIGHT; i++)
        device->ops->fence_free(device, meter->in_flight[i].done);
    uf_fit_free(meter->fit);
}

void uf_meter_reset(UfMeter *meter) {
    meter->pending = 0;
    meter->next = meter->timeline->first;
}

static UfNoiseSample *samples_of(const UfMeter *meter, int index) {
    return (UfNoiseSample *)meter->host_samples.data + (ptrdiff_t)index * meter->capacity;
}

static void launch(UfMeter *meter, const UfWindow *window) {
    UfDevice *device = meter->store->device;
    const int index = (meter->oldest + meter->pending++) % UF_METER_IN_FLIGHT;
    UfMeasurement *measurement = &meter->in_flight[index];
    measurement->number = window->number[window->centre];
    measurement->frames = window->count;
    const int64_t phase = window->count > 1 ? measurement->number / UF_METER_PERIOD : 0;
    UfPass *pass = uf_pass_begin(&meter->passes, window, DEPTH, lattice_of(meter, 0, phase));
    for (int p = 0; p < UF_MAX_PLANES; p++) {
        if (meter->store->cleaned[p]) {
            const UfPassPlane *plane =
                uf_pass_add_plane(&meter->passes, pass, p, lattice_of(meter, p, phase));
            measurement->first[p] = plane->first_volume;
            measurement->count[p] = uf_lattice_size(plane->lattice);
        }
    }
    uf_pass_launch(&meter->passes, pass, UF_KERNEL_measure, meter->samples);
    uf_download(device, UF_QUEUE_ANALYSIS, meter->samples, 0, samples_of(meter, index),
                sizeof(UfNoiseSample) * meter->capacity);
    device->ops->fence_place(device, UF_QUEUE_ANALYSIS, measurement->done);
}

// The first picture of each scene and of each period. Periods count from frame 0, so that every
// run measures at the same places.
static bool is_measured(const UfTimeline *timeline, int64_t number) {
    const UfFrame *frame = uf_timeline_frame(timeline, number);
    return !frame->repeat &&
           (frame->boundary || uf_timeline_picture(timeline, number - 1) / UF_METER_PERIOD !=
                                   number / UF_METER_PERIOD);
}

static void launch_due(UfMeter *meter) {
    for (; meter->next < meter->timeline->decided && meter->pending < UF_METER_IN_FLIGHT;
         meter->next++) {
        UfReading *reading = &meter->readings[meter->next % UF_TIMELINE_SIZE];
        reading->taken = is_measured(meter->timeline, meter->next);
        if (!reading->taken)
            continue;
        UfWindow window;
        if (!uf_timeline_window(meter->timeline, meter->next,
                                (UfWindowShape){UF_METER_RADIUS, UF_METER_SPAN, true}, &window))
            return;
        launch(meter, &window);
    }
}

static void fit_oldest(UfMeter *meter) {
    const UfMeasurement *measurement = &meter->in_flight[meter->oldest];
    UfReading *reading = &meter->readings[measurement->number % UF_TIMELINE_SIZE];
    for (int p = 0; p < UF_MAX_PLANES; p++)
        if (meter->store->cleaned[p])
            uf_fit_noise(meter->fit, samples_of(meter, meter->oldest) + measurement->first[p],
                         measurement->count[p], measurement->frames, &reading->planes[p]);
    for (int p = 0; p < UF_COARSE; p++)
        if (meter->store->cleaned[p])
            uf_fit_reconcile(&reading->planes[p],
                             meter->store->cleaned[UF_COARSE + p] ? &reading->planes[UF_COARSE + p]
                                                                  : NULL,
                             p > 0);
#ifdef UF_TUNING
    if (getenv("SHOW"))
        for (int p = 0; p < 6; p++) {
            const UfNoiseModel *m = &reading->planes[p];
            if (!strchr(getenv("SHOW"), '0' + p))
                continue;
            fprintf(stderr, "n%d p%d s%.2f spread %.2f r %.2f curve", (int)measurement->number, p,
                    sqrt(m->variance), m->spread, m->persistence);
            for (int i = 1; i < 16; i += 2)
                fprintf(stderr, " %.1f", sqrt(m->curve[i]));
            fprintf(stderr, " spec %.2f", m->spectrum[1]);
            for (int i = 0; i < 64; i += 9)
                fprintf(stderr, " %.2f", m->spectrum[i]);
            fprintf(stderr, "\n");
        }
#endif
    meter->oldest = (meter->oldest + 1) % UF_METER_IN_FLIGHT;
    meter->pending--;
}

bool uf_meter_advance(UfMeter *meter, bool block) {
    if (pinned(meter))
        return false;
    UfDevice *device = meter->store->device;
    bool fitted = false;
    for (launch_due(meter);
         meter->pending &&
         device->ops->fence_passed(device, meter->in_flight[meter->oldest].done, block && !fitted);
         launch_due(meter)) {
        fit_oldest(meter);
        fitted = true;
    }
    return fitted;
}

// The first frame whose reading is not final.
static int64_t unsettled(const UfMeter *meter) {
    return meter->pending ? meter->in_flight[meter->oldest].number : meter->next;
}

int64_t uf_meter_oldest_needed(const UfMeter *meter) {
    return pinned(meter) ? INT64_MAX : unsettled(meter) - UF_METER_SPAN;
}

static void pinned_models(const UfMeter *meter, UfNoiseModel *models) {
    static const float opponent_share[3] = {1.0f / 3, 1.0f / 2, 3.0f / 8};
    const float sigma = meter->options->sigma;
    for (int p = 0; p < UF_MAX_PLANES; p++)
        uf_noise_white(&models[p], sigma * sigma *
                                       (meter->opponent ? opponent_share[p % UF_COARSE] : 1) /
                                       (p < UF_COARSE ? 1.0f : 16.0f));
}

bool uf_meter_models(const UfMeter *meter, int64_t number, UfNoiseModel models[UF_MAX_PLANES]) {
    if (pinned(meter)) {
        pinned_models(meter, models);
        return true;
    }
    int64_t first, last;
    if (!uf_timeline_scene_near(meter->timeline, number, UF_METER_BLEND, &first, &last) ||
        last >= unsettled(meter))
        return false;
    for (int p = 0; p < UF_MAX_PLANES; p++) {
        UfNoiseBlend blend = {0};
        for (int64_t n = first; n <= last && meter->store->cleaned[p]; n++) {
            const UfReading *reading = &meter->readings[n % UF_TIMELINE_SIZE];
            if (reading->taken)
                uf_noise_blend_add(&blend, &reading->planes[p],
                                   (float)(UF_METER_BLEND + 2 - uf_abs((int)(n - number))));
        }
        uf_noise_blend_finish(&blend, meter->options->sigma_scale, &models[p]);
    }
    return true;
}
