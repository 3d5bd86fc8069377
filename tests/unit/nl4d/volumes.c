// The statements of `measure` and `shrink`. Only tuned constants are read from the tables.
#include "nl4d/tracks.h"

// What single precision may cost, in 8-bit codes and as a share of a volume's weight.
#define CODE_DOUBT 0.005
#define WEIGHT_DOUBT 2e-4

typedef double Block[64];

typedef struct Place {
    int pixel, eighths;
} Place;

typedef struct Volume {
    const Track *track;
    int count;
    struct {
        int frame;
        Place x, y;
    } patches[UF_MAX_WINDOW];
    Block bands[UF_MAX_WINDOW];
} Volume;

// The volumes of one plane.
typedef struct Volumes {
    Tracks tracks;
    const UfPassPlane *plane;
    Image frames[UF_MAX_WINDOW];
    int count;
} Volumes;

// [frequency * 8 + pixel]: cosines moved by a part of a pixel, made orthonormal from the lowest up.
static const double *spatial_basis(int eighths) {
    static Block bases[9];
    double *basis = bases[eighths + 4];
    if (basis[0] != 0)
        return basis;
    for (int k = 0; k < 8; k++) {
        double wave[8], length = 0;
        for (int i = 0; i < 8; i++)
            wave[i] = cos(M_PI * k * (i + 0.5 - eighths / 8.0) / 8);
        for (int lower = 0; lower < k; lower++) {
            double along = 0;
            for (int i = 0; i < 8; i++)
                along += wave[i] * basis[8 * lower + i];
            for (int i = 0; i < 8; i++)
                wave[i] -= along * basis[8 * lower + i];
        }
        for (int i = 0; i < 8; i++)
            length = hypot(length, wave[i]);
        for (int i = 0; i < 8; i++)
            basis[8 * k + i] = wave[i] / length;
    }
    return basis;
}

static double temporal_basis(int count, int band, int patch) {
    return sqrt((band ? 2.0 : 1.0) / count) * cos(M_PI * band * (patch + 0.5) / count);
}

// Transforms each row and transposes, so that twice makes a transform in two dimensions.
static void transform_rows(Block block, const double *basis, bool inverse) {
    Block result = {0};
    for (int row = 0; row < 8; row++)
        for (int to = 0; to < 8; to++)
            for (int from = 0; from < 8; from++)
                result[8 * to + row] +=
                    block[8 * row + from] * basis[inverse ? 8 * from + to : 8 * to + from];
    memcpy(block, result, sizeof(result));
}

// Between the pixels of the patches and the coefficients of the bands.
static void transform(Volume *volume, bool inverse) {
    const int count = volume->count;
    for (int i = 0; i < count && !inverse; i++) {
        transform_rows(volume->bands[i], spatial_basis(volume->patches[i].x.eighths), false);
        transform_rows(volume->bands[i], spatial_basis(volume->patches[i].y.eighths), false);
    }
    Block result[UF_MAX_WINDOW] = {0};
    for (int to = 0; to < count; to++)
        for (int from = 0; from < count; from++) {
            const double factor =
                inverse ? temporal_basis(count, from, to) : temporal_basis(count, to, from);
            for (int k = 0; k < 64; k++)
                result[to][k] += factor * volume->bands[from][k];
        }
    memcpy(volume->bands, result, sizeof(result));
    for (int i = 0; i < count && inverse; i++) {
        transform_rows(volume->bands[i], spatial_basis(volume->patches[i].x.eighths), true);
        transform_rows(volume->bands[i], spatial_basis(volume->patches[i].y.eighths), true);
    }
}

static Volumes fetch_volumes(const Launch *launch, Tracks tracks, int p) {
    const UfPassPlane *plane = &tracks.pass->planes[p];
    REQUIRE(tracks.pass->frames > 0, "the window is empty");
    Volumes volumes = {tracks, plane, .count = plane->lattice.x.count * plane->lattice.y.count};
    for (int n = 0; n < tracks.pass->frames; n++)
        volumes.frames[n] =
            fetch_legal_image(launch->buffers[3], plane->samples, tracks.pass->slot[n]);
    return volumes;
}

static int nearest_track(UfAxis luma, UfAxis axis, int index) {
    if (axis.shift == 0 && axis.step == luma.step)
        return index;
    const double centre = ldexp(volume_start(axis, index) + UF_PATCH / 2.0, axis.shift);
    const double start = centre - UF_PATCH / 2.0;
    return clamp(nearest((8 * start - luma.origin) / luma.step), 0, luma.count - 1);
}

// A patch stays in the plane, and within half a pixel of a whole one.
static Place place(UfAxis axis, int index, int luma_eighths) {
    const int eighths = 8 * volume_start(axis, index) + nearest(ldexp(luma_eighths, -axis.shift));
    const int pixel = clamp(nearest(eighths / 8.0), 0, axis.last);
    return (Place){pixel, clamp(eighths - 8 * pixel, -4, 4)};
}

