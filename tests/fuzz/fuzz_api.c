// The bytes choose a format, options, a clip and a series of calls.
#include "fuzz.h"
#include "support/cases.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    play_calls(&(Choices){.bytes = data, .left = size}, NULL);
    return 0;
}
