// The statement of `resolve`.
#include "nl4d/spy.h"

#define CODE_DOUBT 5e-4 // What single precision may cost, in 8-bit codes.

typedef struct Resolver {
    const UfResolveArgs *args;
    const UfResolvePlane *plane;
    const int32_t *sums, *weights;
    Image blotches, frame, picture;
} Resolver;

// The weighted mean of the noise in all patches that cover the pixel.
static double mean_noise(const Resolver *resolver, int x, int y) {
    const float *window = resolver->args->window;
    const int stride = resolver->plane->sum_stride;
    double weight = 1e-3;
    for (int j = 0; j < UF_PATCH && j <= y; j++)
        for (int i = 0; i < UF_PATCH && i <= x; i++)
            weight += (double)resolver->weights[(y - j) * stride + x - i] * window[j] * window[i];
    return resolver->sums[y * stride + x] / weight * resolver->args->sum_unit;
}

// Bilinear, to four times the size.
static double enlarged(Image coarse, int x, int y) {
    const double u = (x + 0.5) / 4 - 0.5, v = (y + 0.5) / 4 - 0.5;
    double sum = 0;
    for (int j = (int)floor(v); j < v + 1; j++)
        for (int i = (int)floor(u); i < u + 1; i++)
            sum += at(coarse, i, j) * (1 - fabs(u - i)) * (1 - fabs(v - j));
    return sum;
}

// Of the change from the picture to a frame that repeats it, the part that is noise.
static double repeat_noise(const Resolver *resolver, int x, int y) {
    const UfResolvePlane *plane = resolver->plane;
    double now = at(resolver->frame, x, y), before = at(resolver->picture, x, y);
    if (plane->input.sample_size == 4) {
        now = confine(now, UF_FLOAT_LOW, UF_FLOAT_HIGH);
        before = confine(before, UF_FLOAT_LOW, UF_FLOAT_HIGH);
    }
    const double change = (now - before) * plane->input.scale;
    return change / (1 + square(square(change / plane->repeat_noise)));
}

// In the output's units, before rounding.
static double cleaned(const Resolver *resolver, int x, int y) {
    const UfResolvePlane *plane = resolver->plane;
    const UfArea active = plane->active;
    double noise = repeat_noise(resolver, x, y);
    if (x >= active.left && x < active.right && y >= active.top && y < active.bottom)
        noise += mean_noise(resolver, x, y) +
                 (resolver->blotches.samples ? enlarged(resolver->blotches, x, y) : 0);
    else
        seen.bars++;
    const double sample =
        at(resolver->frame, x, y) - noise * resolver->args->removal / plane->input.scale;
    return sample * plane->output.gain + plane->output.offset;
}

static bool stands_for(double found, double exact, const UfResolvePlane *plane) {
    const double doubt = CODE_DOUBT / plane->output.plane.scale;
    if (plane->output.plane.sample_size < 4)
        return fabs(found - confine(exact, 0, plane->output.plane.peak)) <= 0.5 + doubt;
    if (!isfinite(exact))
        return isnan(exact) ? isnan(found) : found == exact;
    return fabs(found - exact) <= doubt + 1e-6 * fabs(exact);
}

static void require_blotches(const Resolver *resolver) {
    for (int y = 0; y < resolver->blotches.height; y++)
        for (int x = 0; x < resolver->blotches.width; x++) {
            const double found = at(resolver->blotches, x, y), noise = mean_noise(resolver, x, y);
            REQUIRE(fabs(found - noise) <= CODE_DOUBT, "resolve: blotch (%d, %d) is %g, not %g", x,
                    y, found, noise);
        }
    seen.blotches++;
}

static void require_output(const Launch *launch, Resolver *resolver) {
    const UfResolveArgs *args = resolver->args;
    const UfResolvePlane *plane = resolver->plane;
    resolver->frame = fetch_image(launch->buffers[0], plane->input, args->frame_slot);
    resolver->picture = fetch_image(launch->buffers[0], plane->input, args->picture_slot);
    const Image output = fetch_image(launch->buffers[3], plane->output.plane, args->output_slot);
    for (int y = 0; y < output.height; y++)
        for (int x = 0; x < output.width; x++) {
            const double exact = cleaned(resolver, x, y);
            REQUIRE(stands_for(at(output, x, y), exact, plane), "resolve: (%d, %d) is %g for %g", x,
                    y, at(output, x, y), exact);
        }
    seen.repeats += args->frame_slot != args->picture_slot;
}

void check_resolve(const Launch *launch) {
    const UfResolveArgs *args = launch->args;
    run(launch);
    for (const UfResolvePlane *plane = args->planes; plane < args->planes + args->count; plane++) {
        const size_t size = sizeof(int32_t) * plane->sum_stride * plane->input.height;
        Resolver resolver = {args, plane,
                             fetch(launch->buffers[1], sizeof(int32_t) * plane->sums, size),
                             fetch(launch->buffers[1], sizeof(int32_t) * plane->weights, size)};
        if (plane->blotches.width)
            resolver.blotches = fetch_image(launch->buffers[2], plane->blotches, 0);
        if (args->coarse)
            require_blotches(&resolver);
        else
            require_output(launch, &resolver);
    }
}
