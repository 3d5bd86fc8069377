#include <fenv.h>
#include <float.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "device/pool.h"
#include "support/test.h"

enum { MAX_JOBS = 200 };

typedef struct Tally {
    int runs[MAX_JOBS];
    atomic_int clashes;
} Tally;

static void count_job(const void *task, int index, void *scratch) {
    Tally *tally = (Tally *)task;
    volatile int *first = scratch, *last = first + UF_SCRATCH_SIZE / sizeof(int) - 1;
    *first = *last = index;
    if (index % 16 == 0)
        sched_yield();
    tally->clashes += *first != index || *last != index || (uintptr_t)scratch % 64;
    tally->runs[index]++;
}

TEST(every_job_runs_once_with_scratch_of_its_own) {
    uint64_t seed = 1;
    for (int threads = 1; threads <= 9; threads += threads < 3 ? 1 : 6) {
        UfPool *pool = uf_pool_new(threads);
        assert_int_equal(uf_pool_threads(pool), threads);
        for (int run = 0; run < 60; run++) {
            const int count = random_int(&seed, 0, run % 2 ? 4 : MAX_JOBS);
            Tally tally = {0};
            uf_pool_run(pool, count_job, &tally, count);
            for (int i = 0; i < MAX_JOBS; i++)
                assert_int_equal(tally.runs[i], i < count);
            assert_int_equal(tally.clashes, 0);
            if (run % 10 == 0)
                usleep(1000);
        }
        uf_pool_free(pool);
    }
}

// Returns only once all four jobs run at the same time.
static void meet_job(const void *task, int index, void *scratch) {
    (void)index;
    (void)scratch;
    atomic_int *arrived = (atomic_int *)task;
    for (++*arrived; *arrived < 4;)
        usleep(100);
}

TEST(sleeping_workers_wake) {
    UfPool *pool = uf_pool_new(4);
    for (int run = 0; run < 5; run++) {
        usleep(5000);
        atomic_int arrived = 0;
        uf_pool_run(pool, meet_job, &arrived, 4);
        assert_int_equal(arrived, 4);
    }
    uf_pool_free(pool);
}

static bool flushes_denormals(void) {
    volatile float smallest = FLT_MIN;
    smallest /= 4;
    return smallest == 0;
}

static void check_mode_job(const void *task, int index, void *scratch) {
    (void)scratch;
    volatile float one = 1;
    ((bool *)task)[index] = flushes_denormals() && one + FLT_EPSILON / 4 == 1;
}

TEST(jobs_have_their_own_float_mode) {
    fesetround(FE_UPWARD);
    UfPool *pool = uf_pool_new(3);
    bool right[MAX_JOBS] = {0};
    uf_pool_run(pool, check_mode_job, right, MAX_JOBS);
    uf_pool_free(pool);
    volatile float one = 1;
    one += FLT_EPSILON / 4;
    fesetround(FE_TONEAREST);
    assert_true(one > 1);
    assert_false(flushes_denormals());
    for (int i = 0; i < MAX_JOBS; i++)
        assert_true(right[i]);
}

TEST(the_default_respects_the_affinity_mask) {
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof(all), &all), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
    UfPool *pool = uf_pool_new(0);
    sched_setaffinity(0, sizeof(all), &all);
    assert_int_equal(uf_pool_threads(pool), 1);
    uf_pool_free(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_job_runs_once_with_scratch_of_its_own),
        cmocka_unit_test(sleeping_workers_wake),
        cmocka_unit_test(jobs_have_their_own_float_mode),
        cmocka_unit_test(the_default_respects_the_affinity_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
