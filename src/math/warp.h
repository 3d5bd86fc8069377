// Motion compensation of a window's members onto its centre.
//
// `chain` follows each block of the centre through the fields, to every member. Buffers: fields,
// paths. `warp` moves one plane of every member along those paths, into the slot numbered as the
// member. Each sample blends the four blocks around it, so no seams show. Buffers: source, paths,
// warped.
#ifndef UF_MATH_WARP_H
#define UF_MATH_WARP_H

#include "math/field.h"
#include "math/nlmeans.h"

typedef struct UfPath {
    int32_t x, y; // Luma pixels, from a block of the centre to its match in a member.
} UfPath;

typedef struct UfChainArgs {
    UfField field;
    UfMembers members;
} UfChainArgs;

typedef struct UfWarpArgs {
    UfPlane plane;
    UfField field;
    UfMembers members;
    int32_t shift_x, shift_y;
} UfWarpArgs;

// Writes the paths of one block. Each member has a field's worth of them.
UF_INLINE void uf_chain_block(const UfChainArgs *args, GLOBAL uint8_t *fields, GLOBAL UfPath *paths,
                              int column, int row) {
    const UfField field = args->field;
    const int x = column * field.step + field.block_size / 2;
    const int y = row * field.step + field.block_size / 2;
    for (int way = -1; way <= 1; way += 2) {
        UfPath path = {0, 0};
        for (int m = args->members.centre;; m += way) {
            paths[(m * field.rows + row) * field.columns + column] = path;
            if (m + way < 0 || m + way == args->members.count)
                break;
            const int slot = uf_member_slot(&args->members, uf_max(m, m + way));
            GLOBAL const UfVector *vectors =
                uf_field_vectors(fields, field, slot, way < 0 ? UF_BACKWARD : UF_FORWARD);
            const UfVector hop = vectors[uf_field_block(field, x + path.x, y + path.y)];
            path.x += hop.x;
            path.y += hop.y;
        }
    }
}

// The two blocks whose centres lie around a sample, along one axis.
typedef struct UfBlend {
    int first, second;
    float share; // The second's.
} UfBlend;

// In half luma pixels, from the centre of the block before the first. It is never negative.
UF_INLINE int uf_blend_position(UfField field, int sample, int shift) {
    return uf_max(((2 * sample + 1) << shift) - field.block_size + 2 * field.step, 0);
}

UF_INLINE UfBlend uf_blend(UfField field, int blocks, int sample, int shift) {
    const int position = uf_blend_position(field, sample, shift);
    const int after = position / (2 * field.step);
    UfBlend blend;
    blend.first = uf_clamp(after - 1, 0, blocks - 1);
    blend.second = uf_min(after, blocks - 1);
    blend.share = (float)(position - after * 2 * field.step) / (float)(2 * field.step);
    return blend;
}

// A luma distance in a subsampled plane, to the nearest sample; halves go toward zero.
UF_INLINE int uf_subsampled_distance(int distance, int shift) {
    const int size = (uf_abs(distance) + ((1 << shift) - 1) / 2) >> shift;
    return distance < 0 ? -size : size;
}

UF_INLINE UfOutput uf_unscaled_output(UfPlane plane) {
    const UfOutput output = {plane, 1, 0};
    return output;
}

#define UF_CHAIN_THREADS 64
#define UF_WARP_THREADS 128
#define UF_WARP_ROWS 8 // For each thread.

#ifndef UF_GPU
static inline UfGrid uf_chain_grid(const UfChainArgs *args) {
    return (UfGrid){uf_div_up(args->field.columns, UF_CHAIN_THREADS), args->field.rows, 1};
}

static inline UfGrid uf_warp_grid(const UfWarpArgs *args) {
    return (UfGrid){uf_div_up(args->plane.width, UF_WARP_THREADS),
                    uf_div_up(args->plane.height, UF_WARP_ROWS), args->members.count};
}
#endif

#endif
