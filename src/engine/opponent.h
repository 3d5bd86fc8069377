// RGB is cleaned as float planes of (R + G + B) / 3, (R - B) / 2 and (R - 2G + B) / 4.
#ifndef UF_ENGINE_OPPONENT_H
#define UF_ENGINE_OPPONENT_H

#include "engine/canvas.h"

// The format in which the engine cleans pictures of `format`.
UnfleckFormat uf_working_format(const UnfleckFormat *format);

void uf_rgb_to_opponent(UfCanvas *opponent, const UfCanvas *rgb);
void uf_opponent_to_rgb(UfCanvas *rgb, const UfCanvas *opponent);

#endif