static void transformed_volume(Volume *volume, const Volumes *volumes, int number) {
    const UfPass *pass = volumes->tracks.pass;
    const UfLattice luma = pass->lattice, own = volumes->plane->lattice;
    const int column = number % own.x.count, row = number / own.x.count;
    const Track *track = &volumes->tracks.all[nearest_track(luma.y, own.y, row) * luma.x.count +
                                              nearest_track(luma.x, own.x, column)];
    volume->track = track;
    volume->count = volumes->plane->is_coarse ? track->head.length : track->head.count;
    for (int i = 0; i < volume->count; i++) {
        const int frame = i < track->head.length ? track->head.first + i : pass->centre;
        const Place x = place(own.x, column, track->offsets[i].x);
        const Place y = place(own.y, row, track->offsets[i].y);
        volume->patches[i].frame = frame;
        volume->patches[i].x = x;
        volume->patches[i].y = y;
        for (int k = 0; k < 64; k++)
            volume->bands[i][k] = at(volumes->frames[frame], x.pixel + k % 8, y.pixel + k / 8);
    }
    transform(volume, false);
}

// Those from here up are the upper half, without the middle one.
static int first_fast_band(const Volume *volume) {
    return volume->count - volume->count / 2;
}

// Requires the mean energy of those of bands `first` to `last` that exist.
static void require_energy(const float *found, const Volume *volume, double scale, int first,
                           int last) {
    for (int k = 0; k < 64; k++) {
        double energy = 0;
        for (int band = first; band <= last && band < volume->count; band++)
            energy += square(volume->bands[band][k] * scale) / (last - first + 1);
        REQUIRE(fabs(sqrt((double)found[k]) - sqrt(energy)) < CODE_DOUBT,
                "measure: coefficient %d of bands %d to %d has energy %g, not %g", k, first, last,
                found[k], energy);
    }
}

void check_measure(const Launch *launch) {
    run(launch);
    const Tracks tracks = fetch_tracks(launch);
    for (int p = 0; p < tracks.pass->plane_count; p++) {
        const Volumes volumes = fetch_volumes(launch, tracks, p);
        const double scale = volumes.plane->samples.scale;
        const UfNoiseSample *samples =
            fetch(launch->buffers[4], sizeof(*samples) * volumes.plane->first_volume,
                  sizeof(*samples) * volumes.count);
        for (int n = 0; n < volumes.count; n++) {
            Volume volume;
            transformed_volume(&volume, &volumes, n);
            assert_int_equal(samples[n].length, volume.count);
            assert_int_equal(samples[n].brightness, volume.track->head.brightness);
            require_energy(samples[n].still, &volume, scale, 0, 0);
            require_energy(samples[n].slow, &volume, scale, 1, 1);
            require_energy(samples[n].fast, &volume, scale, first_fast_band(&volume),
                           volume.count - 1);
        }
    }
}

typedef struct Shrinkage {
    const UfPassArgs *args;
    const UfTables *tables;
    const UfPass *pass;
    const UfPassPlane *plane;
    // By frame, then as in a slot of the sums: what the launch should add, and how far it may
    // stray.
    double *added, *doubt;
} Shrinkage;

typedef struct Energies {
    Block bands[UF_MAX_WINDOW];
    double means[UF_MAX_WINDOW];
} Energies;

static bool spans_time(const Volume *volume) {
    return volume->count > 1 && volume->count == volume->track->head.length;
}

// Squares over the noise's spectrum in space and time. The volume's own mean does not count.
static void whiten(Energies *energies, const Shrinkage *shrinkage, const Volume *volume) {
    const double r = spans_time(volume) ? shrinkage->plane->persistence : 0;
    for (int band = 0; band < volume->count; band++) {
        const double cosine = shrinkage->tables->band_cosine[volume->count][band];
        const double spectrum = (1 - r * r) / (1 - 2 * r * cosine + r * r);
        energies->means[band] = 0;
        for (int k = 0; k < 64; k++) {
            const double energy = square(volume->bands[band][k]) * shrinkage->plane->whitening[k];
            energies->bands[band][k] = band || k ? energy / spectrum : 0;
            energies->means[band] += energies->bands[band][k] / 64;
        }
    }
}

static double filter_variance(const Shrinkage *shrinkage, const Volume *volume,
                              const Energies *energies) {
    const UfPassPlane *plane = shrinkage->plane;
    double variance = curve_at(plane->curve, volume->track->head.brightness);
    if (spans_time(volume)) {
        const int first = first_fast_band(volume);
        double fast = 0;
        for (int band = first; band < volume->count; band++)
            fast += energies->means[band] / (volume->count - first);
        variance = fmin(confine(fast, variance, variance * plane->spread), 32 * fast);
    }
    const double emphasis = volume->track->head.emphasis[plane->is_chroma] / 256.0;
    return variance * plane->strength * square(emphasis) + plane->curve[0] * 1e-6 + 1e-16;
}

// A low frequency pools with the next three; the top four pool with each other.
static void pool(Block energy, const UfPassArgs *args) {
    Block matrix = {0};
    for (int k = 0; k < 8; k++)
        for (int tap = 0; tap < UF_POOL_TAPS; tap++)
            matrix[8 * k + (k + tap < 8 ? k + tap : k + tap - 4)] = args->pooling[tap][k];
    transform_rows(energy, matrix, false);
    transform_rows(energy, matrix, false);
}

