#include "support/cases.h"

#include <stdio.h>

#include "options/table.h"

int choose(Choices *choices, int low, int high) {
    const int count = high - low + 1;
    REQUIRE(count > 0, "nothing to choose from");
    if (!choices->bytes)
        return random_int(&choices->seed, low, high);
    if (!choices->left)
        return low;
    choices->left--;
    return low + *choices->bytes++ % count;
}

static int choose_size(Choices *choices, int max_size) {
    const int limit = choose(choices, 0, 3) ? max_size : 9;
    return choose(choices, 1, limit);
}

static UnfleckFormat choose_format(Choices *choices, int max_size) {
    static const int depths[] = {8, 8, 8, 9, 10, 12, 16, 32};
    static const UnfleckFamily families[] = {UNFLECK_GRAY, UNFLECK_YUV, UNFLECK_YUV, UNFLECK_RGB};
    UnfleckFormat format = {0};
    format.width = choose_size(choices, max_size);
    format.height = choose_size(choices, max_size);
    format.family = families[choose(choices, 0, LENGTH(families) - 1)];
    format.depth = depths[choose(choices, 0, LENGTH(depths) - 1)];
    if (format.family == UNFLECK_YUV) {
        format.chroma_shift_x = choose(choices, 0, 2);
        format.chroma_shift_y = choose(choices, 0, 2);
    }
    format.full_range = choose(choices, 0, 1);
    format.interlaced = choose(choices, 0, 5) == 5;
    return format;
}

// The ends of a range come up as often as its middle.
static double choose_number(Choices *choices, UfRange range) {
    const double low = range.low + (range.above_low ? 1e-4 : 0);
    const double high = range.high - (range.below_high ? 1e-4 : 0);
    const int place = choose(choices, 0, 63);
    return place < 16 ? low : place < 32 ? high : low + fmin(high - low, 64) * (place - 32) / 32;
}

static void choose_value(Choices *choices, const UfOption *option, char value[32]) {
    if (option->about.type == UNFLECK_OPTION_TEXT) {
        int count = 1;
        while (option->about.choices[count])
            count++;
        (void)snprintf(value, 32, "%s", option->about.choices[choose(choices, 0, count - 1)]);
    } else if (option->about.type == UNFLECK_OPTION_SWITCH) {
        (void)snprintf(value, 32, "%d", choose(choices, 0, 1));
    } else {
        const double number = choose_number(choices, option->range);
        (void)snprintf(value, 32, "%.7g",
                       option->about.type == UNFLECK_OPTION_INT ? floor(number) : number);
    }
}

static bool shapes_the_picture(const UfOption *option) {
    return option->about.level != UNFLECK_OPTION_IGNORED &&
           option->offset < offsetof(UnfleckOptions, accelerators);
}

// Leaves the case as it is if the value does not suit the format or the other options.
static void try_option(Choices *choices, Case *c, int index) {
    const UfOption *option = uf_option_at(c->options.algorithm, index);
    if (!shapes_the_picture(option))
        return;
    char value[32];
    choose_value(choices, option, value);
    UnfleckOptions changed = c->options;
    if (unfleck_options_set(&changed, option->about.name, value, NULL) ||
        unfleck_probe(&c->format, &changed, NULL, NULL))
        return;
    c->options = changed;
    const size_t used = strlen(c->text);
    (void)snprintf(c->text + used, sizeof(c->text) - used, " %s=%s", option->about.name, value);
}

Case choose_case(Choices *choices, const Backend *backend, int max_size, int max_options) {
    Case c = {choose_format(choices, max_size)};
    c.options =
        backend_options(backend, choose(choices, 0, 2) < 2 ? UNFLECK_NL4D : UNFLECK_NLMEANS);
    c.options.threads = 1;
    c.options.preset = choose(choices, UNFLECK_VERYFAST, UNFLECK_VERYSLOW);
    const UnfleckFormat *f = &c.format;
    (void)snprintf(c.text, sizeof(c.text),
                   "%dx%d family=%d shifts=%d,%d depth=%d full=%d interlaced=%d %s preset=%d",
                   f->width, f->height, f->family, f->chroma_shift_x, f->chroma_shift_y, f->depth,
                   f->full_range, f->interlaced,
                   c.options.algorithm == UNFLECK_NL4D ? "nl4d" : "nlmeans", c.options.preset);
    int option_count = 0;
    while (uf_option_at(c.options.algorithm, option_count))
        option_count++;
    for (int left = choose(choices, 0, max_options); left > 0; left--)
        try_option(choices, &c, choose(choices, 0, option_count - 1));
    if (getenv("UNFLECK_TEST_SEED"))
        print_message("%s\n", c.text);
    return c;
}

static void add_repeats(Choices *choices, Clip *clip, int first, int end) {
    for (int n = first + 1; n < end; n++)
        if (choose(choices, 0, 3) == 3)
            for (int left = choose(choices, 1, 6); left > 0 && n < end; left--, n++)
                clip_store(clip, n, &clip->frames[n - 1]);
}

Clip choose_clip(Choices *choices, UnfleckFormat format, int count) {
    Clip clip = clip_new(format, count);
    for (int first = 0, end; first < count; first = end) {
        end = uf_min(count, first + (choose(choices, 0, 2) ? choose(choices, 1, 20) : count));
        const int kind = choose(choices, 0, 7), seed = choose(choices, 0, 255);
        if (kind == 7)
            clip_fill(&clip, first, end, seed);
        else
            clip_paint(&clip, first, end, (Scene){seed, seed % 7 * 1.25 - 3, seed % 3 - 0.5});
        clip_add_noise(&clip, first, end, seed, 3 * ((choose(choices, 0, 7) + 2) % 8));
        if (kind > 4)
            add_repeats(choices, &clip, first, end);
        clip.frames[first].scene_start = choose(choices, 0, 2) == 2;
    }
    return clip;
}

void for_each_seed(const Backend *backend, int count, Check *check) {
    const char *effort = getenv("UNFLECK_TEST_EFFORT"), *only = getenv("UNFLECK_TEST_SEED");
    const double share = (effort ? strtod(effort, NULL) : 1) / (backend && backend->slow ? 4 : 1);
    // Each instruction set gets cases of its own.
    const long first = only ? strtol(only, NULL, 10) : backend ? 1000000L * backend->isa : 0;
    const long end = first + (only ? 1 : (long)ceil(count * share));
    print_message("seeds");
    for (long seed = first; seed < end; seed++) {
        print_message(" %ld", seed);
        check(&(Choices){seed}, backend);
    }
    print_message("\n");
}
