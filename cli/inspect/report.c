// A survey as a table for people, and as JSON for programs.
#include <inttypes.h>
#include <math.h>

#ifdef HAVE_CJSON
#include <cJSON.h>
#endif

#include "inspect/survey.h"
#include "message.h"

enum { CURVE_STEP = 16, FIRST_COLUMN = 1, COLUMN_STEP = 2 };

static void print_stretch(const char *name, const Stretch *stretch, int plane_count) {
    char frames[48] = "", time[32] = "";
    const int64_t tenths = llround(fmax(stretch->seconds, 0) * 10);
    append(frames, sizeof(frames), "%" PRId64 "-%" PRId64, stretch->first,
           stretch->first + stretch->frames - 1);
    append(time, sizeof(time), "%" PRId64 ":%02d:%04.1f", tenths / 36000, (int)(tenths / 600 % 60),
           (double)(tenths % 600) / 10);
    for (int p = 0; p < plane_count; p++) {
        const UnfleckNoise noise = stretch_noise(stretch, p);
        printf("%5s %13s %10s %5s %6.2f %5.1f ", p ? "" : name, p ? "" : frames, p ? "" : time,
               plane_name(p), noise.sigma, grain_size(&noise));
        for (int i = FIRST_COLUMN; i < UNFLECK_CURVE_POINTS; i += COLUMN_STEP)
            printf(" %4.1f", noise.curve[i]);
        printf("\n");
    }
}

void print_table(const Survey *survey) {
    printf("%45s%5s  noise where luma is\n", "", "grain");
    printf("%5s %13s %10s %5s %6s %5s ", "scene", "frames", "time", "plane", "noise", "size");
    for (int i = FIRST_COLUMN; i < UNFLECK_CURVE_POINTS; i += COLUMN_STEP)
        printf(" %4d", i * CURVE_STEP);
    printf("\n");
    for (size_t i = 0; i < survey->scene_count; i++) {
        char name[24] = "";
        append(name, sizeof(name), "%zu", i + 1);
        print_stretch(name, &survey->scenes[i], survey->plane_count);
    }
    if (survey->scene_count > 1)
        print_stretch("all", &survey->whole, survey->plane_count);
    printf(
        "\nNoise is a standard deviation in 8-bit codes. Size is in samples; white noise is 1.\n");
}

#ifdef HAVE_CJSON

// Each of these gives false if memory ran out, and takes NULL from one that did.

static double rounded(double value) {
    return round(value * 1000) / 1000;
}

static bool add_number(cJSON *object, const char *name, double value) {
    return cJSON_AddNumberToObject(object, name, rounded(value));
}

static bool add_numbers(cJSON *object, const char *name, const float *values, int count) {
    cJSON *array = cJSON_AddArrayToObject(object, name);
    bool ok = array;
    for (int i = 0; ok && i < count; i++)
        ok = cJSON_AddItemToArray(array, cJSON_CreateNumber(rounded(values[i])));
    return ok;
}

static bool add_planes(cJSON *object, const Stretch *stretch, int plane_count) {
    cJSON *planes = cJSON_AddObjectToObject(object, "planes");
    bool ok = planes;
    for (int p = 0; ok && p < plane_count; p++) {
        const UnfleckNoise noise = stretch_noise(stretch, p);
        cJSON *plane = cJSON_AddObjectToObject(planes, plane_name(p));
        ok = add_number(plane, "sigma", noise.sigma) &&
             add_number(plane, "grain_size", grain_size(&noise)) &&
             add_number(plane, "correlation", neighbour_correlation(&noise)) &&
             add_numbers(plane, "curve", noise.curve, UNFLECK_CURVE_POINTS) &&
             add_numbers(plane, "spectrum", noise.spectrum, 64);
    }
    return ok;
}

static bool add_stretch(cJSON *object, const Stretch *stretch, int plane_count) {
    return add_number(object, "start", (double)stretch->first) &&
           add_number(object, "end", (double)(stretch->first + stretch->frames - 1)) &&
           add_number(object, "seconds", stretch->seconds) &&
           add_number(object, "repeats", (double)stretch->repeats) &&
           add_planes(object, stretch, plane_count);
}

static bool add_survey(cJSON *root, const Survey *survey) {
    const UnfleckFormat *format = &survey->input->clip.format;
    bool ok = add_number(root, "width", format->width) &&
              add_number(root, "height", format->height) &&
              add_number(root, "depth", format->depth) &&
              add_stretch(root, &survey->whole, survey->plane_count);
    cJSON *scenes = cJSON_AddArrayToObject(root, "scenes");
    for (size_t i = 0; ok && scenes && i < survey->scene_count; i++) {
        cJSON *scene = cJSON_CreateObject();
        ok = cJSON_AddItemToArray(scenes, scene) &&
             add_stretch(scene, &survey->scenes[i], survey->plane_count);
    }
    return ok && scenes;
}

int print_json(const Survey *survey, UnfleckError *error) {
    cJSON *root = cJSON_CreateObject();
    char *text = add_survey(root, survey) ? cJSON_Print(root) : NULL;
    cJSON_Delete(root);
    if (!text)
        return out_of_memory(error);
    puts(text);
    cJSON_free(text);
    return 0;
}

#endif
