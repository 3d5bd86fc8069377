// cmocka, and seeded random numbers.
#ifndef TEST_SUPPORT_TEST_H
#define TEST_SUPPORT_TEST_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof(*(array))))
#define TEST(name) static void name(void **state __attribute__((unused)))

// Fails with a message. Unlike cmocka's assertions, it tells compilers that it does not go on.
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_error(__VA_ARGS__);                                                              \
            print_error("\n");                                                                     \
            _assert_true(0, #condition, __FILE__, __LINE__);                                       \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

static inline void *allocate(size_t size) {
    void *memory = calloc(1, size ? size : 1);
    REQUIRE(memory, "no memory for the test itself");
    return memory;
}

// SplitMix64. Any number seeds it.
static inline uint32_t random_bits(uint64_t *seed) {
    uint64_t z = *seed += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (uint32_t)((z ^ z >> 31) >> 32);
}

// From `low` to `high`, both included.
static inline int random_int(uint64_t *seed, int low, int high) {
    return low + (int)(random_bits(seed) % (uint32_t)(high - low + 1));
}

// Between 0 and 1, neither included.
static inline double random_unit(uint64_t *seed) {
    return (random_bits(seed) + 0.5) / 4294967296.0;
}

static inline double random_normal(uint64_t *seed) {
    const double radius = sqrt(-2 * log(random_unit(seed)));
    return radius * cos(2 * M_PI * random_unit(seed));
}

#endif
