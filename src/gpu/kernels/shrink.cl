#include "gpu/kernels/transform.h"
#include "math/shrink.h"

// What each thread tells the others of its band and its patch.
typedef struct Totals {
    uint64_t corners[UF_VOLUME_THREADS]; // In the sums, in bytes.
    float whitening[UF_VOLUME_THREADS], energy[UF_VOLUME_THREADS], dc_energy[UF_VOLUME_THREADS],
        removed[UF_VOLUME_THREADS];
} Totals;

// Shares the band's energy, pooled over neighbouring frequencies, and returns its mean.
UF_INLINE float share_energy(LOCAL Exchange *exchange, const float *band, const Member *member,
                             UfPassArgs args) {
    float across[8][8], sum = 0;
    // From the top down, as a row pools only higher ones and the top four.
    UNROLL
    for (int v = 7; v >= 0; v--) {
        float energy[8];
        read_quad(energy, member->plane->whitening, 2 * v);
        read_quad(energy + 4, member->plane->whitening, 2 * v + 1);
        UNROLL
        for (int u = 0; u < 8; u++) {
            energy[u] *= u + v == 0 && member->index == 0 ? 0 : band[8 * v + u] * band[8 * v + u];
            sum += energy[u];
        }
        UNROLL
        for (int u = 0; u < 8; u++)
            across[v][u] = args.pooling[0][u] * energy[u] +
                           args.pooling[1][u] * energy[uf_pool_tap(u, 1)] +
                           args.pooling[2][u] * energy[uf_pool_tap(u, 2)] +
                           args.pooling[3][u] * energy[uf_pool_tap(u, 3)];
        UNROLL
        for (int row = 7; row >= 0; row--) {
            if (uf_min(row, 4) != v)
                continue;
            float both[8];
            UNROLL
            for (int u = 0; u < 8; u++)
                both[u] = args.pooling[0][row] * across[row][u] +
                          args.pooling[1][row] * across[uf_pool_tap(row, 1)][u] +
                          args.pooling[2][row] * across[uf_pool_tap(row, 2)][u] +
                          args.pooling[3][row] * across[uf_pool_tap(row, 3)][u];
            exchange->blocks[THREAD][2 * row] = pack(both);
            exchange->blocks[THREAD][2 * row + 1] = pack(both + 4);
        }
    }
    return sum * (1.0f / 64);
}

// Leaves only the noise in the band, and returns the sum of its shares.
UF_INLINE float isolate_noise(float *band, LOCAL const Exchange *exchange,
                              LOCAL const Totals *totals, const Member *member,
                              GLOBAL const UfTables *tables) {
    const int count = member->volume.count, first_fast = uf_first_fast_band(count),
              kind = uf_band_kind(member->index);
    const int first_thread = THREAD - member->index;
    float fast_energy = 0, dc_energy = 0;
    ROLLED
    for (int i = 1; i < count; i++) {
        fast_energy += i >= first_fast ? totals->energy[first_thread + i] : 0;
        dc_energy += totals->dc_energy[first_thread + i];
    }
    const float precision = uf_volume_precision(member->plane, member->volume,
                                                fast_energy / (float)uf_max(count - first_fast, 1));
    const float context = uf_band_context(tables, kind, totals->energy[THREAD] * precision);
    const float flicker = uf_dc_context(tables, member->plane, count, dc_energy * precision);
    LOCAL const float4 *neighbours[3];
    float pooling[3];
    UNROLL
    for (int i = 0; i < 3; i++) {
        const int neighbour = uf_clamp(member->index + i - 1, 0, count - 1);
        neighbours[i] = exchange->blocks[first_thread + neighbour];
        pooling[i] =
            tables->band_pooling[kind][i] * totals->whitening[first_thread + neighbour] * precision;
    }

    float removed = 0;
    UNROLL
    for (int quad = 0; quad < 16; quad++) {
        float energy[3][4];
        UNROLL
        for (int i = 0; i < 3; i++)
            unpack(energy[i], neighbours[i][quad]);
        UNROLL
        for (int k = 0; k < 4; k++) {
            const float ratio = (quad + k ? context : context + flicker) +
                                energy[0][k] * pooling[0] + energy[1][k] * pooling[1] +
                                energy[2][k] * pooling[2];
            const float share = quad + k == 0 && member->index == 0
                                    ? 0
                                    : FAST_DIVIDE(1.0f, UF_NOISE_SHARE_INVERSE(ratio));
            band[4 * quad + k] *= share;
            removed += share;
        }
    }
    return removed;
}

