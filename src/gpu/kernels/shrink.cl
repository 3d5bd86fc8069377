#include "gpu/kernels/transform.h"
#include "math/shrink.h"

#define TOTALS 16 // Of a shared block: x is its mean energy, and y what it keeps.

// Shares the band's energy, pooled over neighbouring frequencies, and its mean.
UF_INLINE void share_energy(LOCAL Exchange *exchange, const float *band, const Member *member,
                            GLOBAL const UfTables *tables) {
    const float whitening = uf_band_whitening(tables, member->plane, member->volume, member->index);
    float pooling[UF_POOL_TAPS][8], across[8][8], sum = 0;
    UNROLL
    for (int quad = 0; quad < 2 * UF_POOL_TAPS; quad++)
        read_quad(pooling[quad / 2] + quad % 2 * 4, tables->pooling[0], quad);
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
            across[v][u] = pooling[0][u] * energy[u] + pooling[1][u] * energy[uf_pool_tap(u, 1)] +
                           pooling[2][u] * energy[uf_pool_tap(u, 2)] +
                           pooling[3][u] * energy[uf_pool_tap(u, 3)];
        UNROLL
        for (int row = 7; row >= 0; row--) {
            if (uf_min(row, 4) != v)
                continue;
            float both[8];
            UNROLL
            for (int u = 0; u < 8; u++)
                both[u] = pooling[0][row] * across[row][u] +
                          pooling[1][row] * across[uf_pool_tap(row, 1)][u] +
                          pooling[2][row] * across[uf_pool_tap(row, 2)][u] +
                          pooling[3][row] * across[uf_pool_tap(row, 3)][u];
            exchange->blocks[THREAD][2 * row] = pack(both);
            exchange->blocks[THREAD][2 * row + 1] = pack(both + 4);
        }
    }
    exchange->blocks[THREAD][TOTALS].x = whitening * sum * (1.0f / 64);
}

// Leaves only the noise in the band, and returns the sum of gain^2 * spectrum.
UF_INLINE float isolate_noise(float *band, LOCAL const Exchange *exchange, const Member *member,
                              GLOBAL const UfTables *tables) {
    GLOBAL const UfPassPlane *plane = member->plane;
    const int count = member->volume.count, first_fast = uf_first_fast_band(count),
              kind = uf_band_kind(member->index);
    const int first_thread = THREAD - member->index;
    float fast_energy = 0;
    ROLLED
    for (int i = first_fast; i < count; i++)
        fast_energy += exchange->blocks[first_thread + i][TOTALS].x;
    const float precision = uf_volume_precision(plane, member->volume,
                                                fast_energy / (float)uf_max(count - first_fast, 1));
    const float context =
        uf_band_context(tables, kind, exchange->blocks[THREAD][TOTALS].x * precision);
    LOCAL const float4 *neighbours[3];
    float pooling[3];
    UNROLL
    for (int i = 0; i < 3; i++) {
        const int neighbour = uf_clamp(member->index + i - 1, 0, count - 1);
        neighbours[i] = exchange->blocks[first_thread + neighbour];
        pooling[i] = tables->band_pooling[kind][i] *
                     uf_band_whitening(tables, plane, member->volume, neighbour) * precision;
    }

    float kept = 0;
    UNROLL
    for (int quad = 0; quad < 16; quad++) {
        float energy[3][4], sensitivity[4], removal[4], spectrum[4];
        UNROLL
        for (int i = 0; i < 3; i++)
            unpack(energy[i], neighbours[i][quad]);
        read_quad(sensitivity, tables->sensitivity[kind], quad);
        read_quad(removal, plane->removal[kind], quad);
        read_quad(spectrum, plane->spectrum, quad);
        UNROLL
        for (int k = 0; k < 4; k++) {
            const float ratio = (context + energy[0][k] * pooling[0] + energy[1][k] * pooling[1] +
                                 energy[2][k] * pooling[2]) *
                                sensitivity[k];
            const float share = FAST_DIVIDE(removal[k], UF_NOISE_SHARE_INVERSE(ratio));
            band[4 * quad + k] *= share;
            kept += (1 - share) * (1 - share) * spectrum[k];
        }
    }
    return kept;
}

// Where a thread's patch goes, and how much it counts. No scale if it has none.
typedef struct Deposit {
    uint64_t sums;
    float scale;
    int32_t reserved;
} Deposit;

KERNEL(UF_VOLUME_THREADS)
shrink(UfPassArgs args, GLOBAL const UfPass *__restrict pass, GLOBAL uint8_t *__restrict tracks,
       GLOBAL const UfTables *__restrict tables, GLOBAL const uint8_t *__restrict frames,
       GLOBAL uint32_t *__restrict sums) {
    SHARED Exchange exchange;
    SHARED Deposit deposits[UF_VOLUME_THREADS];
    const Member member = find_member(pass, tracks);
    GLOBAL const UfPassPlane *plane = member.plane;
    const int count = member.volume.count;

    float block[64];
    transform_volume(block, &exchange, &member, pass, tables, frames);
    share_energy(&exchange, block, &member, tables);
    BARRIER();
    if (is_active(&member))
        exchange.blocks[THREAD][TOTALS].y = isolate_noise(block, &exchange, &member, tables);
    BARRIER();
    share_block(&exchange, block);
    BARRIER();
    combine(block, &exchange, &member, tables->temporal[count] + member.index, count);
    float kept = 0;
    ROLLED
    for (int i = 0; i < count; i++)
        kept += exchange.blocks[THREAD - member.index + i][TOTALS].y;
    transform_patch(block, &exchange, member.patch, true);
    BARRIER();

    const int weight = is_active(&member) ? uf_volume_weight(kept, count, pass->depth) : 0;
    const uint64_t corner = pass->sum_slot[member.patch.frame] * pass->sum_slot_size +
                            (member.patch.y * plane->sum_stride + member.patch.x);
    if (weight)
        ATOMIC_ADD(sums + corner + plane->weight_offset, (uint32_t)weight);
    deposits[THREAD].sums = corner + plane->sum_offset;
    deposits[THREAD].scale = (float)weight * tables->sum_scale * plane->samples.scale;
    share_block(&exchange, block);
    BARRIER();

    // Now a thread is one pixel of every patch, so that neighbours add to neighbouring words.
    GLOBAL uint32_t *pixel = sums + (THREAD / 8 * plane->sum_stride + THREAD % 8);
    const float window = tables->window[THREAD / 8] * tables->window[THREAD % 8];
    UNROLL
    for (int i = 0; i < UF_VOLUME_THREADS; i++) {
        const Deposit deposit = deposits[i];
        if (deposit.scale != 0)
            ATOMIC_ADD(pixel + deposit.sums,
                       (uint32_t)ROUND_TO_INT(((LOCAL const float *)exchange.blocks[i])[THREAD] *
                                              deposit.scale * window));
    }
}
