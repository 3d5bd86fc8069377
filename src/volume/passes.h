// Describes passes over volumes to the device and launches them, for the noise meter and NL4D.
#ifndef UF_VOLUME_PASSES_H
#define UF_VOLUME_PASSES_H

#include "engine/filter.h"
#include "math/volume.h"

#define UF_STAGED_PASSES 16

// A pass and its tracks on the device.
typedef struct UfLane {
    UfBuffer *pass, *tracks;
    UfFence *free;
} UfLane;

typedef struct UfPasses {
    const UfStore *store;
    UfQueue tracking_queue, queue;
    UfPassArgs args;
    UfBuffer *tables;
    UfLane lanes[2];      // One is tracked while the other is used.
    UfHostMemory staging; // A ring of passes on their way to the device, then the tables.
    UfFence *tracked[UF_STAGED_PASSES];
    int next;
} UfPasses;

// Returns the tables, zeroed, to fill before uf_passes_send_tables(); NULL if host memory ran out.
UfTables *uf_passes_open(UfPasses *passes, const UfStore *store, UfQueue tracking_queue,
                         UfQueue queue, uint64_t track_bytes);
void uf_passes_send_tables(UfPasses *passes);
void uf_passes_close(UfPasses *passes);

// Starts a pass with no planes, whose volumes are never cut and have no partners.
UfPass *uf_pass_begin(UfPasses *passes, const UfWindow *window, int depth, UfLattice lattice);
UfPassPlane *uf_pass_add_plane(UfPasses *passes, UfPass *pass, int plane, UfLattice lattice);
// Tracks the volumes, then runs `kernel`, which writes to `target`.
void uf_pass_launch(UfPasses *passes, const UfPass *pass, UfKernel kernel, UfBuffer *target);

// A phase from 0 to 65535 for each axis, which spreads evenly over consecutive frames.
static inline int uf_lattice_phase(int64_t frame, int axis) {
    return (int)((uint64_t)frame * (axis ? 37345 : 49471) & 0xffff);
}

static inline int uf_last_patch(int size) {
    return uf_max(size - UF_PATCH, 0);
}

static inline int uf_lattice_size(UfLattice lattice) {
    return lattice.x.count * lattice.y.count;
}

#endif