UF_INLINE void keep_blotches(float *band, const Member *member, GLOBAL const UfTables *tables) {
    UNROLL
    for (int k = 0; k < 64; k++)
        band[k] = member->index ? 0 : band[k] * tables->blotch_share[k];
}

// A thread is one pixel of every patch, so that neighbours add to neighbouring words. Idle threads'
// patches are zero, and adding them costs less than a branch.
UF_INLINE void add_patches(GLOBAL uint32_t *sums, LOCAL const Exchange *exchange,
                           LOCAL const Totals *totals, int stride, GLOBAL const UfTables *tables) {
    enum { BATCH = 16 }; // Patches whose reads wait together.
    GLOBAL uint8_t *pixel = (GLOBAL uint8_t *)(sums + (THREAD / 8 * stride + THREAD % 8));
    const float window = tables->window[THREAD / 8] * tables->window[THREAD % 8];
    ROLLED
    for (int first = 0; first < UF_VOLUME_THREADS; first += BATCH) {
        int noise[BATCH];
        uint64_t corners[BATCH];
        UNROLL
        for (int i = 0; i < BATCH; i++) {
            noise[i] =
                ROUND_TO_INT(((LOCAL const float *)exchange->blocks[first + i])[THREAD] * window);
            corners[i] = totals->corners[first + i];
        }
        UNROLL
        for (int i = 0; i < BATCH; i++)
            ATOMIC_ADD((GLOBAL uint32_t *)(pixel + corners[i]), (uint32_t)noise[i]);
    }
}

CROWDED_KERNEL(UF_VOLUME_THREADS, 6)
shrink(UfPassArgs args, GLOBAL const UfPass *__restrict pass, GLOBAL uint8_t *__restrict tracks,
       GLOBAL const UfTables *__restrict tables, GLOBAL const uint8_t *__restrict frames,
       GLOBAL uint32_t *__restrict sums) {
    SHARED Exchange exchange;
    SHARED Totals totals;
    const Member member = find_member(pass, tracks);
    GLOBAL const UfPassPlane *plane = member.plane;
    const int count = member.volume.count;
    const uint64_t corner = pass->sum_slot[member.patch.frame] * pass->sum_slot_size +
                            (member.patch.y * plane->sum_stride + member.patch.x);
    totals.corners[THREAD] = sizeof(*sums) * corner;
    totals.whitening[THREAD] = uf_band_whitening(tables, plane, member.volume, member.index);

    float block[64];
    transform_volume(block, &exchange, &member, pass, tables, frames);
    totals.dc_energy[THREAD] = block[0] * block[0] * totals.whitening[THREAD];
    totals.energy[THREAD] =
        share_energy(&exchange, block, &member, args) * totals.whitening[THREAD];
    BARRIER();
    if (is_active(&member))
        totals.removed[THREAD] = isolate_noise(block, &exchange, &totals, &member, tables);
    if (plane->is_coarse)
        keep_blotches(block, &member, tables);
    BARRIER();
    share_block(&exchange, block);
    float removed = 0;
    ROLLED
    for (int i = 0; i < count; i++)
        removed += totals.removed[THREAD - member.index + i];
    const int weight = is_active(&member) ? uf_volume_weight(removed, count, pass->depth) : 0;
    if (weight)
        ATOMIC_ADD(sums + totals.corners[THREAD] / sizeof(*sums) + plane->weight_offset,
                   (uint32_t)weight);
    BARRIER();

    combine(block, &exchange, &member, tables->temporal[count] + member.index, count,
            (float)weight * tables->sum_scale * plane->samples.scale);
    transform_patch(block, &exchange, member.patch, true);
    BARRIER();
    share_block(&exchange, block);
    BARRIER();
    add_patches(sums + plane->sum_offset, &exchange, &totals, plane->sum_stride, tables);
}