// Leaves only the noise in the bands, and returns the sum of the shares that are picture.
static double isolate_noise(const Shrinkage *shrinkage, Volume *volume) {
    const UfTables *tables = shrinkage->tables;
    const int count = volume->count;
    Energies energies;
    whiten(&energies, shrinkage, volume);
    const double variance = filter_variance(shrinkage, volume, &energies);
    double flicker = 0, picture = 0;
    for (int band = 1; band < count; band++)
        flicker += energies.bands[band][0] / variance / (count - 1);
    for (int band = 0; band < count; band++)
        pool(energies.bands[band], shrinkage->args);

    for (int band = 0; band < count; band++) {
        const float *weights = tables->band_pooling[clamp(band, 0, UF_BAND_KINDS - 1)];
        const double mean = energies.means[band] / variance;
        for (int k = 0; k < 64; k++) {
            double ratio = weights[3] * mean / (1 + tables->context_limit * mean);
            for (int i = 0; i < 3; i++)
                ratio +=
                    weights[i] * energies.bands[clamp(band + i - 1, 0, count - 1)][k] / variance;
            if (k == 0)
                ratio += tables->dc_context * fmax(flicker - tables->dc_allowance, 0);
            const double noise_share = band || k ? 1 / (1 + ratio * square(square(ratio))) : 0;
            picture += 1 - noise_share;
            volume->bands[band][k] *= noise_share;
            if (shrinkage->plane->is_coarse)
                volume->bands[band][k] *= band ? 0 : tables->blotch_share[k];
        }
    }
    return picture;
}

static void add_volume(const Shrinkage *shrinkage, Volume *volume) {
    const UfPass *pass = shrinkage->pass;
    const UfPassPlane *plane = shrinkage->plane;
    const UfTables *tables = shrinkage->tables;
    const double kept = isolate_noise(shrinkage, volume);
    const double exact = 1024 * sqrt(volume->count / (pass->depth * (kept + 1)));
    const double weight = floor(exact) + 1;
    const double weight_doubt =
        floor(exact * (1 + WEIGHT_DOUBT)) - floor(exact * (1 - WEIGHT_DOUBT));
    transform(volume, true);
    for (int i = 0; i < volume->count; i++) {
        const size_t corner = volume->patches[i].frame * pass->sum_slot_size +
                              (size_t)volume->patches[i].y.pixel * plane->sum_stride +
                              volume->patches[i].x.pixel;
        shrinkage->added[corner + plane->weight_offset] += weight;
        shrinkage->doubt[corner + plane->weight_offset] += weight_doubt;
        for (int k = 0; k < 64; k++) {
            const size_t word = corner + plane->sum_offset + k / 8 * plane->sum_stride + k % 8;
            const double noise = volume->bands[i][k] * plane->samples.scale;
            const double unit = tables->window[k / 8] * tables->window[k % 8] * tables->sum_scale;
            shrinkage->added[word] += weight * noise * unit;
            shrinkage->doubt[word] +=
                0.5 + (weight * CODE_DOUBT + weight_doubt * fabs(noise)) * unit;
        }
    }
    seen.lengths[volume->count] += spans_time(volume) || volume->count == 1;
}

static const uint32_t *fetch_sums(const Launch *launch, const UfPass *pass, int frame) {
    const size_t size = sizeof(uint32_t) * pass->sum_slot_size;
    return fetch(launch->buffers[4], size * pass->sum_slot[frame], size);
}

void check_shrink(const Launch *launch) {
    const Tracks tracks = fetch_tracks(launch);
    const UfPass *pass = tracks.pass;
    const size_t words = pass->sum_slot_size, size = sizeof(double) * words * pass->frames;
    Shrinkage shrinkage = {launch->args, fetch(launch->buffers[2], 0, sizeof(UfTables)), pass,
                           .added = zeros(size), .doubt = zeros(size)};
    for (int p = 0; p < pass->plane_count; p++) {
        const Volumes volumes = fetch_volumes(launch, tracks, p);
        shrinkage.plane = volumes.plane;
        for (int n = 0; n < volumes.count; n++) {
            Volume volume;
            transformed_volume(&volume, &volumes, n);
            add_volume(&shrinkage, &volume);
        }
    }

    const uint32_t *before[UF_MAX_WINDOW] = {0};
    const int frames = pass->frames;
    for (int n = 0; n < frames; n++)
        before[n] = fetch_sums(launch, pass, n);
    run(launch);
    for (int n = 0; n < frames; n++) {
        const uint32_t *after = fetch_sums(launch, pass, n);
        const double *added = shrinkage.added + n * words, *doubt = shrinkage.doubt + n * words;
        for (size_t i = 0; i < words; i++) {
            const int found = (int32_t)(after[i] - before[n][i]);
            REQUIRE(fabs(found - added[i]) <= doubt[i],
                    "shrink: word %zu of frame %d of %d gained %d, not %g within %g", i, n, frames,
                    found, added[i], doubt[i]);
        }
    }
}
