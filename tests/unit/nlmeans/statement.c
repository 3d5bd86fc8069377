// Samples are in 8-bit codes throughout. For HQ, the statement takes the constants that
// uf_nlmeans_weights() chooses as given.
#include "nlmeans/case.h"
#include "nlmeans/weights.h"

typedef enum Image { VALUES, GUIDES, WARPED_VALUES, WARPED_GUIDES, IMAGE_COUNT } Image;

struct Statement {
    const Case *input;
    const UnfleckNlmeansOptions *options;
    const UnfleckFormat *format;
    double range; // The codes that count as the whole range.
    bool hq;
    double *known; // Every image's samples; NaN until they are needed.
};

// What one weighted mean looks at.
typedef struct Search {
    Image values, guides;
    int first, centre, last; // Members.
    UfNlmeansPass pass;
    UfPlaneGroup group;
} Search;

// NOLINTBEGIN(misc-no-recursion): each image is stated in terms of earlier ones.
static double sample(Statement *self, Image image, int member, int plane, int x, int y);

static double square(double value) {
    return value * value;
}

static UfPlaneGroup group_of(const Statement *self, int plane) {
    if (self->input->options.channels == UNFLECK_CHANNELS_YUV)
        return (UfPlaneGroup){0, 3};
    return plane ? (UfPlaneGroup){1, 2} : (UfPlaneGroup){0, 1};
}

static int shift_x(const Statement *self, int plane) {
    return plane ? self->format->chroma_shift_x : 0;
}

static int shift_y(const Statement *self, int plane) {
    return plane ? self->format->chroma_shift_y : 0;
}

// The mean of |a - b|, or of a where b is negative, over four squares of 8 samples. Their middles
// lie at (x +- 4, y +- 4) in a plane subsampled as `like`, unless that would take them outside.
static double cells_mean(Statement *self, Image image, int a, int b, int plane, int like, int x,
                         int y) {
    const int width = unfleck_plane_width(self->format, plane);
    const int height = unfleck_plane_height(self->format, plane);
    const int across = 1 << (shift_x(self, like) - shift_x(self, plane));
    const int down = 1 << (shift_y(self, like) - shift_y(self, plane));
    double sum = 0;
    for (int cell = 0; cell < 4; cell++) {
        const int left = uf_clamp((x + (cell % 2 ? 4 : -4)) * across - 4, 0, width - 8);
        const int top = uf_clamp((y + (cell / 2 ? 4 : -4)) * down - 4, 0, height - 8);
        for (int j = top; j < top + 8; j++)
            for (int i = left; i < left + 8; i++) {
                const double value = sample(self, image, a, plane, i, j);
                sum += b < 0 ? value : fabs(value - sample(self, image, b, plane, i, j));
            }
    }
    return sum / 256;
}

// Adds one node's `share` to each member's map.
static void add_node(Statement *self, const Search *search, int x, int y, double share,
                     double *maps) {
    const int plane = search->group.first;
    const UfNoiseModel noise = uf_nlmeans_noise(self->input->noise, search->group);
    const double luma = cells_mean(self, VALUES, search->centre, -1, 0, plane, x, y);
    double expected = 0, sads[UF_MAX_WINDOW], least = search->first < search->last ? INFINITY : 0;
    for (int i = 0; i < UNFLECK_CURVE_POINTS; i++)
        expected += noise.curve[i] * fmax(1 - fabs(fmin(fmax(luma / 16, 0), 16) - i), 0);
    for (int m = search->first; m <= search->last; m++) {
        sads[m] = cells_mean(self, search->values, search->centre, m, plane, plane, x, y);
        least = m == search->centre ? least : fmin(least, sads[m]);
    }
    const double variance = fmin(fmax(M_PI / 4 * square(least), expected), expected * noise.spread);
    const double limit = square(self->input->options.thsad_scale * 0.02 * 255);
    for (int m = search->first; m <= search->last; m++) {
        const double excess = square(fmax(sads[m] - 2 * sqrt(variance / M_PI), 0));
        const double confidence = fmax((limit - excess) / (limit + excess), 0);
        if (m == search->centre)
            maps[m] += share * (self->options->auto_strength ? noise.variance / variance : 1);
        else
            maps[m] += share * (self->options->temporal_confidence ? confidence : 1);
    }
}

