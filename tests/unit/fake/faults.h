// Makes the library's allocations, threads and driver calls fail on demand, and counts what it
// holds. The linker routes those calls here (--wrap). For one thread at a time.
#ifndef TEST_FAKE_FAULTS_H
#define TEST_FAKE_FAULTS_H

#include "support/test.h"

typedef struct Faults {
    int countdown;      // The call that brings it to 0 fails; 0 for none.
    bool persistent;    // Every later call fails too.
    const char *only;   // If set, no other function counts.
    const char *struck; // The first function that failed.
    int held;           // Allocations and driver objects made, less those freed.
} Faults;

extern Faults faults;

// Whether this call is to fail.
bool fault_strikes(const char *function);

// Memory for the fakes themselves, which neither fails nor counts.
void *quiet_resize(void *memory, size_t size);
void quiet_free(void *memory);

#endif
