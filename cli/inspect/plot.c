// analyze --plot: the noise over time, by frequency and by brightness.
#include <math.h>

#include "inspect/canvas.h"
#include "inspect/drawing.h"
#include "message.h"

enum { WIDTH = 1200, HEIGHT = 760, MAX_POINTS = UNFLECK_CURVE_POINTS };

// Values run from `first` to `last` across the box, and from 0 to `ceiling` up it.
typedef struct Chart {
    const char *title, *across;
    double left, top, width, height;
    double first, last, ceiling;
} Chart;

// Fills in evenly spaced values that span a chart, and gives their count.
typedef int Series(const UnfleckNoise *noise, double values[MAX_POINTS]);

static double to_x(const Chart *chart, double value) {
    return chart->left + chart->width * (value - chart->first) / (chart->last - chart->first);
}

static double to_y(const Chart *chart, double value) {
    return chart->top + chart->height * (1 - value / chart->ceiling);
}

// 1, 2 or 5 times a power of ten.
static double round_step(double least) {
    const double power = pow(10, floor(log10(least)));
    for (int factor = 1; factor <= 2; factor++)
        if (least <= factor * power)
            return factor * power;
    return power * (least <= 5 * power ? 5 : 10);
}

static void draw_rule(cairo_t *canvas, double x, double y, double width, double height) {
    cairo_rectangle(canvas, floor(x), floor(y), width, height);
    cairo_fill(canvas);
}

static void draw_number(cairo_t *canvas, double x, double y, Align align, double value) {
    char text[32] = "";
    append(text, sizeof(text), "%.10g", value);
    draw_text(canvas, x, y, align, INK_NOTE, text);
}

// Raises the ceiling to a round number.
static void draw_axes(cairo_t *canvas, Chart *chart, double tick) {
    const double highest = fmax(chart->ceiling, 0.5) * 1.05, step = round_step(highest / 6);
    const double bottom = chart->top + chart->height;
    const int steps = (int)ceil(highest / step);
    chart->ceiling = steps * step;
    cairo_set_font_size(canvas, 13);
    for (int i = 0; i <= steps; i++) {
        set_ink(canvas, INK_GRID, 1);
        draw_rule(canvas, chart->left, to_y(chart, i * step), chart->width, 1);
        draw_number(canvas, chart->left - 8, to_y(chart, i * step) + 5, ALIGN_RIGHT, i * step);
    }
    for (int64_t i = (int64_t)ceil(chart->first / tick); (double)i * tick <= chart->last; i++) {
        const double value = (double)i * tick;
        set_ink(canvas, INK_GRID, 1);
        draw_rule(canvas, to_x(chart, value), bottom, 1, 6);
        draw_number(canvas, to_x(chart, value), bottom + 21, ALIGN_CENTRE, value);
    }
    draw_text(canvas, chart->left + chart->width / 2, bottom + 43, ALIGN_CENTRE, INK_NOTE,
              chart->across);
    cairo_set_font_size(canvas, 16);
    draw_text(canvas, chart->left, chart->top - 16, ALIGN_LEFT, INK_TEXT, chart->title);
}

static unsigned plane_ink(int plane) {
    enum { YELLOW = 0xf2d57e, BLUE = 0x6cb2ff, RED = 0xff7f8e };
    return plane == 0 ? YELLOW : plane == 1 ? BLUE : RED;
}

static void stroke(cairo_t *canvas, int plane, bool bold) {
    set_ink(canvas, plane_ink(plane), bold ? 1 : 0.3);
    cairo_set_line_width(canvas, bold ? 2 : 1);
    cairo_set_line_join(canvas, CAIRO_LINE_JOIN_ROUND);
    cairo_stroke(canvas);
}

// A long clip has many frames to a pixel, and is drawn as their means.
static void draw_levels(cairo_t *canvas, const Chart *chart, const Survey *survey, int plane) {
    const int64_t frames = survey->whole.frames, run = frames / (int64_t)chart->width + 1;
    for (int64_t first = 0; first < frames; first += run) {
        const int64_t end = first + run < frames ? first + run : frames;
        double sum = 0;
        for (int64_t n = first; n < end; n++)
            sum += survey->levels[n][plane];
        const double y = to_y(chart, sum / (double)(end - first));
        cairo_line_to(canvas, to_x(chart, chart->first + (double)first), y);
        cairo_line_to(canvas, to_x(chart, chart->first + (double)end), y);
    }
    stroke(canvas, plane, true);
}

