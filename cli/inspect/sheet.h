// A grid of labelled panels, each showing the same part of a frame, upright and unscaled.
#ifndef CLI_INSPECT_SHEET_H
#define CLI_INSPECT_SHEET_H

#include "inspect/canvas.h"
#include "inspect/colour.h"

typedef struct Crop {
    int width, height, x, y; // In the upright picture.
} Crop;

typedef struct Cell {
    int column, row;
} Cell;

typedef struct Sheet {
    const Clip *clip;
    Crop crop;
    int zoom;
    int font_size, cell_width, cell_height;
    cairo_t *canvas;
} Sheet;

// Takes WIDTHxHEIGHT+X+Y; without X and Y, the middle. NULL is the whole picture.
int crop_parse(Crop *crop, const char *text, const Clip *clip, UnfleckError *error);

// Follows setting the clip, crop and zoom. The caller destroys the canvas.
int sheet_open(Sheet *sheet, int columns, int rows, UnfleckError *error);

// The note follows the label, in fainter ink.
void sheet_add_picture(const Sheet *sheet, Cell cell, const Rgb *rgb, const char *label,
                       const char *note);

// Dims the cell's picture, and draws on it where blocks came from.
void sheet_add_motion(const Sheet *sheet, Cell cell, const UnfleckMotion *motion);

#endif
