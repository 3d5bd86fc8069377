// The pictures that analyze and compare make. absent.c answers in a build without cairo and zimg.
#ifndef CLI_INSPECT_DRAWING_H
#define CLI_INSPECT_DRAWING_H

#include "inspect/survey.h"

// Fails now if the picture could not be saved later.
int png_check(const char *path, bool overwrite, const Input *input, UnfleckError *error);

int save_plot(const Survey *survey, const char *path, bool overwrite, UnfleckError *error);

#endif
