// A frame is a pure function of the options, its number and a bounded window of its scene.
#include <pthread.h>

#include "support/cases.h"

static Clip denoise_with_threads(const Clip *input, UnfleckOptions options, int threads) {
    options.threads = threads;
    return clip_denoise(input, &options);
}

static void check_threads(Choices *choices, const Backend *backend) {
    const Case c = choose_case(choices, backend, 96, 3);
    Clip input = choose_clip(choices, c.format, 4);
    Clip one = clip_denoise(&input, &c.options);
    Clip many = denoise_with_threads(&input, c.options, choose(choices, 2, 9));
    REQUIRE(clip_equals(&one, &many), "%s", c.text);
    CLIPS_FREE(&input, &one, &many);
}

TEST(any_case_gives_the_same_bytes_at_any_thread_count) {
    for_each_seed(*state, 8, check_threads);
}

TEST(ten_runs_give_the_same_bytes) {
    const Backend *backend = *state;
    Clip input = clip_moving(format_420(136, 200, 8), 5, 1, 8);
    for (UnfleckAlgorithm algorithm = UNFLECK_NL4D; algorithm <= UNFLECK_NLMEANS; algorithm++) {
        const UnfleckOptions options = backend_options(backend, algorithm);
        Clip first = denoise_with_threads(&input, options, 1);
        for (int run = backend->slow ? 9 : 1; run < 10; run++) {
            Clip again = denoise_with_threads(&input, options, 1 + run * run / 5);
            assert_true(clip_equals(&first, &again));
            clip_free(&again);
        }
        clip_free(&first);
    }
    clip_free(&input);
}

TEST(seeks_and_requests_in_any_order_equal_streaming) {
    for_each_seed(*state, 20, play_calls);
}

static void check_reach(Choices *choices, const Backend *backend) {
    const Case c = choose_case(choices, backend, 24, 3);
    UnfleckInfo info;
    assert_int_equal(unfleck_probe(&c.format, &c.options, &info, NULL), UNFLECK_OK);
    const int centre = info.reach + 3, count = 2 * centre + 1;
    Clip input = choose_clip(choices, c.format, count);
    Clip other = choose_clip(choices, c.format, count);
    for (int n = centre - info.reach; n <= centre + info.reach; n++)
        clip_store(&other, n, &input.frames[n]);
    Clip output = clip_denoise(&input, &c.options), other_output = clip_denoise(&other, &c.options);
    REQUIRE(frame_equals(&output, centre, &other_output.frames[centre]), "%s", c.text);
    CLIPS_FREE(&input, &other, &output, &other_output);
}

TEST(frames_beyond_the_reach_change_no_byte) {
    const UnfleckFormat format = format_420(1920, 1080, 8);
    const UnfleckOptions base = backend_options(*state, UNFLECK_NL4D);
    UnfleckInfo info;
    assert_int_equal(unfleck_probe(&format, &base, &info, NULL), UNFLECK_OK);
    assert_in_range(info.reach, 1, 24);
    for_each_seed(*state, 6, check_reach);
}

typedef struct Instance {
    const Clip *input, *expected;
    UnfleckOptions options;
    uint64_t seed;
    int right;
} Instance;

enum { REQUESTS = 6 };

static void *request_shuffled(void *opaque) {
    Instance *instance = opaque;
    const Clip *input = instance->input;
    const UnfleckSource source = clip_source(input);
    UnfleckContext *context;
    if (unfleck_open(&context, &input->format, &instance->options, NULL))
        return NULL;
    for (int i = 0; i < REQUESTS; i++) {
        const int number = random_int(&instance->seed, 0, input->count - 1);
        UnfleckPicture picture;
        instance->right += !unfleck_get_frame(context, &source, number, &picture) &&
                           frame_equals(instance->expected, number, &picture);
        unfleck_picture_release(&picture);
    }
    unfleck_close(&context);
    return NULL;
}

TEST(two_instances_at_once_do_not_meet) {
    Clip input = clip_moving(format_420(48, 40, 16), 8, 2, 6);
    UnfleckOptions options = backend_options(*state, UNFLECK_NL4D);
    options.threads = 8;
    Clip expected = clip_denoise(&input, &options);
    Instance instances[] = {{&input, &expected, options, 1}, {&input, &expected, options, 2}};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, request_shuffled, &instances[i]), 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(instances[0].right + instances[1].right, 2 * REQUESTS);
    CLIPS_FREE(&input, &expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_case_gives_the_same_bytes_at_any_thread_count),
        cmocka_unit_test(ten_runs_give_the_same_bytes),
        cmocka_unit_test(seeks_and_requests_in_any_order_equal_streaming),
        cmocka_unit_test(frames_beyond_the_reach_change_no_byte),
        cmocka_unit_test(two_instances_at_once_do_not_meet),
    };
    return RUN_ON_BACKENDS(tests);
}