static double patch_ssd(Statement *self, const Search *search, int member, int x, int y, int dx,
                        int dy) {
    const int patch = self->options->patch_radius;
    double sum = 0;
    for (int p = search->group.first; p < search->group.first + search->group.channels; p++)
        for (int j = y - patch; j <= y + patch; j++)
            for (int i = x - patch; i <= x + patch; i++)
                sum += square(sample(self, search->guides, search->centre, p, i, j) -
                              sample(self, search->guides, member, p, i + dx, j + dy));
    return sum;
}

static double fast_weight(const Statement *self, const Search *search, double ssd) {
    const UnfleckNlmeansOptions *options = self->options;
    double strength = search->group.first ? options->chroma_strength : options->luma_strength;
    if (search->pass == UF_PASS_PILOT)
        strength *= options->prefilter.strength_scale;
    const double distance = 3.0 / search->group.channels * ssd / square(self->range);
    return exp(-distance * square(255) / (3 * square(strength * (2 * options->patch_radius + 1))));
}

static double hq_weight(const UfNlmeansWeights *weights, double ssd, double squared_gap,
                        bool same_frame, int dx, int dy) {
    const int squared = dx * dx + dy * dy;
    const double shared =
        exp2(weights->correlation * (double)squared) * (same_frame ? 1 : weights->persistence);
    const double floor = weights->floor * (1 - shared) - weights->falloff * (double)squared;
    const double limit = 3 - squared_gap * weights->gap_scale * weights->slope;
    return exp2(fmin(fmin(floor - ssd * weights->slope, limit), 0));
}

static double weighted_mean(Statement *self, const Search *search, int plane, int x, int y) {
    UfNlmeansWeights hq = {0};
    double maps[UF_MAX_WINDOW] = {0};
    if (self->hq) {
        const UfNoiseModel noise = uf_nlmeans_noise(self->input->noise, search->group);
        hq = uf_nlmeans_weights(&self->input->options, search->group, search->pass, &noise, 1);
        for (int j = y - y % 8; j < y + 8; j += 8)
            for (int i = x - x % 8; i < x + 8; i += 8)
                add_node(self, search, i, j, (8 - abs(i - x)) * (8 - abs(j - y)) / 64.0, maps);
    }
    const int radius = self->options->search_radius;
    const double own = sample(self, search->values, search->centre, plane, x, y);
    double sum = 0, total = 0, best = hq.least_best;
    for (int m = search->first; m <= search->last; m++)
        for (int dy = -radius; dy <= radius; dy++)
            for (int dx = -radius; dx <= radius; dx++) {
                const bool same = m == search->centre;
                if (same && !dx && !dy)
                    continue;
                const double ssd = patch_ssd(self, search, m, x, y, dx, dy);
                const double value = sample(self, search->values, m, plane, x + dx, y + dy);
                const double scale = maps[search->centre];
                const double weight =
                    self->hq
                        ? hq_weight(&hq, ssd * scale, square(value - own) * scale, same, dx, dy) *
                              (same ? 1 : maps[m])
                        : fast_weight(self, search, ssd);
                sum += weight * value;
                total += weight;
                best = fmax(best, weight);
            }
    const double self_weight = self->options->self_weight * best;
    total += self_weight;
    if (fabs(total / 1e-30 - 1) < 0.01)
        return NAN;
    return total <= 1e-30 ? own : (sum + self_weight * own) / total;
}

static double bilateral(Statement *self, int member, int plane, int x, int y) {
    const UnfleckPrefilter *prefilter = &self->options->prefilter;
    const UfPlaneGroup group = group_of(self, plane);
    const int radius = (int)fmax(1, ceil(2.0 * prefilter->sigma_spatial));
    double sum = 0, total = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            double exponent = (dx * dx + dy * dy) / (2 * square(prefilter->sigma_spatial));
            for (int p = group.first; p < group.first + group.channels; p++)
                exponent += square(sample(self, VALUES, member, p, x + dx, y + dy) -
                                   sample(self, VALUES, member, p, x, y)) /
                            (2 * square(prefilter->sigma_range * self->range));
            sum += exp(-exponent) * sample(self, VALUES, member, plane, x + dx, y + dy);
            total += exp(-exponent);
        }
    return sum / total;
}

static double guide(Statement *self, int member, int plane, int x, int y) {
    if (self->options->prefilter.kind == UNFLECK_PREFILTER_BILATERAL)
        return bilateral(self, member, plane, x, y);
    if (self->options->prefilter.kind == UNFLECK_PREFILTER_NLM) {
        const Search pilot = {
            VALUES, VALUES, member, member, member, UF_PASS_PILOT, group_of(self, plane)};
        return weighted_mean(self, &pilot, plane, x, y);
    }
    const Case *input = self->input;
    return clip_get(self->options->guide ? &input->guides : &input->frames, member, plane, x, y);
}

