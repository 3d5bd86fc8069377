// Formats, options and clips drawn from a seed, or from a fuzzer's bytes.
#ifndef TEST_SUPPORT_CASES_H
#define TEST_SUPPORT_CASES_H

#include "support/backends.h"
#include "support/clip.h"

// With `bytes`, each choice uses up one, and is the lowest once they are gone.
typedef struct Choices {
    uint64_t seed;
    const uint8_t *bytes;
    size_t left;
} Choices;

typedef struct Case {
    UnfleckFormat format;
    UnfleckOptions options;
    char text[512]; // For failure messages.
} Case;

int choose(Choices *choices, int low, int high);

// Any valid format up to `max_size` a side, either algorithm, any preset, and up to `max_options`
// other options anywhere in their ranges.
Case choose_case(Choices *choices, const Backend *backend, int max_size, int max_options);

// Noisy motion, with cuts (some marked), repeats, freezes and flat frames.
Clip choose_clip(Choices *choices, UnfleckFormat format, int count);

// Runs `check` on `count` seeds: fewer on a slow back end, and UNFLECK_TEST_EFFORT times as many if
// that is set. UNFLECK_TEST_SEED runs one alone.
typedef void Check(Choices *choices, const Backend *backend);
void for_each_seed(const Backend *backend, int count, Check *check);

// Makes a chosen series of API calls, right and wrong, and requires each to keep its contract and
// every picture to equal that of a plain run.
Check play_calls;

#endif
