// One window for NLMeans, with all that the engine would give it, and two ways to filter it.
#ifndef TEST_NLMEANS_CASE_H
#define TEST_NLMEANS_CASE_H

#include "engine/filter.h"
#include "support/clip.h"

typedef struct Case {
    UnfleckOptions options; // Resolved.
    Clip frames, guides;    // The window's members; no guides unless the options say so.
    int centre;
    UfField field;
    UfVector *vectors; // A slot for each member.
    UfNoiseModel noise[3];
} Case;

// uf_nlmeans on a device that holds the case.
typedef struct Rig {
    const Case *input;
    UfStore store;
    UfWindow window;
    UfFilter *filter;
} Rig;

void rig_open(Rig *rig, UfDevice *device, const Case *input);
void rig_emit(Rig *rig);
Clip rig_output(const Rig *rig); // One frame. Planes that are not cleaned are zero.
void rig_close(Rig *rig);

// The algorithm stated plainly, in double precision and one sample at a time.
typedef struct Statement Statement;
Statement *statement_new(const Case *input);
void statement_free(Statement *statement);
// The clean sample in 8-bit codes, as clip_get() counts them. NaN where the total weight is so near
// the least that counts that rounding decides.
double statement_sample(Statement *statement, int plane, int x, int y);

#endif
