// The 3D transform of a volume. A thread holds one patch, and later one temporal band, in
// registers; the threads of a volume meet in shared memory.
#ifndef UF_GPU_TRANSFORM_H
#define UF_GPU_TRANSFORM_H

#include "gpu/kernels/matching.h"
#include "math/volume.h"

// The 17th float4 of a block staggers the memory banks.
#define BLOCK_QUADS 17

typedef struct Exchange {
    float4 blocks[UF_VOLUME_THREADS][BLOCK_QUADS];
    float4 bases[UF_PHASES][BLOCK_QUADS];
} Exchange;

// A thread's place. Threads with no patch have an index of at least volume.count.
typedef struct Member {
    GLOBAL const UfPassPlane *plane;
    UfVolume volume;
    int number; // Of the volume in its plane.
    int index;  // In the volume.
    UfPatch patch;
} Member;

UF_INLINE bool is_active(const Member *member) {
    return member->index < member->volume.count;
}

UF_INLINE Member find_member(GLOBAL const UfPass *pass, GLOBAL uint8_t *tracks) {
    Member member;
    member.plane = pass->planes;
    for (int p = 1; p < pass->plane_count; p++)
        member.plane += GROUP_X >= pass->planes[p].first_group;
    const int per_group = UF_VOLUME_THREADS / pass->depth, columns = member.plane->lattice.x.count;
    const int number = (GROUP_X - member.plane->first_group) * per_group + THREAD / pass->depth;
    member.number = uf_min(number, columns * member.plane->lattice.y.count - 1);
    member.index = THREAD % pass->depth;
    member.volume =
        uf_volume_at(tracks, pass, member.plane, member.number % columns, member.number / columns);
    member.patch = uf_volume_patch(member.volume, pass, member.plane,
                                   member.index < member.volume.count ? member.index : 0);
    if (number != member.number || THREAD >= per_group * pass->depth)
        member.volume.count = 0;
    return member;
}

UF_INLINE void unpack(float *values, float4 quad) {
    values[0] = quad.x;
    values[1] = quad.y;
    values[2] = quad.z;
    values[3] = quad.w;
}

UF_INLINE float4 pack(const float *values) {
    return FLOAT4(values[0], values[1], values[2], values[3]);
}

// Floats 4 * quad to 4 * quad + 3 of an aligned table.
UF_INLINE void read_quad(float *values, GLOBAL const float *table, int quad) {
    unpack(values, ((GLOBAL const float4 *)table)[quad]);
}

UF_INLINE void share_block(LOCAL Exchange *exchange, const float *block) {
    UNROLL
    for (int quad = 0; quad < 16; quad++)
        exchange->blocks[THREAD][quad] = pack(block + 4 * quad);
}

UF_INLINE void load_patch(float *pixels, GLOBAL const uint8_t *corner, int sample_size,
                          UfPlane plane) {
    const int stride = plane.stride;
    UNROLL
    for (int y = 0; y < 8; y++) {
        uint32_t words[4];
        if (sample_size < 4)
            load_words(words, corner + y * stride * sample_size, 2 * sample_size);
        UNROLL
        for (int x = 0; x < 8; x++)
            pixels[8 * y + x] =
                sample_size == 1 ? (float)(words[x / 4] >> 8 * (x % 4) & 0xff)
                : sample_size == 2
                    ? fminf((float)(words[x / 2] >> 16 * (x % 2) & 0xffff), plane.peak)
                    : uf_finite_sample(corner, 4, y * stride + x);
    }
}

// Transforms each line of `input`, whose elements are `along` apart and whose lines are `across`.
UF_INLINE void transform_lines(float *output, const float *input, LOCAL const float4 *basis,
                               int along, int across, bool inverse) {
    UNROLL
    for (int k = 0; k < 8; k++) {
        float cosine[8];
        unpack(cosine, basis[2 * k]);
        unpack(cosine + 4, basis[2 * k + 1]);
        UNROLL
        for (int line = 0; line < 8; line++) {
            UNROLL
            for (int i = 0; i < 8; i++) {
                const int to = line * across + (inverse ? i : k) * along,
                          from = line * across + (inverse ? k : i) * along;
                output[to] = (inverse ? k : i) ? output[to] + cosine[i] * input[from]
                                               : cosine[i] * input[from];
            }
        }
    }
}

UF_INLINE void transform_patch(float *block, LOCAL const Exchange *exchange, UfPatch patch,
                               bool inverse) {
    float halfway[64];
    transform_lines(halfway, block, exchange->bases[patch.phase_x], 1, 8, inverse);
    transform_lines(block, halfway, exchange->bases[patch.phase_y], 8, 1, inverse);
}

// block = the sum of the volume's shared blocks, each times weights[its index * stride] * scale.
UF_INLINE void combine(float *block, LOCAL const Exchange *exchange, const Member *member,
                       GLOBAL const float *weights, int stride, float scale) {
    float next = weights[0]; // Read a turn early, to hide the wait.
    UNROLL
    for (int k = 0; k < 64; k++)
        block[k] = 0;
    ROLLED
    for (int i = 0; i < member->volume.count; i++) {
        const float weight = next * scale;
        next = weights[uf_min(i + 1, member->volume.count - 1) * stride];
        UNROLL
        for (int quad = 0; quad < 16; quad++) {
            float values[4];
            unpack(values, exchange->blocks[THREAD - member->index + i][quad]);
            UNROLL
            for (int k = 0; k < 4; k++)
                block[4 * quad + k] += weight * values[k];
        }
    }
}

// Gives each thread the coefficients of its temporal band. The exchange's blocks are then free.
UF_INLINE void transform_volume(float *band, LOCAL Exchange *exchange, const Member *member,
                                GLOBAL const UfPass *pass, GLOBAL const UfTables *tables,
                                GLOBAL const uint8_t *frames) {
    for (int i = THREAD; i < UF_PHASES * 16; i += UF_VOLUME_THREADS)
        exchange->bases[i / 16][i % 16] = ((GLOBAL const float4 *)tables->forward)[i];
    const UfPlane samples = member->plane->samples;
    GLOBAL const uint8_t *corner =
        frames + uf_plane_start(samples, pass->slot[member->patch.frame]) +
        (member->patch.y * samples.stride + member->patch.x) * samples.sample_size;
    if (samples.sample_size == 1)
        load_patch(band, corner, 1, samples);
    else if (samples.sample_size == 2)
        load_patch(band, corner, 2, samples);
    else
        load_patch(band, corner, 4, samples);
    BARRIER();
    transform_patch(band, exchange, member->patch, false);
    share_block(exchange, band);
    BARRIER();
    const int count = member->volume.count;
    combine(band, exchange, member, tables->temporal[count] + member->index * count, 1, 1);
    BARRIER();
}

#endif
