// A dark page with text on it, saved as PNG.
#ifndef CLI_INSPECT_CANVAS_H
#define CLI_INSPECT_CANVAS_H

#include <cairo.h>

#include "input.h"

#define CANVAS_MAX_SIZE 32767 // cairo's.

typedef enum Ink {
    INK_PAGE = 0x16181d,
    INK_GRID = 0x343842,
    INK_NOTE = 0x9aa1ad,
    INK_TEXT = 0xeceff4,
} Ink;

typedef enum Align { ALIGN_LEFT, ALIGN_CENTRE, ALIGN_RIGHT } Align;

// Drawing on a canvas that could not be made does nothing, and canvas_save() reports it.
cairo_t *canvas_create(int width, int height);

int canvas_save(cairo_t *canvas, const char *path, bool overwrite, const Input *input,
                UnfleckError *error);

void set_ink(cairo_t *canvas, unsigned rgb, double alpha);

double text_width(cairo_t *canvas, const char *text);

// `y` is the baseline. The text must be UTF-8.
void draw_text(cairo_t *canvas, double x, double y, Align align, unsigned rgb, const char *text);

#endif
