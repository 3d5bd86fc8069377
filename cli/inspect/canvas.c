#include "inspect/canvas.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "inspect/drawing.h"
#include "message.h"
#include "target.h"

int png_check(const char *path, bool overwrite, const Input *input, UnfleckError *error) {
    if (!is_stdout(path) && path_kind(path) != PATH_SPECIAL &&
        strcasecmp(path_extension(path), ".png") != 0)
        return fail(error, "the picture is a PNG, so its name must end in .png, unlike %s", path);
    return target_check(path, overwrite, input, error);
}

cairo_t *canvas_create(int width, int height) {
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    cairo_t *canvas = cairo_create(surface);
    cairo_surface_destroy(surface);
    set_ink(canvas, INK_PAGE, 1);
    cairo_paint(canvas);
    cairo_select_font_face(canvas, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(canvas, options);
    cairo_font_options_destroy(options);
    return canvas;
}

static cairo_status_t write_bytes(void *file, const unsigned char *data, unsigned size) {
    return file_write(file, data, size) ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

static int write_png(cairo_t *canvas, Target *target, UnfleckError *error) {
    cairo_status_t status = cairo_status(canvas);
    if (!status)
        status =
            cairo_surface_write_to_png_stream(cairo_get_target(canvas), write_bytes, &target->file);
    if (status == CAIRO_STATUS_WRITE_ERROR)
        return fail(error, "cannot write the picture: %s", strerror(errno));
    if (status)
        return fail(error, "cannot draw the picture: %s", cairo_status_to_string(status));
    return target_commit(target, error);
}

int canvas_save(cairo_t *canvas, const char *path, bool overwrite, const Input *input,
                UnfleckError *error) {
    Target target;
    const bool failed =
        target_open(&target, path, overwrite, input, error) || write_png(canvas, &target, error);
    target_close(&target, false);
    return failed ? FAILED : 0;
}

void set_ink(cairo_t *canvas, unsigned rgb, double alpha) {
    cairo_set_source_rgba(canvas, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0,
                          (rgb & 255) / 255.0, alpha);
}

double text_width(cairo_t *canvas, const char *text) {
    cairo_text_extents_t extents;
    cairo_text_extents(canvas, text, &extents);
    return extents.x_advance;
}

void draw_text(cairo_t *canvas, double x, double y, Align align, unsigned rgb, const char *text) {
    set_ink(canvas, rgb, 1);
    cairo_move_to(canvas, x - text_width(canvas, text) * align / ALIGN_RIGHT, y);
    cairo_show_text(canvas, text);
    cairo_new_path(canvas);
}