// Follows a block of the centre to a member.
static UfVector follow(const Case *input, int member, int column, int row) {
    const UfField field = input->field;
    UfVector path = {0};
    for (int m = input->centre; m != member; m += member > m ? 1 : -1) {
        uint8_t *buffer = (uint8_t *)input->vectors;
        const UfVector *hops = member > m ? uf_field_vectors(buffer, field, m + 1, UF_FORWARD)
                                          : uf_field_vectors(buffer, field, m, UF_BACKWARD);
        const int x = uf_clamp(column, 0, field.columns - 1) * field.step + field.block_size / 2;
        const int y = uf_clamp(row, 0, field.rows - 1) * field.step + field.block_size / 2;
        const UfVector hop = hops[uf_field_block(field, x + path.x, y + path.y)];
        path = (UfVector){path.x + hop.x, path.y + hop.y};
    }
    return path;
}

static int nearest(int luma_distance, int shift) {
    return (int)rint(luma_distance * 0.9999 / (1 << shift));
}

static double warped(Statement *self, Image image, int member, int plane, int x, int y) {
    if (!self->options->motion_compensation)
        return sample(self, image, member, plane, x, y);
    const UfField field = self->input->field;
    const int across = shift_x(self, plane), down = shift_y(self, plane);
    const double u = ((x + 0.5) * (1 << across) - field.block_size / 2.0) / field.step;
    const double v = ((y + 0.5) * (1 << down) - field.block_size / 2.0) / field.step;
    double sum = 0;
    for (int row = (int)floor(v); row < v + 1; row++)
        for (int column = (int)floor(u); column < u + 1; column++) {
            const UfVector path = follow(self->input, member, column, row);
            sum += (1 - fabs(u - column)) * (1 - fabs(v - row)) *
                   sample(self, image, member, plane, x + nearest(path.x, across),
                          y + nearest(path.y, down));
        }
    if (self->format->depth == 32 || (image == GUIDES && self->options->prefilter.kind))
        return sum;
    const double steps = 1 << (self->format->depth - 8);
    return floor(sum * steps + 0.5) / steps;
}

static double sample(Statement *self, Image image, int member, int plane, int x, int y) {
    const UnfleckFormat *format = self->format;
    x = uf_clamp(x, 0, unfleck_plane_width(format, plane) - 1);
    y = uf_clamp(y, 0, unfleck_plane_height(format, plane) - 1);
    const int page = (member * 3 + plane) * IMAGE_COUNT + (int)image;
    double *known = &self->known[(page * format->height + y) * format->width + x];
    if (isnan(*known))
        *known = image == VALUES   ? clip_get(&self->input->frames, member, plane, x, y)
                 : image == GUIDES ? guide(self, member, plane, x, y)
                                   : warped(self, image - WARPED_VALUES, member, plane, x, y);
    return *known;
}
// NOLINTEND(misc-no-recursion)

double statement_sample(Statement *self, int plane, int x, int y) {
    const Case *input = self->input;
    const bool guided = self->options->guide || self->options->prefilter.kind;
    const Search search = {
        .values = WARPED_VALUES,
        .guides = WARPED_GUIDES,
        .centre = input->centre,
        .last = input->frames.count - 1,
        .pass = guided ? UF_PASS_GUIDED : UF_PASS_PLAIN,
        .group = group_of(self, plane),
    };
    const double clean = weighted_mean(self, &search, plane, x, y);
    return clean +
           input->options.keep_grain * (sample(self, VALUES, input->centre, plane, x, y) - clean);
}

Statement *statement_new(const Case *input) {
    const UnfleckFormat *format = &input->frames.format;
    const size_t count =
        (size_t)format->width * format->height * 3 * IMAGE_COUNT * input->frames.count;
    const bool hq = input->options.nlmeans.variant == UNFLECK_VARIANT_HQ;
    Statement *self = allocate(sizeof(*self));
    *self = (Statement){
        .input = input,
        .options = &input->options.nlmeans,
        .format = format,
        .range = hq || format->depth == 32 ? 255 : 256 - 1.0 / (1 << (format->depth - 8)),
        .hq = hq,
        .known = memset(allocate(count * sizeof(double)), 0xff, count * sizeof(double)),
    };
    return self;
}

void statement_free(Statement *self) {
    free(self->known);
    free(self);
}
