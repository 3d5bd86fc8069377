// How much each preset removes and leaves, which sets the size of users' encodes. A change here is
// one that they will notice: make it on purpose, and say so in the changelog.
#include "support/backends.h"
#include "support/clip.h"

#define TOLERANCE 0.25 // dB.

// The luma's PSNR against the clean clip, by algorithm and preset.
static const double golden[2][5] = {
    [UNFLECK_NL4D] = {38.95, 40.0, 40.25, 40.65, 40.7},
    [UNFLECK_NLMEANS] = {30.3, 38.15, 38.05, 37.9, 37.9},
};

TEST(each_preset_leaves_the_same_residual_at_every_depth) {
    static const int depths[] = {8, 10, 16, 32};
    const Backend *backend = *state;
    int changes = 0;
    for (int d = 0; d < (backend->slow ? 1 : LENGTH(depths)); d++) {
        Clip clean = clip_moving(format_gray(96, 64, depths[d]), 9, 1, 0);
        Clip noisy = clip_moving(clean.format, clean.count, 1, 8);
        for (int i = 0; i < (backend->slow ? 6 : 10); i++) {
            UnfleckOptions options = backend_options(backend, i % 2);
            options.preset = i / 2;
            Clip output = clip_denoise(&noisy, &options);
            const double psnr = clip_psnr(&clean, &output, 0);
            if (!(fabs(psnr - golden[i % 2][i / 2]) < TOLERANCE) && ++changes)
                print_error("golden[%d][%d] is now %.2f at depth %d\n", i % 2, i / 2, psnr,
                            depths[d]);
            clip_free(&output);
        }
        CLIPS_FREE(&clean, &noisy);
    }
    assert_int_equal(changes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_preset_leaves_the_same_residual_at_every_depth),
    };
    return RUN_ON_BACKENDS(tests);
}