static void draw_timeline(cairo_t *canvas, const Survey *survey) {
    const Stretch *whole = &survey->whole;
    Chart chart = {"Noise over time (deviation in 8-bit codes)",
                   "Frame; upright lines are scene cuts",
                   .left = 60,
                   .top = 50,
                   .width = WIDTH - 100,
                   .height = 250,
                   .first = (double)whole->first,
                   .last = (double)(whole->first + whole->frames)};
    for (int64_t n = 0; n < whole->frames; n++)
        for (int p = 0; p < survey->plane_count; p++)
            chart.ceiling = fmax(chart.ceiling, survey->levels[n][p]);
    draw_axes(canvas, &chart, round_step(fmax((double)whole->frames / 12, 1)));
    set_ink(canvas, INK_NOTE, fmin(0.6, 60.0 / (double)survey->scene_count));
    for (size_t i = 1; i < survey->scene_count; i++)
        draw_rule(canvas, to_x(&chart, (double)survey->scenes[i].first), chart.top, 1,
                  chart.height);
    for (int p = survey->plane_count - 1; p >= 0; p--)
        draw_levels(canvas, &chart, survey, p);
}

// The DCT coefficients, in rings around the lowest.
static int spectrum_series(const UnfleckNoise *noise, double values[MAX_POINTS]) {
    enum { RINGS = 11 };
    double sums[RINGS] = {0}, counts[RINGS] = {0};
    for (int v = 0; v < 8; v++)
        for (int u = 0; u < 8; u++) {
            const long ring = lrint(hypot(u, v));
            sums[ring] += noise->spectrum[8 * v + u];
            counts[ring]++;
        }
    for (int i = 0; i < RINGS; i++)
        values[i] = noise->sigma * sqrt(sums[i] / counts[i]);
    return RINGS;
}

static int curve_series(const UnfleckNoise *noise, double values[MAX_POINTS]) {
    for (int i = 0; i < UNFLECK_CURVE_POINTS; i++)
        values[i] = noise->curve[i];
    return UNFLECK_CURVE_POINTS;
}

// The first lines are the whole clip's planes; the rest are each scene's luma.
static int line_values(const Survey *survey, Series *series, size_t line, double *values) {
    const size_t planes = (size_t)survey->plane_count;
    const UnfleckNoise noise = line < planes ? stretch_noise(&survey->whole, (int)line)
                                             : stretch_noise(&survey->scenes[line - planes], 0);
    return series(&noise, values);
}

static void draw_series(cairo_t *canvas, Chart chart, double tick, const Survey *survey,
                        Series *series) {
    const size_t planes = (size_t)survey->plane_count, lines = planes + survey->scene_count;
    double values[MAX_POINTS] = {0};
    for (size_t line = 0; line < lines; line++)
        for (int i = line_values(survey, series, line, values) - 1; i >= 0; i--)
            chart.ceiling = fmax(chart.ceiling, values[i]);
    draw_axes(canvas, &chart, tick);
    for (size_t line = lines; line-- > 0;) {
        const int count = line_values(survey, series, line, values);
        for (int i = 0; i < count; i++)
            cairo_line_to(canvas, chart.left + chart.width * i / (count - 1),
                          to_y(&chart, values[i]));
        stroke(canvas, line < planes ? (int)line : 0, line < planes);
    }
}

static void draw_legend(cairo_t *canvas, const Survey *survey) {
    for (int p = 0; p < survey->plane_count; p++) {
        const double x = WIDTH - 40 - 70 * (survey->plane_count - p);
        cairo_move_to(canvas, x + 20, 28);
        cairo_rel_line_to(canvas, 28, 0);
        stroke(canvas, p, true);
        draw_text(canvas, x + 56, 34, ALIGN_LEFT, plane_ink(p), plane_name(p));
    }
    cairo_set_font_size(canvas, 13);
    if (survey->scene_count > 1)
        draw_text(canvas, WIDTH - 40, 394, ALIGN_RIGHT, INK_NOTE, "Thin lines: each scene's Y");
}

int save_plot(const Survey *survey, const char *path, bool overwrite, UnfleckError *error) {
    cairo_t *canvas = canvas_create(WIDTH, HEIGHT);
    draw_timeline(canvas, survey);
    draw_series(canvas,
                (Chart){"Noise by frequency", "Cycles per sample; white noise is level", 60, 410,
                        510, 285, .last = 10.0 / 16},
                0.1, survey, spectrum_series);
    draw_series(canvas, (Chart){"Noise by brightness", "Luma", 650, 410, 510, 285, .last = 256}, 32,
                survey, curve_series);
    draw_legend(canvas, survey);
    const int status = canvas_save(canvas, path, overwrite, survey->input, error);
    cairo_destroy(canvas);
    return status;
}
