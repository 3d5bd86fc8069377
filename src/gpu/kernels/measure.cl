#include "gpu/kernels/transform.h"

// The mean of the volume's shared blocks `first` to `end` - 1; zero if there are none.
UF_INLINE void store_mean(GLOBAL float *mean, LOCAL const Exchange *exchange, const Member *member,
                          int first, int end) {
    for (int k = member->index; k < 64; k += member->volume.count) {
        float sum = 0;
        for (int band = first; band < end; band++)
            sum += ((LOCAL const float *)exchange->blocks[THREAD - member->index + band])[k];
        mean[k] = sum / (float)uf_max(end - first, 1);
    }
}

KERNEL(UF_VOLUME_THREADS)
measure(UfPassArgs args, GLOBAL const UfPass *__restrict pass, GLOBAL uint8_t *__restrict tracks,
        GLOBAL const UfTables *__restrict tables, GLOBAL const uint8_t *__restrict frames,
        GLOBAL UfNoiseSample *__restrict samples) {
    SHARED Exchange exchange;
    const Member member = find_member(pass, tracks);
    float band[64];
    transform_volume(band, &exchange, &member, pass, tables, frames);
    const float scale = member.plane->samples.scale;
    UNROLL
    for (int k = 0; k < 64; k++)
        band[k] *= band[k] * scale * scale;
    share_block(&exchange, band);
    BARRIER();
    if (!is_active(&member))
        return;
    const int count = member.volume.count;
    GLOBAL UfNoiseSample *sample = samples + member.plane->first_volume + member.number;
    store_mean(sample->still, &exchange, &member, 0, 1);
    store_mean(sample->slow, &exchange, &member, 1, uf_min(2, count));
    store_mean(sample->fast, &exchange, &member, uf_first_fast_band(count), count);
    if (member.index == 0) {
        sample->brightness = member.volume.track->brightness;
        sample->length = count;
    }
}
