// A long stream stays clean, in flat memory: test_soak [WIDTH HEIGHT FRAMES PRESET]
#include <stdio.h>
#include <unistd.h>

#include "support/cases.h"

enum { TILE = 32, PERIOD = 40 };

static int width = TILE, height = TILE, frames = 1000;
static const char *preset = "base";

static long resident_kib(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(line, sizeof(line), file) && !fclose(file), "cannot read statm");
    return strtol(line + strcspn(line, " "), NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

static void push_tiled(UnfleckContext *context, const UnfleckFormat *format,
                       const UnfleckPicture *tile) {
    UnfleckPicture picture;
    assert_int_equal(unfleck_picture_alloc(context, &picture), UNFLECK_OK);
    FOR_EACH_ROW (format, p, y) {
        const int side = p ? TILE / 2 : TILE, row_size = unfleck_plane_width(format, p);
        for (int x = 0; x < row_size; x += side)
            memcpy((uint8_t *)picture.data[p] + y * picture.stride[p] + x,
                   (const uint8_t *)tile->data[p] + y % side * tile->stride[p],
                   uf_min(side, row_size - x));
    }
    REQUIRE(unfleck_push(context, &picture) == UNFLECK_OK, "%s", unfleck_error(context));
}

// Of the last whole tile's luma, where an index would overflow first.
static double psnr_of(const UnfleckPicture *picture, const Clip *clean, int frame) {
    const ptrdiff_t corner =
        (height / TILE - 1) * picture->stride[0] * TILE + (width / TILE - 1) * TILE;
    UnfleckPicture tile = {{(uint8_t *)picture->data[0] + corner}, {picture->stride[0]}};
    const UnfleckFormat luma = format_gray(TILE, TILE, 8);
    return clip_psnr(&(Clip){luma, 1, &tile}, &(Clip){luma, 1, &clean->frames[frame]}, 0);
}

static void soak(const Backend *backend, UnfleckAlgorithm algorithm) {
    const int count = backend->slow ? uf_div_up(frames, 5) : frames;
    const UnfleckFormat format = format_420(width, height, 8);
    Clip clean = clip_moving(format_420(TILE, TILE, 8), PERIOD, 1, 0);
    Clip noisy = clip_moving(clean.format, PERIOD, 1, 10); // 28.1 dB.
    UnfleckOptions options = backend_options(backend, algorithm);
    UnfleckContext *context;
    UnfleckError error;
    REQUIRE(!unfleck_options_set(&options, "preset", preset, &error) &&
                !unfleck_open(&context, &format, &options, &error),
            "%s", error.message);
    long settled = 0, last = 0;
    for (int pushed = 0, pulled = 0; pulled < count;) {
        UnfleckPicture picture;
        const int status = unfleck_pull(context, &picture);
        if (status == UNFLECK_AGAIN && pushed == count) {
            unfleck_flush(context);
        } else if (status == UNFLECK_AGAIN) {
            push_tiled(context, &format, &noisy.frames[pushed++ % PERIOD]);
        } else {
            REQUIRE(status == UNFLECK_OK, "%s", unfleck_error(context));
            const double psnr = psnr_of(&picture, &clean, pulled % PERIOD);
            REQUIRE(psnr > 28.5, "frame %d has %.2f dB", pulled, psnr);
            unfleck_picture_release(&picture);
            settled = pulled++ == count / 2 ? resident_kib() : settled;
        }
    }
    last = resident_kib();
    print_message("%d frames: %ld KiB halfway, %ld at the end; %d MiB on the device\n", count,
                  settled, last, (int)(unfleck_info(context)->device_memory >> 20));
    // A GPU's queues may yet reach a depth that takes a few more pictures.
    assert_true(last - settled < 1024 + 6L * width * height / 1024);
    unfleck_close(&context);
    CLIPS_FREE(&clean, &noisy);
}

TEST(nl4d_runs_on_in_flat_memory) {
    soak(*state, UNFLECK_NL4D);
}

TEST(nlmeans_runs_on_in_flat_memory) {
    soak(*state, UNFLECK_NLMEANS);
}

int main(int argc, char **argv) {
    if (argc == 5) {
        width = uf_max((int)strtol(argv[1], NULL, 10), TILE);
        height = uf_max((int)strtol(argv[2], NULL, 10), TILE);
        frames = (int)strtol(argv[3], NULL, 10);
        preset = argv[4];
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nl4d_runs_on_in_flat_memory),
        cmocka_unit_test(nlmeans_runs_on_in_flat_memory),
    };
    return RUN_ON_BACKENDS(tests);
}
