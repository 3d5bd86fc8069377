// The exported motion of 1080p pictures, on the CPU.
#include "support/backends.h"
#include "support/clip.h"

enum { WIDTH = 1920, HEIGHT = 1080, FRAMES = 3, MARGIN = 400 };
enum { WORLD_WIDTH = WIDTH + 2 * MARGIN, WORLD_HEIGHT = HEIGHT + 2 * MARGIN };

// The camera's steps. Frame 2 also shows something new in the square of `intruder`.
static const struct { int x, y; } pans[FRAMES] = {{0, 0}, {64, 0}, {-151, 77}};
static const UfArea intruder = {640, 320, 960, 640};

// Random squares of six sizes, laid over each other.
static uint8_t *paint_world(uint64_t seed) {
    uint8_t *world = allocate((size_t)WORLD_WIDTH * WORLD_HEIGHT);
    for (int size = 2; size <= 128; size = 2 * size + 1)
        for (int top = 0; top < WORLD_HEIGHT; top += size) {
            uint8_t row[WORLD_WIDTH + 128];
            for (int left = 0; left < WORLD_WIDTH; left += size)
                memset(row + left, random_int(&seed, 2, 40), size);
            for (int y = top; y < top + size && y < WORLD_HEIGHT; y++)
                for (int x = 0; x < WORLD_WIDTH; x++)
                    world[y * WORLD_WIDTH + x] += row[x];
        }
    return world;
}

static bool holds(UfArea area, int x, int y, int size) {
    return x >= area.left && y >= area.top && x + size <= area.right && y + size <= area.bottom;
}

static Clip film(void) {
    uint8_t *world = paint_world(1);
    Clip clip = clip_new(format_gray(WIDTH, HEIGHT, 8), FRAMES);
    uint64_t seed = 2;
    for (int n = 0, left = MARGIN, top = MARGIN; n < FRAMES; n++) {
        left += pans[n].x;
        top += pans[n].y;
        uint8_t *pixel = clip.frames[n].data[0];
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++) {
                // The intruder is a part of the world turned on its side.
                const bool is_new = n == 2 && holds(intruder, x, y, 1);
                *pixel++ =
                    world[is_new ? x * WORLD_WIDTH + y : (top + y) * WORLD_WIDTH + left + x] +
                    random_int(&seed, -6, 6);
            }
    }
    free(world);
    return clip;
}

typedef struct Tally {
    int blocks, passed;
} Tally;

static void count(Tally *tally, bool passed) {
    tally->blocks++;
    tally->passed += passed;
}

static void require_share(Tally tally, double least, const char *what) {
    print_message("%d of %d blocks %s\n", tally.passed, tally.blocks, what);
    REQUIRE(tally.blocks && tally.passed >= least * tally.blocks, "too few");
}

static void require_motion(const UnfleckMotion *motion, int n) {
    const int size = motion->block_size;
    const UfArea frame = {0, 0, WIDTH, HEIGHT};
    Tally followed = {0}, doubted = {0};
    for (int i = 0; i < motion->columns * motion->rows; i++) {
        const UnfleckVector vector = motion->vectors[i];
        const int x = i % motion->columns * motion->step, y = i / motion->columns * motion->step;
        if (n == 2 && holds(intruder, x, y, size))
            count(&doubted, vector.confidence < 0.3f);
        else if (holds(frame, x, y, size) && holds(frame, x + pans[n].x, y + pans[n].y, size))
            count(&followed,
                  vector.x == pans[n].x && vector.y == pans[n].y && vector.confidence > 0.9f);
    }
    require_share(followed, 0.95, "follow the pan with confidence");
    if (n == 2)
        require_share(doubted, 0.95, "with no match have little confidence");
}

TEST(fast_pans_are_followed_and_new_things_are_not) {
    Clip clip = film();
    UnfleckOptions options = backend_options(NULL, UNFLECK_NL4D);
    options.export_motion = true;
    options.keep_grain = 1; // Spares the filter's time.
    UnfleckContext *context;
    UnfleckError error;
    REQUIRE(!unfleck_open(&context, &clip.format, &options, &error), "%s", error.message);
    const UnfleckSource source = clip_source(&clip);
    for (int n = 1; n < FRAMES; n++) {
        UnfleckPicture picture;
        REQUIRE(!unfleck_get_frame(context, &source, n, &picture), "%s", unfleck_error(context));
        assert_false(picture.scene_start);
        require_motion(picture.motion, n);
        unfleck_picture_release(&picture);
    }
    unfleck_close(&context);
    clip_free(&clip);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_pans_are_followed_and_new_things_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
